// What needs attention, gravest first.

import { clock, dayAndTime, list, moment, rate } from "./format.js";
import { frozenSince, healthOf } from "./health.js";
import { t } from "./i18n.js";
import { incidents } from "./incidents.js";

/** @typedef {import("./pulse.js").Beat} Beat */
/**
 * @typedef {object} Concern
 * @property {"bad" | "warn"} tone
 * @property {string} text
 * @property {string} [page] Where to look further. That page tells of it too.
 * @property {boolean} [isGeneral] It is a pause or an outage, which every page tells of.
 * @property {string} [cause] The node's own sentence, where it says what `text` cannot.
 * @property {string} [order] The id of the one order that it is about.
 * @property {Api.Departure} [suspended] The train that it is about.
 * @property {boolean} [liftable] It is a pause that the railway's refusal brought.
 */

/** @type {(tone: Concern["tone"], text: string, page?: string) => Concern} */
const general = (tone, text, page) => ({ tone, text, page, isGeneral: true });
/** @type {(text: string, page: string) => Concern} */
const warning = (text, page) => ({ tone: "warn", text, page });

/** @param {Beat} beat @returns {Concern[]} */
export function concerns(beat) {
  const { overview } = beat;
  const budget = { needed: rate(overview.required_rate), budget: rate(overview.rate) };
  const failing = overview.failing_webhooks ?? [];
  const all = [
    freeze(beat),
    overview.lost && general("bad", lossText(overview.lost), "reconciling"),
    ...incidents(overview),
    ...railwayPauses(overview),
    ...pauses(overview),
    ...clusterConcerns(beat),
    overview.required_rate > overview.rate && warning(t("concern.budget", budget), "frequency"),
    failing.length > 0 && warning(t("concern.webhooks", { names: list(failing) }), "distributors"),
  ].filter((one) => !!one);
  return ["bad", "warn"].flatMap((tone) => all.filter((one) => one.tone === tone));
}

/** For the roles that do not see the cluster. @param {Api.Status} status @returns {Concern[]} */
export function statusConcerns(status) {
  const { closed_until: closed, railway_paused_until: refused } = status;
  return [
    status.database_down && general("bad", t("concern.outage")),
    refused && general("bad", t("concern.grab", { time: clock(refused) })),
    status.not_watching && general("bad", t("concern.notWatching")),
    status.no_supplier && general("bad", t("concern.noSupplier")),
    status.polling_paused && general("warn", t("concern.polling")),
    status.booking_paused && general("warn", t("concern.booking")),
    status.buying_paused && general("warn", t("concern.ownBuying")),
    closed && closure(closed),
  ].filter((one) => !!one);
}

/** @param {Beat} beat */
function freeze(beat) {
  const since = frozenSince(beat);
  if (since === undefined) return undefined;
  const told = { time: clock(since), name: beat.overview.node ?? "" };
  return general("bad", t(beat.isSilent ? "concern.silent" : "concern.frozen", told));
}

/** @param {string} until */
const closure = (until) => general("warn", t("concern.closed", { time: dayAndTime(until) }));

/** @param {Api.Overview} overview */
function pauses({ paused, closed_until }) {
  return [
    paused.polling && general("warn", t("concern.polling"), "frequency"),
    paused.booking && general("warn", t("concern.booking"), "frequency"),
    ...paused.suppliers.map((name) => general("warn", t("concern.paused", { name }), "suppliers")),
    closed_until && closure(closed_until),
  ];
}

/** @param {Beat} beat */
function clusterConcerns(beat) {
  const { overview, cluster } = beat;
  /** @param {Api.Node} node */
  const isQuiet = (node) => ["silent", "overdue"].includes(healthOf(node, beat));
  /** @type {(text: import("./i18n.js").Key, ids: string[]) => Concern | false} */
  const about = (text, ids) => ids.length > 0 && warning(t(text, { names: list(ids) }), "cluster");
  /** @param {(node: Api.Node) => unknown} is */
  const those = (is) => cluster.nodes.filter(is).map((node) => node.id);

  const causes = ["database", "no_leader", "service_down:etcd"];
  const isExplained = causes.some((key) => key in overview.incidents);
  const isDegraded = cluster.coordination !== "ok" && !isExplained;
  const pollers = cluster.nodes.filter((node) => node.healthy && !node.lookups_only);
  const areAllDraining = pollers.length > 0 && pollers.every((node) => node.draining);
  const shards = { ready: overview.load.ready_shards, all: cluster.shard_count };
  return [
    isDegraded && general("bad", t("concern.degraded"), "cluster"),
    areAllDraining
      ? general("bad", t("concern.allDraining"), "cluster")
      : about("concern.draining", those((node) => node.draining)),
    about("concern.quiet", those(isQuiet)),
    about("concern.recovering", those((node) => node.recovering)),
    shards.ready < shards.all && warning(t("concern.shards", shards), "cluster"),
    about("concern.outdated", cluster.outdated_nodes ?? []),
  ];
}

/** @param {Api.Overview} overview @returns {Concern[]} */
export function railwayPauses({ grab_paused_until: grab, query_paused_until: query }) {
  /** @type {(tone: Concern["tone"], text: string) => Concern} */
  const pause = (tone, text) => ({ ...general(tone, text, "frequency"), liftable: true });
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
