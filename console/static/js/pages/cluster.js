// Nodes, the leader, and who owns each shard.

import { path, send } from "../api.js";
import { h, patch } from "../dom.js";
import { clock, number } from "../format.js";
import { t, word } from "../i18n.js";
import { button, directButton } from "../ui/controls.js";
import { dialog } from "../ui/dialog.js";
import { badge, card, heading, notice, table } from "../ui/panels.js";

/** The `hue-N` classes in the style sheet. */
const HUES = 8;
/** A shard stays marked this long after changing hands. */
const MARKED_MS = 8000;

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
  pulse.follow(scope, ({ cluster }) =>
    patch(content,
      cluster.coordination === "ok"
        ? notice("good", t("cluster.led", { name: cluster.leader ?? "" }))
        : notice("bad", t("concern.degraded")),
      h("div", "stack tight", outdatedNotices(cluster, pulse.refresh)),
      card({ title: t("cluster.nodes") }, nodeTable(cluster, pulse.refresh)),
      map(cluster),
    ),
  );
  return [heading(word("page", "cluster"), t("cluster.about")), content];
}

/** @param {Api.Cluster} cluster @param {() => Promise<void>} refresh */
function outdatedNotices({ nodes, outdated_nodes: outdated = [] }, refresh) {
  return outdated.map((name) => {
    const isRunning = nodes.some((node) => node.id === name && node.healthy);
    if (isRunning) return notice("warn", t("cluster.outdatedRunning", { name }));
    const forgetButton = button(t("cluster.forget"), () => forget(name, refresh));
    return notice("warn", t("cluster.outdatedStopped", { name }), forgetButton);
  });
}

/** @param {string} name @param {() => Promise<void>} refresh */
function forget(name, refresh) {
  const act = () => send("DELETE", path`admin/nodes/${name}`).then(refresh);
  const [title, verb] = [t("cluster.forgetTitle", { name }), t("cluster.forget")];
  dialog({ title, verb, act, danger: true }, h("p", {}, t("cluster.forgetAbout")));
}

/** @param {Api.Cluster} cluster @param {() => Promise<void>} refresh */
function nodeTable({ nodes, leader }, refresh) {
  /** @param {Api.Node} node */
  const drainButton = ({ id, draining }) => {
    const act = () => send(draining ? "DELETE" : "POST", path`admin/nodes/${id}/drain`)
      .then(refresh);
    if (draining) return directButton(t("cluster.undrain"), id, act);
    const prompt = { title: t("cluster.drainTitle", { name: id }), verb: t("cluster.drain"), act };
    return button(t("cluster.drain"), () => dialog(prompt, h("p", {}, t("cluster.drainAbout"))));
  };
  return table(nodes, t("cluster.none"), [
    [t("cluster.node"), (node) => h("strong", `key ${hue(node.id)}`, node.id)],
    [t("app.state"), (node) => [
      node.healthy ? badge("good", t("cluster.healthy")) : badge("bad", t("cluster.lost")),
      node.id === leader && badge("info", t("cluster.leader")),
      node.draining && badge("warn", t("cluster.draining")),
      node.lookups_only && badge("plain", t("cluster.lookupsOnly")),
    ]],
    [t("cluster.shards"), (node) =>
      `${node.healthy ? node.ready_shards : 0} / ${node.shards.length}`],
    [t("cluster.routes"), (node) => [
      `${number(node.routes)} `,
      node.stale_routes > 0 && badge("bad", t("cluster.stale", { n: node.stale_routes })),
    ]],
    [t("overview.orders"), (node) => number(node.orders)],
    [t("cluster.format"), (node) => node.format ?? "–"],
    [t("cluster.heartbeat"), (node) => clock(node.heartbeat_at)],
    ["", drainButton],
  ]);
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
    return card(
      {
        title: t("cluster.map"),
        about: t("cluster.mapAbout"),
        action: moved > 0 && badge("warn", t("cluster.moved", { n: moved })),
      },
      h("div", { class: "shards", role: "img", "aria-label": t("cluster.map") }, shards.map(cell)),
      h("div", "legend",
        nodes.map((node) => h("span", `key ${hue(node.id)}`, node.id)),
        h("span", "key orphan", t("cluster.orphan")),
      ),
    );
  };
}
