// The first page: what is wrong, the load, and charts.

import { h, patch } from "../dom.js";
import { clock, number } from "../format.js";
import { frozenSince, healthOf, standingOf } from "../health.js";
import { t, word } from "../i18n.js";
import { figure, heading } from "../ui/panels.js";
import { activityCharts } from "./activity.js";
import { warnings } from "./warnings.js";

/** @typedef {import("../pulse.js").Beat} Beat */
/** @typedef {Parameters<typeof figure>} Figure */

/** @param {import("../main.js").Visit} visit */
export function overviewPage(visit) {
  const figures = h("div", "figures");
  visit.pulse.follow(visit.scope, (beat) => {
    const since = frozenSince(beat);
    const frozen = since === undefined ? undefined : t("overview.frozen", { time: clock(since) });
    const all = [...load(beat), nodes(beat), suppliers(beat)];
    patch(figures, all.map(([label, value, note, tone]) =>
      figure(label, value, frozen ?? note, frozen ? "plain" : tone),
    ));
  });
  return [
    heading(word("page", "overview"), t("overview.about")),
    warnings("overview", visit),
    figures,
    ...activityCharts(visit),
  ];
}

/** @param {Beat} beat @returns {Figure[]} */
function load({ overview }) {
  const { orders, routes, stale_routes: stale } = overview.load;
  return [
    [t("overview.orders"), number(orders), t("overview.onRoutes", { n: number(routes) })],
    [t("overview.stale"), number(stale), t("overview.staleNote"), stale ? "bad" : "plain"],
  ];
}

/** @param {Beat} beat @returns {Figure} */
function nodes(beat) {
  const { overview, cluster } = beat;
  const states = cluster.nodes.map((node) => healthOf(node, beat));
  const healthy = states.filter((state) => state === "healthy").length;
  return [
    t("overview.nodes"),
    `${states.includes("unknown") ? "?" : healthy} / ${states.length}`,
    t("overview.shards", { ready: overview.load.ready_shards, all: cluster.shard_count }),
    healthy < states.length ? "bad" : "plain",
  ];
}

/** @param {Beat} beat @returns {Figure} */
function suppliers({ overview }) {
  const all = overview.suppliers.map((one) => standingOf(one, overview));
  const [working, paused] = ["working", "paused"].map(
    (standing) => all.filter((one) => one === standing).length,
  );
  const failing = all.length - working - paused;
  return [
    t("overview.suppliers"),
    `${working} / ${all.length}`,
    t("overview.failing", { failing, paused }),
    failing ? "bad" : paused ? "warn" : "plain",
  ];
}
