// Why an order lacks its tickets: the node's notes, and a verdict on each wanted train.

import { h } from "../dom.js";
import { clock, day, duration, moment, money } from "../format.js";
import { choices, t, word } from "../i18n.js";
import { hasTickets } from "../plan.js";
import { cities } from "../stations.js";
import { card, nodeWords, notice, status, table } from "../ui/panels.js";
import { openEntry } from "./order-waitlist.js";

/** The railway counts to 20, and this stands for more. */
const PLENTY = 21;

/** @param {Api.Order} order @param {Api.Explanation} answer @param {Api.Overview} [overview] */
export function explanation(order, { routes, notes = [] }, overview) {
  const { state, mode } = order;
  const blocked = state === "watching" && mode !== "notify" && overview && !canBuy(overview);
  const title = t(hasTickets(order) ? "order.whyMissing" : "order.why");
  return card({ title, about: stateText(order) },
    blocked && notice("warn", t("order.cannotBuy")),
    order.refusal && notice("warn", refusalText(order.refusal, order.passengers)),
    notes.filter((note) => !isToldInFull(note, order)).map(noteNotice),
    routes.map(routeReport),
  );
}

/** @param {number} count */
export const seatsLeft = (count) => (count === PLENTY ? `${count}+` : count);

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
  return (kind === "refused" && !!order.refusal) || (kind === "waitlist" && !!openEntry(order));
}

/** One from a newer node is shown in the node's own words. @param {Api.Note} note */
function noteNotice({ kind, text }) {
  const known = new Map(choices("note")).get(kind);
  // Only the node's sentence tells a pause from a limit, and says what is left.
  if (kind === "distributor_limit") return notice("warn", [known, nodeWords(text)]);
  return notice("info", known ?? text);
}

/** @param {Api.Overview} overview */
function canBuy({ paused, suppliers }) {
  const usable = suppliers.some((one) => !one.circuit_open && !paused.suppliers.includes(one.name));
  return usable && !paused.booking;
}

/** @param {Api.RouteReport} route */
function routeReport(route) {
  const period = ["watching", "failing"].includes(route.status) && route.period_ms;
  const notes = [
    route.until && t("order.until", { time: moment(route.until) }),
    route.observed_at && t("seats.observed", { time: clock(route.observed_at) }),
    period && t("order.every", { period: duration(period) }),
  ];
  return h("div", "route verdicts stack tight",
    h("header", {},
      h("h3", {}, `${cities(route)} · ${day(route.date)}`),
      status("route", route.status),
      h("small", "muted", notes.filter(Boolean).join(" · ")),
    ),
    route.last_error && notice("bad", route.last_error),
    route.observed_at && table(route.trains, t("order.noTrains"), [
      [t("seats.train"), (line) => h("strong", {}, line.train)],
      [t("order.class"), (line) => (line.class ? word("class", line.class) : "–")],
      [t("order.left"), ({ count }) => (count == null ? "–" : seatsLeft(count))],
      [t("order.fare"), (line) => money(line.fare_fen)],
      [t("app.reason"), ({ reason, ahead }) => [
        status("why", reason),
        !!ahead && h("small", "muted", t("order.ahead", { n: ahead })),
      ]],
    ]),
  );
}
