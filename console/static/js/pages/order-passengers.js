// The fields of an order's passengers: a new party, or one whose details are corrected.

import { h } from "../dom.js";
import { choices, t } from "../i18n.js";
import { rest } from "../presses.js";
import { button, field, input, select } from "../ui/controls.js";
import { wishFields } from "./order-options.js";

export const MAX_PASSENGERS = 9;

/** @typedef {ReturnType<typeof passengerRow>} Row */

export function newPartyFields() {
  /** @type {Row[]} */
  let rows = [];
  const [slots, wishes] = [h("div", "stack tight"), h("div", "wishes")];
  const add = button(t("order.addPassenger"), addRow);

  /** @param {Row[]} now */
  function keep(now) {
    rows = now;
    rows.forEach((row, index) => row.number(index));
    add.hidden = rows.length >= MAX_PASSENGERS;
  }

  function addRow() {
    const row = passengerRow({});
    const remove = () => {
      keep(rows.filter((other) => other !== row));
      row.element.remove();
      row.wish.remove();
      // The next row's button has moved under the pointer.
      slots.querySelectorAll("button").forEach(rest);
    };
    row.element.append(button(t("app.remove"), remove));
    slots.append(row.element);
    wishes.append(row.wish);
    keep([...rows, row]);
  }

  addRow();
  return {
    element: party(slots, add),
    /** Their berths and seats, which a form shows apart. */
    wishes,
    read: () => rows.map((row) => row.read()),
  };
}

/** Their number is fixed. @param {Api.Passenger[]} passengers */
export function partyFields(passengers) {
  const rows = passengers.map(passengerRow);
  rows.forEach((row, index) => row.number(index));
  const hint = h("small", "muted", t("order.correctHint"));
  const slots = h("div", "stack tight", rows.map((row) => row.element));
  return {
    element: rows.length > 0 && party(hint, slots),
    wishes: h("div", "wishes", rows.map((row) => row.wish)),
    read: () => rows.map((row) => row.read()),
  };
}

/** @param {...HTMLElement} content */
function party(...content) {
  const legend = h("legend", {}, t("order.passengers"));
  return h("fieldset", { class: "wide party", name: "passengers" }, legend, content);
}

/** @param {Partial<Api.Passenger>} one */
function passengerRow(one) {
  const name = input({ required: true, value: one.name });
  const idNumber = input({ required: true, value: one.id_number, class: "id-number" });
  const idType = select(choices("idType"), one.id_type);
  const ticket = select(choices("ticket"), one.ticket);
  const wish = wishFields(one.name ?? "", one);
  name.oninput = () => wish.rename(name.value);
  const controls = { name, id_type: idType, id_number: idNumber, ticket, ...wish.controls };
  return {
    element: h("div", "bar passenger",
      field(t("app.name"), name),
      field(t("order.idType"), idType),
      field(t("order.idNumber"), idNumber),
      field(t("order.ticketKind"), ticket),
    ),
    wish: wish.element,
    /** Names its controls as a node names their fields. @param {number} index */
    number(index) {
      for (const [key, control] of Object.entries(controls)) {
        control.name = `passengers[${index}].${key}`;
      }
    },
    /** @returns {Api.Passenger} */
    read: () => ({
      name: name.value,
      id_type: idType.value,
      id_number: idNumber.value,
      ticket: ticket.value,
      ...wish.value(),
    }),
  };
}
