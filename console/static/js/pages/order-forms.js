// The forms that place and amend an order.

import { get, path, send } from "../api.js";
import { h } from "../dom.js";
import { beijing, dateIn, day } from "../format.js";
import { choices, t } from "../i18n.js";
import { button, checkbox, chips, field, input, integer, items, select } from "../ui/controls.js";
import { dialog } from "../ui/dialog.js";
import { stationInput } from "../ui/station-input.js";

const MAX_PASSENGERS = 9;
/** The usual presale. Later dates are typed. */
const DAYS_OFFERED = 15;

export async function placeOrder() {
  /** @type {{ distributors: Api.Distributor[] }} */
  const { distributors } = await get("admin/distributors");
  const names = distributors.filter((one) => !one.disabled).map((one) => one.name);
  if (!names.length) throw new Error(t("orders.needDistributor"));

  const owner = select(names.map((name) => [name, name]));
  // Chosen once, so that sending again after a lost answer cannot place a second order.
  const reference = input({ required: true, value: `console-${Date.now().toString(36)}` });
  const [mode, priority] = [select(choices("mode")), input({ type: "number", placeholder: 0 })];
  const [from, to, sameCity] = [stationInput(), stationInput(), input({ type: "checkbox" })];
  const terms = termFields({ dates: [dateIn(1)], classes: ["second"] });
  const party = passengerFields();
  const seats = input({ type: "number", min: 1, max: MAX_PASSENGERS, placeholder: 1 });
  const seatsField = field(t("order.seatsWanted"), seats);
  const notifies = () => mode.value === "notify";
  const followMode = () => {
    party.element.hidden = party.element.disabled = notifies();
    seatsField.hidden = seats.disabled = !notifies();
  };
  mode.onchange = followMode;
  followMode();

  const act = async () => {
    const order = await send("POST", path`admin/distributors/${owner.value}/orders`, {
      reference: reference.value,
      mode: mode.value,
      priority: integer(priority),
      from: items(from.box.value),
      to: items(to.box.value),
      same_city: sameCity.checked,
      ...terms.read(),
      ...(notifies() ? { seats: integer(seats) } : { passengers: party.read() }),
    });
    location.hash = `#/orders/${order.id}`;
  };
  dialog({ title: t("orders.place"), verb: t("orders.placeVerb"), act, wide: true },
    h("div", "fields",
      field(t("app.from"), from.element),
      field(t("app.to"), to.element),
      checkbox(t("order.sameCity"), sameCity),
      field(t("order.distributor"), owner),
      field(t("order.reference"), reference),
      field(t("order.mode"), mode),
      terms.main,
      party.element,
      seatsField,
    ),
    h("details", {},
      h("summary", {}, t("order.more")),
      h("div", "fields", terms.limits, field(t("order.priority"), priority)),
    ),
  );
}

/** @param {Api.Order} order @param {() => Promise<void>} refresh */
export function amendOrder(order, refresh) {
  const terms = termFields(order);
  const before = new Map(Object.entries(terms.read()));
  const act = async () => {
    const changed = Object.entries(terms.read()).filter(
      ([name, value]) => JSON.stringify(value) !== JSON.stringify(before.get(name)),
    );
    await send("PATCH", path`orders/${order.id}`, Object.fromEntries(changed));
    await refresh();
  };
  const title = t("order.amendTitle", { name: order.reference });
  dialog({ title, verb: t("app.save"), act, wide: true },
    h("p", "muted", t("order.amendAbout")),
    h("div", "fields", terms.main, terms.limits),
  );
}

/** @param {Partial<Api.Terms> & Pick<Api.Terms, "dates" | "classes">} terms */
function termFields(terms) {
  /** @param {string[] | undefined} values @param {string} placeholder */
  const listInput = (values, placeholder) => input({ value: values?.join(", "), placeholder });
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
  return {
    main: [
      dates.element,
      classes.element,
      field(t("order.trains"), trains, t("order.trainsHint")),
      field(t("order.departWindow"), depart),
      field(t("order.maxFareYuan"), fare, t("order.maxFareHint")),
    ],
    limits: [
      field(t("order.laterDates"), laterDates),
      field(t("order.trainTypes"), types),
      field(t("order.excluded"), excluded),
      field(t("order.arriveBy"), arriveBy, t("app.beijing")),
      field(t("order.deadline"), deadline, t("app.beijing")),
    ],
    /** @returns {Api.Terms} */
    read: () => ({
      dates: [...dates.chosen(), ...items(laterDates.value)],
      classes: classes.chosen(),
      trains: items(trains.value),
      exclude_trains: items(excluded.value),
      train_types: items(types.value),
      depart: depart.value.trim() || null,
      max_fare_fen: integer(fare, 100),
      arrive_by: timeOf(arriveBy),
      deadline: timeOf(deadline),
    }),
  };
}

function passengerFields() {
  /** @type {Set<() => Api.Passenger>} */
  const readers = new Set();
  const rows = h("div", "stack tight");
  const add = button(t("order.addPassenger"), addRow);

  function addRow() {
    const [name, number] = [input({ required: true }), input({ required: true })];
    const [idType, ticket] = [select(choices("idType")), select(choices("ticket"))];
    const read = () => ({
      name: name.value,
      id_type: idType.value,
      id_number: number.value,
      ticket: ticket.value,
    });
    const remove = () => {
      readers.delete(read);
      row.remove();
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
    add.hidden = readers.size >= MAX_PASSENGERS;
  }

  addRow();
  return {
    element: h("fieldset", "wide party", h("legend", {}, t("order.passengers")), rows, add),
    read: () => [...readers].map((read) => read()),
  };
}
