// The table of orders.

import { h } from "../dom.js";
import { beijing, day, list, moment } from "../format.js";
import { t, word } from "../i18n.js";
import { trainOf } from "../plan-text.js";
import { endsOf, legsOf, partsOf } from "../plan.js";
import { isDistributor } from "../session.js";
import { trip } from "../stations.js";
import { orderLink, status, table } from "../ui/panels.js";
import { planLines } from "./order-plan.js";
import { refundBadge } from "./order-refunds.js";
import { entryBadge } from "./order-waitlist.js";
import { suspensionBadge } from "./order-warnings.js";

/** A longer list in a cell is cut short, with a count of the rest. */
const LISTED = 2;

/**
 * @param {Api.Order[]} orders @param {string} none
 * @param {(order: Api.Order) => HTMLElement} box Selects it.
 */
export function orderTable(orders, none, box) {
  /** @type {import("../ui/panels.js").Column<Api.Order>[]} */
  const owner = isDistributor() ? [] : [[t("order.distributor"), (order) => order.distributor]];
  return table(orders, none, [
    [t("order.reference"), (order) =>
      h("div", "selectable", box(order), referenceLink(order.id, order.reference))],
    [t("app.state"), (order) => h("div", "badges", stateBadges(order))],
    [t("order.trip"), (order) => [trip(endsOf(order)), planLines(order)]],
    [t("order.dates"), (order) => few(travelDates(order).map(day))],
    [t("order.trains"), (order) =>
      legsOf(partsOf(order)).map(trainOf).join(" → ") || few(order.trains) || t("app.any")],
    [t("order.passengers"), (order) =>
      few(order.passengers.map((one) => one.name)) || word("mode", order.mode)],
    ...owner,
    [t("order.placed"), (order) => h("time", "muted", moment(order.created_at))],
  ], (order) => order.id);
}

/** @param {Api.Order} order */
export function stateBadges(order) {
  const further = [suspensionBadge, entryBadge, refundBadge].map((badgeOf) => badgeOf(order));
  return [status("state", order.state), ...further];
}

/** A long one is cut short, and is whole in its tooltip. @param {string} id @param {string} text */
export function referenceLink(id, text) {
  return Object.assign(orderLink(id, text), { className: "reference", title: text });
}

/** @param {string[]} all */
function few(all) {
  return list(all.slice(0, LISTED)) + (all.length > LISTED ? ` +${all.length - LISTED}` : "");
}

/** A longer ride's ticket can bear the day before the party boards. @param {Api.Order} order */
function travelDates(order) {
  const boarded = partsOf(order).map((part) => beijing(part.board_at).slice(0, 10));
  return boarded.length ? [...new Set(boarded)] : order.dates;
}
