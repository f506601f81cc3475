// What a reading of the cluster can and cannot vouch for.

/** @typedef {import("./pulse.js").Beat} Beat */

/** Nodes beat each second, and a node is only called silent after four. */
const OVERDUE_MS = 2500;

/** When the figures were last true, if they have stopped following the cluster. */
export function frozenSince(/** @type {Beat} */ { overview, at, isSilent }) {
  if (overview.stale) return overview.as_of ? Date.parse(overview.as_of) : at;
  return isSilent ? at : undefined;
}

/** @param {Beat} beat */
export const isFrozen = (beat) => frozenSince(beat) !== undefined;

/**
 * A node is `silent` and not `lost` if it was told to stop, or the database takes no heartbeats.
 * @param {Api.Node} node @param {Beat} beat
 */
export function healthOf(node, beat) {
  if (node.lost_at) return "lost";
  if (isFrozen(beat)) return "unknown";
  if (!node.healthy) return "silent";
  const newest = Math.max(...beat.cluster.nodes.map((one) => Date.parse(one.heartbeat_at)));
  return newest - Date.parse(node.heartbeat_at) > OVERDUE_MS ? "overdue" : "healthy";
}

/** @param {Api.Supplier} supplier @param {Api.Overview} overview */
export function standingOf({ name, circuit_open, account_refused }, { paused, incidents }) {
  if (paused.booking || paused.suppliers.includes(name)) return "paused";
  const isDatabaseDown = "database" in incidents || "database_unwritable" in incidents;
  if (circuit_open || account_refused || isDatabaseDown) return "failing";
  return `supplier_busy:${name}` in incidents ? "busy" : "working";
}
