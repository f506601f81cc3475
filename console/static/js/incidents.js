// The advice for each incident that a node reports, and the page that it belongs to.

import { fullDay } from "./format.js";
import { t } from "./i18n.js";
import { capitalised, say } from "./messages.js";

/** @typedef {import("./concerns.js").Concern} Concern */
/**
 * @typedef {object} Advice
 * @property {import("./i18n.js").Key} text
 * @property {string} [page]
 * @property {boolean} [isGeneral]
 * @property {boolean} [hasCause] The node's sentence adds something, such as which nodes.
 */

const OUTAGE = { page: "cluster", isGeneral: true, hasCause: true };

/** By the incident's whole key, or else by its kind. @type {Record<string, Advice>} */
const ADVICE = {
  account_refused: { text: "concern.account", page: "suppliers" },
  circuit_open: { text: "concern.circuit", page: "suppliers" },
  database: { text: "concern.database", ...OUTAGE },
  database_unwritable: { text: "concern.unwritable", ...OUTAGE },
  database_went_back: { text: "concern.wentBack", page: "reconciling", isGeneral: true },
  idle_shards: { text: "concern.idle", ...OUTAGE },
  missing_part: { text: "concern.missingPart", page: "orders" },
  no_high_water_mark: { text: "concern.noMark", page: "cluster" },
  no_leader: { text: "concern.noLeader", page: "cluster", isGeneral: true },
  node_lost: { text: "concern.nodeLost", page: "cluster", isGeneral: true },
  proxy_down: { text: "concern.proxy" },
  reconcile_failed: { text: "concern.reconcileFailed", page: "reconciling" },
  "service_down:etcd": { text: "concern.etcdDown", ...OUTAGE },
  "service_down:nats": { text: "concern.natsDown", ...OUTAGE },
  "service_down:redis": { text: "concern.redisDown", ...OUTAGE },
  stale_routes: { text: "concern.stale", page: "frequency" },
  supplier_busy: { text: "concern.busy", page: "suppliers" },
  unexplained: { text: "concern.unexplained", page: "reconciling" },
  unreadable: { text: "concern.unreadable", hasCause: true },
  "unreadable:order": { text: "concern.unreadableOrder", hasCause: true },
  "unreadable:railway_row": { text: "concern.unreadableRailway", hasCause: true },
  unsettled_holds: { text: "concern.unsettled", page: "suppliers" },
  unwanted_ticket: { text: "concern.unwanted", page: "suppliers" },
};

/** @param {Api.Overview} overview @returns {Concern[]} */
export function incidents(overview) {
  // The loss itself says more than its incident does.
  const isTold = (/** @type {string} */ key) => overview.lost && key === "database_went_back";
  const keys = Object.keys(overview.incidents).filter((key) => !isTold(key));
  return keys.map((key) => incident(key, overview));
}

/** @param {string} key `KIND` or `KIND:NAME`. @param {Api.Overview} overview @returns {Concern} */
function incident(key, overview) {
  const [kind] = key.split(":");
  const name = key.slice(kind.length + 1);
  if (kind === "train_suspended") return suspension(name);

  const sentence = say(overview.incident_messages?.[key], overview.incidents[key]);
  const advice = ADVICE[key] ?? ADVICE[kind];
  if (!advice) return { tone: "bad", text: capitalised(sentence) };
  return {
    tone: "bad",
    text: t(advice.text, { name, n: overview.load.stale_routes }),
    page: advice.page,
    isGeneral: advice.isGeneral,
    cause: advice.hasCause ? capitalised(sentence) : undefined,
    order: kind === "missing_part" ? name : undefined,
  };
}

/** @param {string} name `TRAIN:DATE`. @returns {Concern} */
function suspension(name) {
  const [train, date] = name.split(":");
  const text = t("concern.suspended", { train, date: fullDay(date) });
  return { tone: "bad", text, page: "orders", suspended: { train, date } };
}
