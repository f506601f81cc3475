// One order: its tickets or why it lacks them, what it asks for, and its timeline.

import { Problem, get, path, send } from "../api.js";
import { h, patch } from "../dom.js";
import { moment } from "../format.js";
import { t, word } from "../i18n.js";
import { hasTickets } from "../plan.js";
import { passengersToRefund, unrefundedTickets } from "../refunds.js";
import { trip } from "../stations.js";
import { button } from "../ui/controls.js";
import { dialog } from "../ui/dialog.js";
import { card, heading, notice, status, toneOf } from "../ui/panels.js";
import { advice } from "./order-advice.js";
import { amendOrder } from "./order-amend.js";
import { confirmOrder } from "./order-confirm.js";
import { explanation } from "./order-explanation.js";
import { planCards } from "./order-plan.js";
import { refundBadge, refundsCard } from "./order-refunds.js";
import { metadataFacts, passengerList, requestFacts } from "./order-summary.js";
import { entryBadge, openEntry, waitlistCard } from "./order-waitlist.js";
import { askForRefund } from "./refund-ask.js";
import { recordRefund } from "./refund-record.js";

/** @typedef {{ order: Api.Order, events: Api.OrderEvent[], why: Api.Explanation }} Story */
/** @typedef {import("../pulse.js").Pulse} Pulse */

const REFRESH_MS = 1000;
/** A warning has no kind, so this one is told by its opening words. */
const NO_DIRECT_TRAIN = "to: no direct train";

/** @param {import("../main.js").Visit} visit */
export function orderPage({ scope, pulse, id }) {
  const content = h("div", "stack");
  const refresh = scope.every(REFRESH_MS, () => load(id), (story) =>
    patch(content, story ? details(story, pulse, refresh) : damaged(id)),
  );
  return [h("a", { class: "back", href: "#/orders" }, `← ${word("page", "orders")}`), content];
}

/** @param {string} id @returns {Promise<Story | null>} Nothing if its stored row is damaged. */
async function load(id) {
  const route = path`orders/${id}`;
  try {
    const calls = [get(route), get(`${route}/events`), get(`${route}/explain`)];
    const [order, { events }, why] = await Promise.all(calls);
    return { order, events, why };
  } catch (error) {
    // Only its words tell this from any other 500, such as a proxy's.
    const isDamaged =
      error instanceof Problem && error.status === 500 && error.message.includes("damaged");
    if (isDamaged) return null;
    throw error;
  }
}

/** @param {Story} story @param {Pulse} pulse @param {() => Promise<void>} refresh */
function details({ order, events, why }, pulse, refresh) {
  return [
    heading(
      [order.reference, status("state", order.state), entryBadge(order), refundBadge(order)],
      `${trip(order)} · ${t("order.id", { id: order.id })}`,
      actions(order, pulse, refresh),
    ),
    order.warnings.map((warning) => notice("warn", warningText(warning, order))),
    h("div", "columns uneven",
      h("div", "stack",
        planCards(order),
        refundsCard(order),
        waitlistCard(order),
        order.state !== "ticketed" && explanation(order, why, pulse.latest?.overview),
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

/** @param {string} warning @param {Api.Order} order */
function warningText(warning, { transfer }) {
  if (!warning.startsWith(NO_DIRECT_TRAIN)) return warning;
  return t(transfer ? "order.onlyByTransfer" : "order.noDirectTrain");
}

/** @param {string} id */
function damaged(id) {
  return [
    heading(t("order.damaged"), t("order.id", { id })),
    notice("bad", t("order.damagedAbout")),
  ];
}

/** @param {Api.Order} order @param {Pulse} pulse @param {() => Promise<void>} refresh */
function actions(order, pulse, refresh) {
  const { id, state, reference: name } = order;
  const cancel = () => {
    const act = () => send("POST", path`orders/${id}/cancel`).then(refresh);
    const [title, verb] = [t("order.cancelTitle", { name }), t("order.cancel")];
    dialog({ title, verb, act, danger: true },
      h("p", {}, t("order.cancelAbout")),
      hasTickets(order) && notice("warn", t("order.cancelKeepsTickets")),
      openEntry(order) && notice("warn", t("waitlist.cancelAbout")),
    );
  };
  const amend = async () => amendOrder(order, await pulse.supplierNames(), refresh);
  // Beside an open entry, it is paid for by itself once that entry is closed.
  const awaitsConfirming = state === "held" && !openEntry(order);
  return [
    state === "watching" && button(t("order.amend"), amend),
    awaitsConfirming && button(t("order.confirm"), () => confirmOrder(order, refresh), "primary"),
    ["watching", "holding", "held"].includes(state) && button(t("order.cancel"), cancel, "danger"),
    unrefundedTickets(order).length > 0 &&
      button(t("refund.record"), () => recordRefund(order, refresh)),
    passengersToRefund(order).length > 0 &&
      button(t("refund.ask"), () => askForRefund(order, refresh), "danger"),
  ];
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
