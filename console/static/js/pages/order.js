// One order: its ticket or why it has none, what it asks for, and its timeline.

import { Problem, get, path, send } from "../api.js";
import { h, patch } from "../dom.js";
import { clock, day, duration, moment, money } from "../format.js";
import { t, word } from "../i18n.js";
import { cities, trip } from "../stations.js";
import { button } from "../ui/controls.js";
import { dialog } from "../ui/dialog.js";
import { card, heading, notice, status, table, toneOf } from "../ui/panels.js";
import { amendOrder } from "./order-amend.js";
import { confirmOrder } from "./order-confirm.js";
import { passengerList, requestFacts, ticketCard } from "./order-summary.js";

/** @typedef {{ order: Api.Order, events: Api.OrderEvent[], routes: Api.RouteReport[] }} Story */

const REFRESH_MS = 1000;
/** The railway counts to 20, and this stands for more. */
const PLENTY = 21;

/** @param {import("../main.js").Visit} visit */
export function orderPage({ scope, pulse, id }) {
  const content = h("div", "stack");
  const refresh = scope.every(REFRESH_MS, () => load(id), (story) =>
    patch(content, story ? details(story, pulse.latest?.overview, refresh) : damaged(id)),
  );
  return [h("a", { class: "back", href: "#/orders" }, `← ${word("page", "orders")}`), content];
}

/** @param {string} id @returns {Promise<Story | null>} Nothing if its stored row is damaged. */
async function load(id) {
  const route = path`orders/${id}`;
  try {
    const calls = [get(route), get(`${route}/events`), get(`${route}/explain`)];
    const [order, { events }, { routes }] = await Promise.all(calls);
    return { order, events, routes };
  } catch (error) {
    // Only its words tell this from any other 500, such as a proxy's.
    const isDamaged =
      error instanceof Problem && error.status === 500 && error.message.includes("damaged");
    if (isDamaged) return null;
    throw error;
  }
}

/**
 * @param {Story} story @param {Api.Overview | undefined} overview
 * @param {() => Promise<void>} refresh
 */
function details({ order, events, routes }, overview, refresh) {
  return [
    heading(
      [order.reference, status("state", order.state)],
      `${trip(order)} · ${t("order.id", { id: order.id })}`,
      actions(order, refresh),
    ),
    order.warnings.map((warning) => notice("warn", warning)),
    h("div", "columns uneven",
      h("div", "stack",
        order.ticket && ticketCard(order.ticket, order.state),
        order.state !== "ticketed" && explanation(order, routes, overview),
        card({ title: t("order.timeline"), about: t("app.beijing") }, timeline(events)),
      ),
      h("div", "stack",
        card({ title: t("order.request") }, requestFacts(order)),
        order.passengers.length > 0 &&
          card({ title: t("order.passengers") }, passengerList(order.passengers)),
      ),
    ),
  ];
}

/** @param {string} id */
function damaged(id) {
  return [
    heading(t("order.damaged"), t("order.id", { id })),
    notice("bad", t("order.damagedAbout")),
  ];
}

/** @param {Api.Order} order @param {() => Promise<void>} refresh */
function actions(order, refresh) {
  const { id, state, reference: name } = order;
  const cancel = () => {
    const act = () => send("POST", path`orders/${id}/cancel`).then(refresh);
    const [title, verb] = [t("order.cancelTitle", { name }), t("order.cancel")];
    dialog({ title, verb, act, danger: true }, h("p", {}, t("order.cancelAbout")));
  };
  return [
    state === "watching" && button(t("order.amend"), () => amendOrder(order, refresh)),
    state === "held" && button(t("order.confirm"), () => confirmOrder(order, refresh), "primary"),
    ["watching", "holding", "held"].includes(state) && button(t("order.cancel"), cancel, "danger"),
  ];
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
