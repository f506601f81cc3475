// The form that places an order, and the review that stands between it and the order book.

import { Problem, faultIn, messageOf, problemOf } from "../api.js";
import { onlyGiven } from "../changes.js";
import { h } from "../dom.js";
import { choices, t, word } from "../i18n.js";
import { isRepeat, placeOrders } from "../order-intake.js";
import { mayBeDone } from "../problems.js";
import { me } from "../session.js";
import { field, folded, input, integer, select, showRefusal } from "../ui/controls.js";
import { dialog } from "../ui/dialog.js";
import { notice } from "../ui/panels.js";
import { buyingFields } from "./order-buying.js";
import { termFields } from "./order-fields.js";
import { optionFields } from "./order-options.js";
import { ownerField } from "./order-owner.js";
import { MAX_PASSENGERS, newPartyFields } from "./order-passengers.js";
import { stationFields, withTelecodes } from "./order-stations.js";
import { metadataFacts, passengerList, requestFacts } from "./order-summary.js";

/**
 * @typedef {object} Entry
 * @property {HTMLDialogElement} form It waits under the review with all that was typed.
 * @property {Set<string>} unanswered The references that were sent from it, and may be placed.
 */

const PARTY_SIZE = { type: "number", min: 1, max: MAX_PASSENGERS };
const ENDED_EARLY = ["cancelling", "cancelled", "expired", "failed"];

export function placeOrder() {
  const owner = ownerField();
  // Chosen once, so that sending again after a lost answer cannot place a second order.
  const suggested = `console-${Date.now().toString(36)}`;
  const reference = input({ name: "reference", required: true, value: suggested });
  const mode = select(choices("mode"), null, { name: "mode" });
  const priority = input({ name: "priority", type: "number", placeholder: 0 });
  const stations = stationFields({ from: [], to: [], same_city: false });
  // Nothing is chosen beforehand: it would stay chosen beside what the operator picks.
  const terms = termFields({ dates: [], classes: [] });
  const party = newPartyFields();
  const options = optionFields({}, party.wishes);
  const buying = buyingFields({}, me().suppliers);
  const seats = input({ name: "seats", ...PARTY_SIZE, placeholder: 1 });
  const seatsField = field(t("order.seatsWanted"), seats);
  const notifies = () => mode.value === "notify";
  const followMode = () => {
    party.element.hidden = party.element.disabled = notifies();
    seatsField.hidden = seats.disabled = !notifies();
    options.followMode(mode.value);
    buying.followMode(mode.value);
  };
  mode.onchange = followMode;
  followMode();

  const unanswered = new Set();
  const act = async () => {
    const request = await withTelecodes({
      reference: reference.value.trim(),
      mode: mode.value,
      priority: integer(priority),
      ...stations.values(),
      ...terms.read(),
      ...onlyGiven(options.values()),
      ...onlyGiven(buying.values()),
      ...(notifies() ? { seats: integer(seats) } : { passengers: party.read() }),
    });
    if (form.open) review(owner.value(), request, { form, unanswered });
  };
  const [title, verb] = [t("orders.place"), t("orders.review")];
  const form = dialog({ title, verb, act, harmless: true, staysOpen: true, wide: true },
    h("div", "fields",
      stations.elements,
      owner.element,
      field(t("order.reference"), reference),
      field(t("order.mode"), mode),
      terms.main,
      buying.waitlist,
      party.element,
      seatsField,
    ),
    folded(t("order.more"),
      h("div", "fields", terms.limits, field(t("order.priority"), priority)),
      options.element,
      buying.more,
    ),
  );
}

/** @param {string} distributor @param {Api.OrderRequest} request @param {Entry} entry */
function review(distributor, request, { form, unanswered }) {
  const act = async () => {
    try {
      const order = await place(distributor, request, unanswered.has(request.reference));
      form.close();
      location.hash = `#/orders/${order.id}`;
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      if (mayBeDone(error)) {
        unanswered.add(request.reference);
        throw new Error(t("orders.maybePlaced", { why: messageOf(error) }));
      }
      // The refusal stands beside the fields that can answer it, and one of them takes the focus.
      shown.close();
      showRefusal(form, error);
    }
  };
  const title = t("orders.reviewTitle", { name: request.reference });
  const shown = dialog({ title, verb: t("orders.placeVerb"), act },
    request.mode === "ticket" && notice("warn", t("orders.buysAtOnce")),
    request.waitlist && notice("warn", t("buying.prepaid")),
    requestFacts({ ...request, distributor }),
    request.metadata && [h("h3", {}, t("buying.metadata")), metadataFacts(request.metadata)],
    request.passengers && [
      h("h3", {}, t("orders.party", { n: request.passengers.length })),
      passengerList(request.passengers),
    ],
  );
}

/**
 * A node answers a repeat with the order that it has. That is a success only if this form may
 * have placed it, and it has not been ended since.
 * @param {string} distributor @param {Api.OrderRequest} request @param {boolean} isRetry
 */
async function place(distributor, request, isRetry) {
  const [result] = await placeOrders(distributor, [request]);
  const { order, problem = { status: result.status, detail: "" } } = result;
  if (!order) throw problemOf(problem);
  const isOwn = isRetry && !ENDED_EARLY.includes(order.state);
  if (!isRepeat(result) || isOwn) return order;
  const state = word("state", order.state);
  throw faultIn("reference", t("orders.placedBefore", { id: order.id, state }));
}
