// The fields of an order's terms and passengers.

import { readDate } from "../dates.js";
import { h } from "../dom.js";
import { beijing, dateIn, day } from "../format.js";
import { choices, t } from "../i18n.js";
import { rest } from "../presses.js";
import { button, chips, field, input, integer, items, select } from "../ui/controls.js";
import { wishFields } from "./order-options.js";

export const MAX_PASSENGERS = 9;
/** The usual presale. Later dates are typed. */
const DAYS_OFFERED = 15;

/** @param {Partial<Api.Terms> & Pick<Api.Terms, "dates" | "classes">} terms */
export function termFields(terms) {
  /** @param {string[] | undefined} all @param {string} placeholder */
  const listInput = (all, placeholder) => input({ value: all?.join(", "), placeholder });
  /** @param {string | null | undefined} time */
  const timeInput = (time) =>
    input({ type: "datetime-local", value: time && beijing(time).slice(0, 16) });
  /** @param {HTMLInputElement} control */
  const timeOf = ({ value }) => (value ? `${value}:00+08:00` : null);

  const offered = Array.from({ length: DAYS_OFFERED }, (_, days) => dateIn(days));
  const days = [...new Set([...offered, ...terms.dates])].sort();
  const dates = chips(t("order.dates"), days.map((one) => [one, day(one)]), terms.dates, {
    ranked: false,
  });
  const classes = chips(t("order.classesRanked"), choices("class"), terms.classes, {
    ranked: true,
  });
  const laterDates = listInput([], dateIn(DAYS_OFFERED));
  const trains = listInput(terms.trains, "G1, G7");
  const excluded = listInput(terms.exclude_trains, "G3");
  const types = listInput(terms.train_types, "G, D");
  const depart = input({ value: terms.depart, placeholder: "22:00-06:00" });
  const yuan = terms.max_fare_fen && terms.max_fare_fen / 100;
  const fare = input({ type: "number", min: 0, step: 0.01, value: yuan });
  const [arriveBy, deadline] = [timeInput(terms.arrive_by), timeInput(terms.deadline)];
  /** @returns {Api.Terms} */
  const values = () => ({
    dates: [...new Set([...dates.chosen(), ...items(laterDates.value).map(travelDate)])],
    classes: classes.chosen(),
    trains: items(trains.value),
    exclude_trains: items(excluded.value),
    train_types: items(types.value),
    depart: depart.value.trim() || null,
    max_fare_fen: integer(fare, 100),
    arrive_by: timeOf(arriveBy),
    deadline: timeOf(deadline),
  });
  const fareField = field(t("order.maxFareYuan"), fare, t("order.maxFareHint"));
  const deadlineField = field(t("order.deadline"), deadline, t("app.beijing"));
  return {
    main: [
      dates.element,
      classes.element,
      field(t("order.trains"), trains, t("order.trainsHint")),
      field(t("order.departWindow"), depart),
      fareField,
    ],
    limits: [
      field(t("order.laterDates"), laterDates),
      field(t("order.trainTypes"), types),
      field(t("order.excluded"), excluded),
      field(t("order.arriveBy"), arriveBy, t("app.beijing")),
      deadlineField,
    ],
    /** Those that may change once a ticket is issued. */
    besideTickets: [classes.element, fareField, deadlineField],
    values,
    /** The values, if they are enough for an order. */
    read() {
      const typed = values();
      if (!typed.dates.length) throw new Error(t("order.needDate"));
      if (!typed.classes.length) throw new Error(t("order.needClass"));
      return typed;
    },
  };
}

/** @param {string} typed */
function travelDate(typed) {
  const date = readDate(typed, dateIn(0));
  if (!date) throw new Error(t("order.badDate", { typed, example: dateIn(DAYS_OFFERED) }));
  return date;
}

export function passengerFields() {
  /** @type {Set<() => Api.Passenger>} */
  const readers = new Set();
  const [rows, wishes] = [h("div", "stack tight"), h("div", "wishes")];
  const add = button(t("order.addPassenger"), addRow);

  function addRow() {
    const [name, number] = [input({ required: true }), input({ required: true })];
    const [idType, ticket] = [select(choices("idType")), select(choices("ticket"))];
    const wish = wishFields("", {});
    name.oninput = () => wish.rename(name.value);
    const read = () => ({
      name: name.value,
      id_type: idType.value,
      id_number: number.value,
      ticket: ticket.value,
      ...wish.value(),
    });
    const remove = () => {
      readers.delete(read);
      row.remove();
      wish.element.remove();
      // The next row's button has moved under the pointer.
      rows.querySelectorAll("button").forEach(rest);
      add.hidden = false;
    };
    const row = h("div", "bar passenger",
      field(t("app.name"), name),
      field(t("order.idType"), idType),
      field(t("order.idNumber"), number),
      field(t("order.ticketKind"), ticket),
      button(t("app.remove"), remove),
    );
    readers.add(read);
    rows.append(row);
    wishes.append(wish.element);
    add.hidden = readers.size >= MAX_PASSENGERS;
  }

  addRow();
  return {
    element: h("fieldset", "wide party", h("legend", {}, t("order.passengers")), rows, add),
    /** Their berths and seats, which a form shows apart. */
    wishes,
    read: () => [...readers].map((read) => read()),
  };
}
