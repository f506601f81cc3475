// The dialog that asks suppliers to refund some of an order's passengers.

import { faultIn, get, messageOf, path, send } from "../api.js";
import { h, patch } from "../dom.js";
import { list, money } from "../format.js";
import { t, word } from "../i18n.js";
import { hasCode } from "../problems.js";
import { passengersToRefund, ticketsToRefund } from "../refunds.js";
import { may } from "../session.js";
import { checkbox, input } from "../ui/controls.js";
import { dialog } from "../ui/dialog.js";
import { facts, notice } from "../ui/panels.js";

/** Null if the node does not know the fare. @typedef {Api.RefundEstimate | null} Estimate */

/** @param {Api.Order} order @param {() => Promise<void>} refresh */
export function askForRefund(order, refresh) {
  const route = path`orders/${order.id}`;
  const people = h("div");
  const estimate = estimatePanel(route);
  /** @type {Map<number, HTMLInputElement>} */
  let boxes = new Map();
  const chosen = () => [...boxes].filter(([, box]) => box.checked).map(([one]) => one);

  /** @param {number[]} ticked */
  function offer(ticked) {
    const onchange = () => estimate.show(chosen());
    /** @param {number} one */
    const box = (one) => input({ type: "checkbox", checked: ticked.includes(one), onchange });
    boxes = new Map(passengersToRefund(order).map((one) => [one, box(one)]));
    const rows = [...boxes].map(([one, control]) => checkbox(riderText(order, one), control));
    people.replaceChildren(...(rows.length ? rows : [h("p", "muted", t("refund.nobodyLeft"))]));
    onchange();
  }

  const act = async () => {
    const passengers = chosen();
    if (!passengers.length) throw faultIn("passengers", t("refund.needPassenger"));
    // The node checks no version here, so the console looks first.
    /** @type {Api.Order} */
    const latest = await get(route);
    if (ticketIds(latest, passengers) !== ticketIds(order, passengers)) {
      order = latest;
      offer(passengers);
      await refresh();
      throw new Error(t("refund.changed"));
    }
    if (!(await estimate.stillStands(passengers))) throw new Error(t("refund.newEstimate"));
    await send("POST", `${route}/refund`, { passengers }).catch(explainRefusal);
    await refresh();
  };
  // Of several, nobody is chosen beforehand: a seat that goes back may be sold within a second.
  offer(order.passengers.length === 1 ? [0] : []);
  const title = t("refund.askTitle", { name: order.reference });
  dialog({ title, verb: t("refund.askVerb"), act, danger: true },
    h("fieldset", { name: "passengers" }, h("legend", {}, t("order.passengers")), people),
    estimate.element,
    notice("warn", t("refund.askAbout")),
  );
}

/** @param {unknown} error */
function explainRefusal(error) {
  if (!hasCode(error, "supplier_makes_no_refunds")) throw error;
  throw new Error(t(may("record_refunds") ? "refund.notOffered" : "order.refundElsewhere"));
}

/** @param {Api.Order} order @param {number} passenger */
function riderText(order, passenger) {
  const tickets = ticketsToRefund(order, passenger);
  const rides = tickets.map((one) => `${one.train} ${word("class", one.class)}`);
  return `${order.passengers[passenger].name} · ${list(rides)}`;
}

/** Equal while a refund would give back the same seats. */
function ticketIds(/** @type {Api.Order} */ order, /** @type {number[]} */ passengers) {
  const ids = passengers.map((one) => ticketsToRefund(order, one).map((part) => part.hold_id));
  return JSON.stringify(ids);
}

/** @param {string} route The order's. */
function estimatePanel(route) {
  const element = h("div", { class: "estimate stack tight", role: "status" });
  /** Nothing while no estimate is in view. @type {Estimate | undefined} */
  let shown;
  let latestTurn = 0;

  /** @param {number[]} passengers @returns {Promise<Estimate>} */
  const load = (passengers) =>
    get(`${route}/refund`, { passengers: passengers.join() }).catch((error) => {
      if (hasCode(error, "fare_unknown")) return null;
      throw error;
    });
  /** @param {Estimate} estimate */
  const display = (estimate) => {
    shown = estimate;
    patch(element,
      estimate && facts([
        [t("refund.expected"), h("strong", {}, money(estimate.refund_fen))],
        [t("refund.fee"), money(estimate.fee_fen)],
      ]),
      h("small", "muted", t(estimate ? "refund.estimateAbout" : "refund.noEstimate")),
    );
  };
  return {
    element,
    /** An overtaken answer is dropped. @param {number[]} passengers */
    async show(passengers) {
      const turn = ++latestTurn;
      shown = undefined;
      patch(element, h("p", "muted", t(passengers.length ? "app.loading" : "refund.choose")));
      if (!passengers.length) return;
      const [outcome] = await Promise.allSettled([load(passengers)]);
      if (turn !== latestTurn) return;
      if (outcome.status === "fulfilled") display(outcome.value);
      else patch(element, h("p", "muted", messageOf(outcome.reason)));
    },
    /** The fee rises towards departure. If it has, the new one is shown. */
    async stillStands(/** @type {number[]} */ passengers) {
      const [seen, turn] = [shown, latestTurn];
      const estimate = await load(passengers);
      if (turn !== latestTurn) return false;
      display(estimate);
      return JSON.stringify(estimate) === JSON.stringify(seen);
    },
  };
}
