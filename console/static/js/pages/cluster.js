// Nodes, the leader, and who owns each shard.

import { path, send } from "../api.js";
import { concerns } from "../concerns.js";
import { h, patch } from "../dom.js";
import { clock, moment, number } from "../format.js";
import { healthOf, isFrozen } from "../health.js";
import { t, word } from "../i18n.js";
import { may } from "../session.js";
import { button, directButton } from "../ui/controls.js";
import { dialog } from "../ui/dialog.js";
import { badge, card, heading, notice, table } from "../ui/panels.js";

/** @typedef {import("../pulse.js").Beat} Beat */

/** The `hue-N` classes in the style sheet. */
const HUES = 8;
/** A shard stays marked this long after changing hands. */
const MARKED_MS = 8000;

/** @type {Record<ReturnType<typeof healthOf>, import("../ui/panels.js").Tone>} */
const TONES = { healthy: "good", overdue: "warn", silent: "bad", lost: "bad", unknown: "plain" };

/** Nodes as first seen, so that one keeps its colour when another leaves. @type {string[]} */
const seen = [];

/** @param {string} id */
function hue(id) {
  if (!seen.includes(id)) seen.push(id);
  return `hue-${seen.indexOf(id) % HUES}`;
}

/** @param {import("../main.js").Visit} visit */
export function clusterPage({ scope, pulse }) {
  const content = h("div", "stack");
  const map = shardMap();
  pulse.follow(scope, (beat) => {
    const { cluster } = beat;
    const isSound = !isFrozen(beat) && concerns(beat).every((one) => one.page !== "cluster");
    patch(content,
      h("div", "stack tight",
        isSound && notice("good", t("cluster.led", { name: cluster.leader ?? "" })),
        outdatedNotices(cluster, pulse.refresh),
      ),
      card({ title: t("cluster.nodes"), about: t("cluster.nodesAbout") },
        nodeTable(beat, pulse.refresh),
      ),
      map(cluster),
    );
  });
  return [heading(word("page", "cluster"), t("cluster.about")), content];
}

/** @param {Api.Cluster} cluster @param {() => Promise<void>} refresh */
function outdatedNotices({ nodes, outdated_nodes: outdated = [] }, refresh) {
  return outdated.map((name) => {
    const isRunning = nodes.some((node) => node.id === name && node.healthy);
    if (isRunning) return notice("warn", t("cluster.outdatedRunning", { name }));
    const action = may("administer") && forgetButton(name, outdated, refresh);
    return notice("warn", t("cluster.outdatedStopped", { name }), action);
  });
}

/** @param {string} name @param {string[]} outdated @param {() => Promise<void>} refresh */
function forgetButton(name, outdated, refresh) {
  const act = () => send("DELETE", path`admin/nodes/${name}`).then(refresh);
  const [title, verb] = [t("cluster.forgetTitle", { name }), t("cluster.forget")];
  const about = t(outdated.includes(name) ? "cluster.forgetOutdated" : "cluster.forgetLost");
  return button(verb, () => dialog({ title, verb, act, danger: true }, h("p", {}, about)));
}

/** @param {Api.Node} node @param {() => Promise<void>} refresh */
function drainButton({ id, draining }, refresh) {
  const act = () => send(draining ? "DELETE" : "POST", path`admin/nodes/${id}/drain`).then(refresh);
  if (draining) return directButton(t("cluster.undrain"), id, act);
  const prompt = { title: t("cluster.drainTitle", { name: id }), verb: t("cluster.drain"), act };
  return button(t("cluster.drain"), () => dialog(prompt, h("p", {}, t("cluster.drainAbout"))));
}

/** @param {Beat} beat @param {() => Promise<void>} refresh */
function nodeTable(beat, refresh) {
  const { nodes, outdated_nodes: outdated = [] } = beat.cluster;
  /** @param {Api.Node} node */
  const action = (node) =>
    node.lost_at ? forgetButton(node.id, outdated, refresh) : drainButton(node, refresh);
  /** @type {[string, (node: Api.Node) => Element][]} */
  const zoneColumn = [[t("cluster.zone"), (node) => h("div", "zone", node.zone || "–")]];
  return table(nodes, t("cluster.none"), [
    [t("cluster.node"), (node) => h("strong", `key ${hue(node.id)}`, node.id)],
    ...(nodes.some((node) => node.zone) ? zoneColumn : []),
    [t("app.state"), (node) => stateOf(node, beat)],
    // A node's last heartbeat may count shards that others have taken since.
    [t("cluster.shards"), ({ healthy, ready_shards: ready, shards }) =>
      `${healthy ? Math.min(ready, shards.length) : 0} / ${shards.length}`],
    [t("cluster.standby"), (node) => (node.lost_at ? "–" : node.standby_shards?.length ?? "–")],
    [t("cluster.routes"), (node) => [
      `${number(node.routes)} `,
      node.stale_routes > 0 && badge("bad", t("cluster.stale", { n: node.stale_routes })),
    ]],
    [t("cluster.orders"), (node) => number(node.orders)],
    [t("cluster.format"), (node) => node.format ?? "–"],
    [t("cluster.heartbeat"), (node) => (node.lost_at ? "–" : clock(node.heartbeat_at))],
    ["", (node) => may("administer") && action(node)],
  ]);
}

/** @param {Api.Node} node @param {Beat} beat */
function stateOf(node, beat) {
  const health = healthOf(node, beat);
  const state = badge(TONES[health], t(`cluster.${health}`));
  if (node.lost_at) {
    return [state, h("small", "muted", t("cluster.lostSince", { time: moment(node.lost_at) }))];
  }
  return [
    state,
    node.id === beat.cluster.leader && health !== "unknown" && badge("info", t("cluster.leader")),
    node.recovering && badge("warn", t("cluster.recovering")),
    node.draining && badge("warn", t("cluster.draining")),
    node.lookups_only && badge("plain", t("cluster.lookupsOnly")),
  ];
}

/** Remembers the owners that it last drew, and marks the shards that have changed hands. */
function shardMap() {
  /** @type {Map<number, { owner: string, since: number }>} */
  const known = new Map();

  /** @param {Api.Cluster} cluster */
  return ({ nodes, shard_count }) => {
    const now = Date.now();
    const owners = new Map(nodes.flatMap((node) => node.shards.map((shard) => [shard, node])));
    for (const [shard, { id }] of owners) {
      const before = known.get(shard);
      if (before?.owner !== id) known.set(shard, { owner: id, since: before ? now : 0 });
    }
    /** @param {number} shard */
    const hasMoved = (shard) => now - (known.get(shard)?.since ?? 0) < MARKED_MS;
    /** @param {number} shard */
    const cell = (shard) => {
      const node = owners.get(shard);
      const look = node?.healthy ? hue(node.id) : "orphan";
      const title = t("cluster.shardOf", { shard, name: node?.id ?? t("cluster.orphan") });
      return h("span", { class: hasMoved(shard) ? `${look} moved` : look, title }, shard);
    };
    const shards = [...Array(shard_count).keys()];
    const moved = shards.filter(hasMoved).length;
    const working = nodes.filter((node) => node.healthy);
    return card(
      {
        title: t("cluster.map"),
        about: t("cluster.mapAbout"),
        action: moved > 0 && badge("warn", t("cluster.moved", { n: moved })),
      },
      h("div", { class: "shards", role: "img", "aria-label": t("cluster.map") }, shards.map(cell)),
      h("div", "legend",
        working.map((node) => h("span", `key ${hue(node.id)}`, node.id)),
        h("span", "key orphan", t("cluster.orphan")),
      ),
    );
  };
}
