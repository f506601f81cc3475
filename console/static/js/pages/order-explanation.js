// Why an order lacks its tickets: the node's notes, and a verdict on each wanted train.

import { h } from "../dom.js";
import { clock, day, duration, moment, money } from "../format.js";
import { choices, t, word } from "../i18n.js";
import { hasTickets } from "../plan.js";
import { cities } from "../stations.js";
import { card, notice, status, table } from "../ui/panels.js";

/** The railway counts to 20, and this stands for more. */
const PLENTY = 21;

/** @param {Api.Order} order @param {Api.Explanation} answer @param {Api.Overview} [overview] */
export function explanation(order, { routes, notes = [] }, overview) {
  const { state, mode } = order;
  const blocked = state === "watching" && mode !== "notify" && overview && !canBuy(overview);
  const title = t(hasTickets(order) ? "order.whyMissing" : "order.why");
  return card({ title, about: word("stateAbout", state) },
    blocked && notice("warn", t("order.cannotBuy")),
    notes.map((note) => notice("info", noteText(note))),
    routes.map(routeReport),
  );
}

/** @param {number} count */
export const seatsLeft = (count) => (count === PLENTY ? `${count}+` : count);

/** One from a newer node is shown in the node's own words. @param {Api.Note} note */
const noteText = ({ kind, text }) => new Map(choices("note")).get(kind) ?? text;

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
