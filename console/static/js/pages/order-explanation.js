// Why an order lacks its tickets: the node's notes, and a verdict on each wanted train.

import { h } from "../dom.js";
import { clock, day, duration, moment, money } from "../format.js";
import { t, word } from "../i18n.js";
import { capitalised, say } from "../messages.js";
import { seatsLeft } from "../plan-text.js";
import { hasTickets } from "../plan.js";
import { cities, trip } from "../stations.js";
import { button } from "../ui/controls.js";
import { badge, card, notice, status, table } from "../ui/panels.js";
import { sightings } from "./order-seen.js";
import { openEntry } from "./order-waitlist.js";

/** The summaries that neither the order's state nor a route's status already gives. */
const ALARMING_SUMMARIES = ["nothing_can_be_bought", "polling_rests"];
const ALARMING_NOTES = ["distributor_limit", "refused", "suspended"];
const ENDED = ["cancelled", "expired", "failed"];

/**
 * @param {Api.Order} order @param {Api.Explanation} answer
 * @param {() => void} [widen] Offers `same_city`, to one who may amend the order.
 */
export function explanation(order, answer, widen) {
  const { routes, notes = [], seen = [], summary_message: summary } = answer;
  const isHeldBack = notes.some(({ kind }) => kind === "distributor_limit");
  const canBuy = order.mode === "notify" || (answer.can_buy !== false && !isHeldBack);
  /** @param {Api.Note} note */
  const noteNotice = ({ kind, message, text }) =>
    notice(ALARMING_NOTES.includes(kind) ? "warn" : "info", capitalised(say(message, text)),
      kind === "same_city" && widen && button(t("seats.widen"), widen),
    );
  return card({ title: titleOf(order), about: stateText(order) },
    summary && ALARMING_SUMMARIES.includes(summary.code) && notice("warn", say(summary)),
    order.refusal && notice("warn", refusalText(order.refusal, order.passengers)),
    notes.filter((note) => !isToldInFull(note, order)).map(noteNotice),
    routes.map((route) => routeReport(route, canBuy)),
    sightings(seen),
  );
}

/** @param {Api.Order} order */
function titleOf(order) {
  if (hasTickets(order)) return t("order.whyMissing");
  return t(ENDED.includes(order.state) ? "order.whyEnded" : "order.why");
}

/** @param {Api.Order} order */
function stateText(order) {
  if (openEntry(order) && order.state === "held") return t("waitlist.held");
  if (openEntry(order) && order.state === "cancelling") return t("waitlist.cancelling");
  return word("stateAbout", order.state);
}

/** @param {Api.Refusal} refusal @param {Api.Passenger[]} party */
function refusalText({ supplier, reason, passenger, message }, party) {
  const values = { supplier, reason: word("refusal", reason) };
  const name = passenger == null ? undefined : party[passenger]?.name;
  return [
    name ? t("order.refusedPassenger", { ...values, name }) : t("order.refused", values),
    message && h("span", "line", t("order.supplierSays", { message })),
  ];
}

/** Whether the order's own fields say it better. @param {Api.Note} note @param {Api.Order} order */
function isToldInFull({ kind }, order) {
  if (kind === "refused") return !!order.refusal;
  if (kind === "suspended") return !!order.suspended_trains;
  return kind === "waitlist" && !!openEntry(order);
}

/** @param {Api.RouteReport} route @param {boolean} canBuy */
function routeReport(route, canBuy) {
  const period = ["watching", "failing"].includes(route.status) && route.period_ms;
  const notes = [
    route.until && t("order.until", { time: moment(route.until) }),
    route.observed_at && t("seats.observed", { time: clock(route.observed_at) }),
    period && t("order.every", { period: duration(period) }),
  ];
  const failure = route.last_error && capitalised(say(route.last_error_message, route.last_error));
  return h("div", "route verdicts stack tight",
    h("header", {},
      h("h3", {}, `${cities(route)} · ${day(route.date)}`),
      status("route", route.status),
      h("small", "muted", notes.filter(Boolean).join(" · ")),
    ),
    period && route.period_message && h("p", "muted", say(route.period_message)),
    failure && notice("bad", failure),
    route.observed_at && table(route.trains, t("order.noTrains"), [
      [t("seats.train"), (line) => h("strong", {}, line.train)],
      [t("order.class"), (line) => (line.class ? word("class", line.class) : "–")],
      [t("order.left"), ({ count }) => (count == null ? "–" : seatsLeft(count))],
      [t("order.fare"), (line) => money(line.fare_fen)],
      [t("app.reason"), (line) => verdict(line, canBuy)],
    ]),
  );
}

/** @param {Api.Verdict} line @param {boolean} canBuy */
function verdict({ reason, ahead, refusal, sale_start: opens, from, to }, canBuy) {
  const details = [
    refusal &&
      t("order.refusedBy", { name: refusal.supplier, why: word("refusal", refusal.reason) }),
    opens && Date.parse(opens) > Date.now() && t("seats.opensAt", { time: moment(opens) }),
    reason === "other_stations" && from && to && trip({ from, to }),
  ];
  return [
    reason === "matches" && !canBuy ? badge("warn", t("order.matchesIdle")) : status("why", reason),
    !!ahead && h("small", "muted", t("order.ahead", { n: ahead })),
    details.map((text) => text && h("p", "muted detail", text)),
  ];
}
