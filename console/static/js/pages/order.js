// One order: its ticket or why it has none, what it asks for, and its timeline.

import { get, path, send } from "../api.js";
import { h, patch } from "../dom.js";
import { clock, day, duration, list, moment, money } from "../format.js";
import { t, word } from "../i18n.js";
import { cities, stationName, trip } from "../stations.js";
import { button } from "../ui/controls.js";
import { dialog } from "../ui/dialog.js";
import { card, facts, heading, notice, status, table, toneOf } from "../ui/panels.js";
import { amendOrder } from "./order-forms.js";

const REFRESH_MS = 1000;
/** The railway counts to 20, and this stands for more. */
const PLENTY = 21;

/** @param {import("../main.js").Visit} visit */
export function orderPage({ scope, pulse, id }) {
  const content = h("div", "stack");
  const route = path`orders/${id}`;
  const load = () => Promise.all([get(route), get(`${route}/events`), get(`${route}/explain`)]);
  const refresh = scope.every(REFRESH_MS, load, ([order, { events }, { routes }]) =>
    patch(content,
      heading(
        [order.reference, status("state", order.state)],
        `${trip(order)} · ${t("order.id", { id: order.id })}`,
        actions(order, refresh),
      ),
      order.warnings.map((/** @type {string} */ warning) => notice("warn", warning)),
      h("div", "columns uneven",
        h("div", "stack",
          order.ticket && ticketCard(order.ticket, order.state),
          order.state !== "ticketed" && explanation(order, routes, pulse.latest?.overview),
          card({ title: t("order.timeline"), about: t("app.beijing") }, timeline(events)),
        ),
        h("div", "stack", request(order), order.passengers.length > 0 && passengers(order)),
      ),
    ),
  );
  return [h("a", { class: "back", href: "#/orders" }, `← ${word("page", "orders")}`), content];
}

/** @param {Api.Order} order @param {() => Promise<void>} refresh */
function actions(order, refresh) {
  const { id, state, reference: name } = order;
  /** @param {"cancel" | "confirm"} action */
  const ask = (action) => () => {
    const act = () => send("POST", path`orders/${id}/${action}`).then(refresh);
    const [title, verb] = [t(`order.${action}Title`, { name }), t(`order.${action}`)];
    const about = t(`order.${action}About`, { total: money(order.ticket?.total_fen) });
    dialog({ title, verb, act, danger: action === "cancel" }, h("p", {}, about));
  };
  return [
    state === "watching" && button(t("order.amend"), () => amendOrder(order, refresh)),
    state === "held" && button(t("order.confirm"), ask("confirm"), "primary"),
    ["watching", "holding", "held"].includes(state) &&
      button(t("order.cancel"), ask("cancel"), "danger"),
  ];
}

/** @param {Api.Ticket} ticket @param {string} state */
function ticketCard(ticket, state) {
  const issued = state === "ticketed";
  const seats = ticket.seats.flatMap(({ coach, seat }) =>
    coach ? t("order.seat", { coach, seat: seat ?? "" }) : [],
  );
  return h("section", `card ticket ${issued ? "good" : "warn"}`,
    h("div", "journey",
      h("strong", {}, stationName(ticket.from)),
      h("span", {}, ticket.train),
      h("strong", {}, stationName(ticket.to)),
    ),
    facts([
      [t("order.departs"), `${day(ticket.date)} ${ticket.depart}`],
      [t("order.class"), word("class", ticket.class)],
      [t("order.seats"), list(seats)],
      [t("order.total"), money(ticket.total_fen)],
      [t("suppliers.supplier"), ticket.supplier],
      [t("order.ticketNumber"), ticket.ticket_number],
      [t("order.heldUntil"), !issued && ticket.expires_at && moment(ticket.expires_at)],
    ]),
  );
}

/** @param {Api.Order} order @param {Api.RouteReport[]} routes @param {Api.Overview} [overview] */
function explanation({ state, mode }, routes, overview) {
  const blocked = state === "watching" && mode !== "notify" && overview && !canBuy(overview);
  return card({ title: t("order.why"), about: word("stateAbout", state) },
    blocked && notice("warn", t("order.cannotBuy")),
    routes.map(routeReport),
  );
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
      [t("order.left"), ({ count }) => (count === PLENTY ? `${count}+` : (count ?? "–"))],
      [t("order.fare"), (line) => money(line.fare_fen)],
      [t("app.reason"), ({ reason, ahead }) => [
        status("why", reason),
        !!ahead && h("small", "muted", t("order.ahead", { n: ahead })),
      ]],
    ]),
  );
}

/** @param {Api.Order} order */
function request(order) {
  return card({ title: t("order.request") },
    facts([
      [t("order.distributor"), order.distributor],
      [t("order.mode"), word("mode", order.mode)],
      [t("order.trip"), [trip(order), order.same_city && h("p", "muted", t("order.sameCity"))]],
      [t("order.dates"), list(order.dates.map(day))],
      [t("order.classes"), list(order.classes.map((one) => word("class", one)))],
      [t("order.trains"), list(order.trains) || t("app.any")],
      [t("order.trainTypes"), list(order.train_types)],
      [t("order.excluded"), list(order.exclude_trains)],
      [t("order.departWindow"), order.depart],
      [t("order.arriveBy"), order.arrive_by && moment(order.arrive_by)],
      [t("order.maxFare"), order.max_fare_fen != null && money(order.max_fare_fen)],
      [t("order.deadline"), order.deadline && moment(order.deadline)],
      [t("order.seatsWanted"), order.seats],
      [t("order.priority"), order.priority],
    ]),
  );
}

/** @param {Api.Order} order */
function passengers(order) {
  /** @param {Api.Passenger} one */
  const row = ({ name, ticket, id_type, id_number }) =>
    h("li", {},
      h("strong", {}, name),
      h("p", "muted", `${word("ticket", ticket)} · ${word("idType", id_type)} ${id_number}`),
    );
  const rows = h("ul", "stack tight", order.passengers.map(row));
  return card({ title: t("order.passengers") }, rows);
}

/** @param {Api.OrderEvent[]} events */
function timeline(events) {
  /** @param {Api.OrderEvent} event */
  const step = ({ at, type, detail }) =>
    h("li", toneOf(type.split(".")[1]),
      h("strong", {}, word("event", type)),
      h("time", "muted", moment(at)),
      h("p", "muted", detail),
    );
  return h("ol", "timeline", events.map(step));
}
