// The form that places an order, and the review that stands between it and the order book.

import { Problem, get, path, send } from "../api.js";
import { onlyGiven } from "../changes.js";
import { h } from "../dom.js";
import { choices, t } from "../i18n.js";
import { findStation } from "../stations.js";
import {
  checkbox, field, folded, input, integer, items, select, showRefusal,
} from "../ui/controls.js";
import { dialog } from "../ui/dialog.js";
import { notice } from "../ui/panels.js";
import { stationInput } from "../ui/station-input.js";
import { buyingFields } from "./order-buying.js";
import { MAX_PASSENGERS, passengerFields, termFields } from "./order-fields.js";
import { optionFields, withTelecodes } from "./order-options.js";
import { metadataFacts, passengerList, requestFacts } from "./order-summary.js";

/** @param {import("../pulse.js").Pulse} pulse */
export async function placeOrder(pulse) {
  const owner = await distributorSelect();
  // Chosen once, so that sending again after a lost answer cannot place a second order.
  const reference = input({ required: true, value: `console-${Date.now().toString(36)}` });
  const [mode, priority] = [select(choices("mode")), input({ type: "number", placeholder: 0 })];
  const [from, to, sameCity] = [stationInput(), stationInput(), input({ type: "checkbox" })];
  // Nothing is chosen beforehand: it would stay chosen beside what the operator picks.
  const terms = termFields({ dates: [], classes: [] });
  const party = passengerFields();
  const options = optionFields({}, party.wishes);
  const buying = buyingFields({}, await pulse.supplierNames());
  const seats = input({ type: "number", min: 1, max: MAX_PASSENGERS, placeholder: 1 });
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

  const act = async () => {
    const request = {
      reference: reference.value,
      mode: mode.value,
      priority: integer(priority),
      same_city: sameCity.checked,
      ...terms.read(),
      ...onlyGiven(await withTelecodes(options.values())),
      ...onlyGiven(buying.values()),
      ...(notifies() ? { seats: integer(seats) } : { passengers: party.read() }),
      from: await telecodes(from.box.value),
      to: await telecodes(to.box.value),
    };
    if (entry.open) review(owner.value, request, entry);
  };
  const [title, verb] = [t("orders.place"), t("orders.review")];
  const entry = dialog({ title, verb, act, harmless: true, staysOpen: true, wide: true },
    h("div", "fields",
      field(t("app.from"), from.element),
      field(t("app.to"), to.element),
      checkbox(t("order.sameCity"), sameCity),
      field(t("order.distributor"), owner),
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

/** Of several, none is the default: the order is charged to the one that is chosen. */
async function distributorSelect() {
  /** @type {{ distributors: Api.Distributor[] }} */
  const { distributors } = await get("admin/distributors");
  const names = distributors.filter((one) => !one.disabled).map((one) => one.name);
  if (!names.length) throw new Error(t("orders.needDistributor"));
  const offered = names.length > 1 ? ["", ...names] : names;
  const owner = select(offered.map((name) => [name, name]));
  owner.required = true;
  return owner;
}

/** Sent in place of the text, so that the stations reviewed are those ordered. */
const telecodes = (/** @type {string} */ typed) => Promise.all(items(typed).map(findStation));

/**
 * @param {string} distributor @param {Api.OrderRequest} request
 * @param {HTMLDialogElement} entry The form, which waits underneath with all that was typed.
 */
function review(distributor, request, entry) {
  const act = async () => {
    try {
      const order = await send("POST", path`admin/distributors/${distributor}/orders`, request);
      entry.close();
      location.hash = `#/orders/${order.id}`;
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      const mayBePlaced = error.status === 0 || error.status >= 500;
      if (mayBePlaced) throw new Error(t("orders.maybePlaced", { why: error.message }));
      // The review closes, and the refusal stands beside the fields that can answer it.
      showRefusal(entry, error);
    }
  };
  const title = t("orders.reviewTitle", { name: request.reference });
  dialog({ title, verb: t("orders.placeVerb"), act },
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
