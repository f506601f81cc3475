// The list of orders, newest first.

import { Problem, get } from "../api.js";
import { h, patch } from "../dom.js";
import { beijing, day, list, moment } from "../format.js";
import { choices, t, word } from "../i18n.js";
import { trainOf } from "../plan-text.js";
import { legsOf, partsOf } from "../plan.js";
import { trip } from "../stations.js";
import { button, field, form, input, select, submit } from "../ui/controls.js";
import { distributorFilter } from "../ui/name-filter.js";
import { Pager } from "../ui/pager.js";
import { heading, orderLink, status, table } from "../ui/panels.js";
import { placeOrder } from "./order-place.js";
import { planLines } from "./order-plan.js";
import { refundBadge } from "./order-refunds.js";
import { entryBadge } from "./order-waitlist.js";

const REFRESH_MS = 2000;
/** A longer list in a cell is cut short, with a count of the rest. */
const LISTED = 2;

/** @param {import("../main.js").Visit} visit */
export function ordersPage({ scope, pulse, query }) {
  const reference = input({ type: "search", value: query.get("reference") });
  const state = select([["", t("app.any")], ...choices("state")], query.get("state"));
  const distributor = distributorFilter(scope, query.get("distributor"));

  const typed = () => ({
    reference: reference.value.trim(),
    state: state.value,
    distributor: distributor.value,
  });
  let filter = typed();
  const [pager, results] = [new Pager(), h("div")];
  const load = () => find({ ...filter, ...pager.query });
  const refresh = scope.every(REFRESH_MS, load, ({ orders, next_cursor }) =>
    patch(results, orderTable(orders), pager.buttons(next_cursor, refresh)),
  );
  const search = () => {
    filter = typed();
    pager.rewind();
    history.replaceState(null, "", `#/orders?${new URLSearchParams(filter)}`);
    return refresh();
  };
  state.onchange = distributor.onchange = search;

  const place = button(t("orders.place"), () => placeOrder(pulse), "primary");
  return [
    heading(word("page", "orders"), t("orders.about"), place),
    h("section", "card",
      form("bar", search,
        field(t("orders.reference"), reference),
        field(t("app.state"), state),
        field(t("order.distributor"), distributor),
        submit(t("app.search")),
      ),
      results,
    ),
  ];
}

/**
 * Digits that are no order's reference are tried as an id.
 * @param {Record<string, string>} filter
 */
async function find(filter) {
  const page = await get("orders", { ...filter, newest_first: "true" });
  if (page.orders.length || !/^\d+$/.test(filter.reference)) return page;
  try {
    return { orders: [await get(`orders/${filter.reference}`)], next_cursor: null };
  } catch (error) {
    if (error instanceof Problem && error.status === 404) return page;
    throw error;
  }
}

/** @param {Api.Order[]} orders */
function orderTable(orders) {
  /** @param {string[]} all */
  const few = (all) =>
    list(all.slice(0, LISTED)) + (all.length > LISTED ? ` +${all.length - LISTED}` : "");
  return table(orders, t("orders.none"), [
    [t("order.reference"), (order) => h("strong", {}, orderLink(order.id, order.reference))],
    [t("app.state"), (order) =>
      h("div", "badges", status("state", order.state), entryBadge(order), refundBadge(order))],
    [t("order.trip"), (order) => [trip(order), planLines(order)]],
    [t("order.dates"), (order) => few(travelDates(order).map(day))],
    [t("order.trains"), (order) =>
      legsOf(partsOf(order)).map(trainOf).join(" → ") || few(order.trains) || t("app.any")],
    [t("order.passengers"), (order) =>
      few(order.passengers.map((one) => one.name)) || word("mode", order.mode)],
    [t("order.distributor"), (order) => order.distributor],
    [t("order.placed"), (order) => h("time", "muted", moment(order.created_at))],
  ]);
}

/** A longer ride's ticket can bear the day before the party boards. @param {Api.Order} order */
function travelDates(order) {
  const boarded = partsOf(order).map((part) => beijing(part.board_at).slice(0, 10));
  return boarded.length ? [...new Set(boarded)] : order.dates;
}
