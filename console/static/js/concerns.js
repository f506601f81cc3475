// What needs an operator's attention, gravest first.

import { clock, list, moment, rate } from "./format.js";
import { t } from "./i18n.js";

/**
 * @typedef {object} Concern
 * @property {"bad" | "warn"} tone
 * @property {string} text
 * @property {string} page Where to look further. The overview, if no page says more.
 * @property {string} [cause] The node's own sentence, where it says what `text` cannot.
 * @property {string} [order] The id of the one order that it is about.
 * @property {boolean} [liftable] It is a pause that the railway's refusal brought.
 */

/** @param {import("./pulse.js").Beat} beat @returns {Concern[]} */
export function concerns({ overview, cluster }) {
  const { paused, lost } = overview;
  /** @type {(tone: Concern["tone"], ...told: ReturnType<typeof incident>) => Concern} */
  const concern = (tone, page, text, cause, order) => ({ tone, page, text, cause, order });
  const budget = { needed: rate(overview.required_rate), budget: rate(overview.rate) };
  // The loss itself says more than its incident does.
  const incidents = Object.entries(overview.incidents).filter(
    ([key]) => !(lost && key === "database_went_back"),
  );
  const outdated = cluster.outdated_nodes ?? [];
  return [
    lost && concern("bad", "reconciling", lossText(lost)),
    cluster.coordination !== "ok" && concern("bad", "cluster", t("concern.degraded")),
    ...incidents.map(([key, text]) => concern("bad", ...incident(key, text, overview))),
    ...railwayPauses(overview),
    paused.polling && concern("warn", "frequency", t("concern.polling")),
    paused.booking && concern("warn", "frequency", t("concern.booking")),
    ...paused.suppliers.map((name) => concern("warn", "suppliers", t("concern.paused", { name }))),
    overview.required_rate > overview.rate &&
      concern("warn", "frequency", t("concern.budget", budget)),
    outdated.length > 0 &&
      concern("warn", "cluster", t("concern.outdated", { names: list(outdated) })),
  ].filter((one) => !!one);
}

/** @param {Api.Overview} overview @returns {Concern[]} */
export function railwayPauses({ grab_paused_until: grab, query_paused_until: query }) {
  /** @type {(tone: Concern["tone"], text: string) => Concern} */
  const pause = (tone, text) => ({ tone, text, page: "frequency", liftable: true });
  return [
    grab && pause("bad", t("concern.grab", { time: clock(grab) })),
    query && pause("warn", t("concern.query", { time: clock(query) })),
  ].filter((one) => !!one);
}

/** @param {Api.Loss} loss */
export function lossText({ from, to, noticed_at }) {
  const times = { to: moment(to), noticed: moment(noticed_at) };
  if (!from) return t("concern.lostUntil", times);
  return t("concern.lost", { from: moment(from), ...times });
}

/**
 * @param {string} key @param {string} text The node's own sentence. @param {Api.Overview} overview
 * @returns {[page: string, text: string, cause?: string, order?: string]}
 */
function incident(key, text, overview) {
  const [kind] = key.split(":");
  const name = key.slice(kind.length + 1);
  switch (kind) {
    case "stale_routes":
      return ["frequency", t("concern.stale", { n: overview.load.stale_routes })];
    case "unsettled_holds":
      return ["suppliers", t("concern.unsettled")];
    case "node_lost":
      return ["cluster", t("concern.nodeLost", { name })];
    case "circuit_open":
      return ["suppliers", t("concern.circuit", { name })];
    case "account_refused":
      return ["suppliers", t("concern.account", { name })];
    case "database_went_back":
      return ["reconciling", t("concern.wentBack")];
    case "unexplained":
      return ["reconciling", t("concern.unexplained")];
    case "reconcile_failed":
      return ["reconciling", t("concern.reconcileFailed", { name })];
    case "no_high_water_mark":
      return ["cluster", t("concern.noMark", { name })];
    case "unwanted_ticket":
      return ["suppliers", t("concern.unwanted", { name })];
    case "missing_part":
      return ["orders", t("concern.missingPart", { name }), undefined, name];
    case "supplier_busy":
      return ["suppliers", t("concern.busy", { name })];
    case "proxy_down":
      return ["overview", t("concern.proxy", { name })];
    case "unreadable":
      return ["overview", unreadableText(name), text];
    case "idle_shards":
      return ["cluster", t("concern.idle"), text];
    case "database":
      return ["cluster", t("concern.database"), text];
    case "database_unwritable":
      return ["cluster", t("concern.unwritable"), text];
    case "service_down":
      return serviceDown(name, text);
    case "no_leader":
      return ["cluster", t("concern.noLeader")];
    default:
      return ["overview", text];
  }
}

/**
 * @param {string} service @param {string} text The node's own sentence, which names the nodes.
 * @returns {[page: string, text: string, cause?: string]}
 */
function serviceDown(service, text) {
  if (service === "etcd") return ["cluster", t("concern.etcdDown"), text];
  if (service === "nats") return ["cluster", t("concern.natsDown"), text];
  if (service === "redis") return ["cluster", t("concern.redisDown"), text];
  return ["cluster", text];
}

/** @param {string} kind Of the row, message or reply. */
function unreadableText(kind) {
  if (kind === "order") return t("concern.unreadableOrder");
  if (kind === "railway_row") return t("concern.unreadableRailway");
  return t("concern.unreadable");
}
