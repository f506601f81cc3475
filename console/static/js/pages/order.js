// One order: its tickets or why it lacks them, what it asks for, and its timeline.

import { get, path, send } from "../api.js";
import { h, patch } from "../dom.js";
import { moment } from "../format.js";
import { t, word } from "../i18n.js";
import { say } from "../messages.js";
import { endsOf, hasTickets } from "../plan.js";
import { hasCode } from "../problems.js";
import { passengersToRefund, unrefundedTickets } from "../refunds.js";
import { may } from "../session.js";
import { trip } from "../stations.js";
import { button } from "../ui/controls.js";
import { dialog } from "../ui/dialog.js";
import { card, heading, notice, toneOf } from "../ui/panels.js";
import { advice } from "./order-advice.js";
import { amendOrder } from "./order-amend.js";
import { canAmend, canCancel, reasonField } from "./order-change.js";
import { confirmOrder } from "./order-confirm.js";
import { explanation } from "./order-explanation.js";
import { planCards } from "./order-plan.js";
import { refundsCard } from "./order-refunds.js";
import { metadataFacts, passengerList, requestFacts } from "./order-summary.js";
import { stateBadges } from "./order-table.js";
import { openEntry, waitlistCard } from "./order-waitlist.js";
import { warningNotices } from "./order-warnings.js";
import { lastList } from "./orders.js";
import { askForRefund } from "./refund-ask.js";
import { recordRefund } from "./refund-record.js";

/** @typedef {{ order: Api.Order, events: Api.OrderEvent[], why: Api.Explanation }} Story */
/** @typedef {"damaged" | "missing"} Absence */
/** @typedef {() => Promise<void>} Refresh */

const REFRESH_MS = 1000;

/** @param {import("../main.js").Visit} visit */
export function orderPage({ scope, id }) {
  const content = h("div", "stack");
  const refresh = scope.every(REFRESH_MS, () => load(id), (story) =>
    patch(content, typeof story === "string" ? absence(story, id) : details(story, refresh)),
  );
  const back = h("a", { class: "back", href: lastList().address }, `← ${word("page", "orders")}`);
  return [back, content];
}

/** @param {string} id @returns {Promise<Story | Absence>} */
async function load(id) {
  const route = path`orders/${id}`;
  try {
    const calls = [get(route), get(`${route}/events`), get(`${route}/explain`)];
    const [order, { events }, why] = await Promise.all(calls);
    return { order, events, why };
  } catch (error) {
    if (hasCode(error, "order_damaged")) return "damaged";
    if (hasCode(error, "no_such_order")) return "missing";
    throw error;
  }
}

/** @param {Story} story @param {Refresh} refresh */
function details({ order, events, why }, refresh) {
  const mayWiden = may("edit_orders") && canAmend(order) && !hasTickets(order);
  const widen = mayWiden ? () => amendOrder(order, refresh, { same_city: true }) : undefined;
  return [
    heading(
      [order.reference, ...stateBadges(order)],
      `${trip(endsOf(order))} · ${t("order.id", { id: order.id })}`,
      may("edit_orders") && actions(order, refresh),
    ),
    warningNotices(order, why.routes),
    h("div", "columns uneven",
      h("div", "stack",
        planCards(order),
        refundsCard(order),
        waitlistCard(order),
        order.state !== "ticketed" && explanation(order, why, widen),
        advice(order, why),
        card({ title: t("order.timeline"), about: t("app.beijing") }, timeline(events)),
      ),
      h("div", "stack",
        card({ title: t("order.request") }, requestFacts(order)),
        order.passengers.length > 0 &&
          card({ title: t("order.passengers") }, passengerList(order.passengers)),
        order.metadata && card({ title: t("buying.metadata") }, metadataFacts(order.metadata)),
      ),
    ),
  ];
}

/** @param {Absence} kind @param {string} id */
function absence(kind, id) {
  const damage = t(may("view_operations") ? "order.damagedAbout" : "order.damagedTold");
  return [
    heading(t(`order.${kind}`), t("order.id", { id })),
    kind === "damaged" ? notice("bad", damage) : notice("warn", t("order.missingAbout")),
  ];
}

/** @param {Api.Order} order @param {Refresh} refresh */
function actions(order, refresh) {
  // Beside an open entry, it is paid for by itself once that entry is closed.
  const awaitsConfirming = order.state === "held" && !openEntry(order);
  return [
    canAmend(order) && button(t("order.amend"), () => amendOrder(order, refresh)),
    awaitsConfirming && button(t("order.confirm"), () => confirmOrder(order, refresh), "primary"),
    canCancel(order) && button(t("order.cancel"), () => cancelOrder(order, refresh), "danger"),
    may("record_refunds") && unrefundedTickets(order).length > 0 &&
      button(t("refund.record"), () => recordRefund(order, refresh)),
    passengersToRefund(order).length > 0 &&
      button(t("refund.ask"), () => askForRefund(order, refresh), "danger"),
  ];
}

/** @param {Api.Order} order @param {Refresh} refresh */
function cancelOrder(order, refresh) {
  const reason = reasonField({ required: false });
  const act = () =>
    send("POST", path`orders/${order.id}/cancel`, { reason: reason.value() }).then(refresh);
  const [title, verb] = [t("order.cancelTitle", { name: order.reference }), t("order.cancel")];
  dialog({ title, verb, act, danger: true },
    h("p", {}, t("order.cancelAbout")),
    hasTickets(order) && notice("warn", t("order.cancelKeepsTickets")),
    openEntry(order) && notice("warn", t("waitlist.cancelAbout")),
    reason.element,
  );
}

/** @param {Api.OrderEvent[]} events */
function timeline(events) {
  /** @param {Api.OrderEvent} event */
  const step = ({ at, type, detail, message }) =>
    h("li", toneOf(type.split(".")[1]),
      h("strong", {}, word("event", type)),
      h("time", "muted", moment(at)),
      h("p", "muted", say(message, detail)),
    );
  return h("ol", "timeline", events.map(step));
}
