// The fields of an order's terms.

import { faultIn } from "../api.js";
import { readDate } from "../dates.js";
import { beijing, dateIn, day } from "../format.js";
import { refuseFar } from "../horizon.js";
import { choices, t } from "../i18n.js";
import { chips, field, input, integer, items } from "../ui/controls.js";

/** The usual presale. Later dates are typed. */
const DAYS_OFFERED = 15;

/** @param {Partial<Api.Terms> & Pick<Api.Terms, "dates" | "classes">} terms */
export function termFields(terms) {
  const dates = dateFields(terms.dates);
  const classes = chips(t("order.classesRanked"), choices("class"), terms.classes, {
    ranked: true,
    name: "classes",
  });
  /** @param {"trains" | "exclude_trains" | "train_types"} name @param {string} example */
  const listInput = (name, example) => textInput(name, terms[name]?.join(", "), example);
  const trains = listInput("trains", "G1, G7");
  const excluded = listInput("exclude_trains", "G3");
  const types = listInput("train_types", "G, D");
  const depart = textInput("depart", terms.depart, "22:00-06:00");
  const yuan = terms.max_fare_fen && terms.max_fare_fen / 100;
  const fare = input({ name: "max_fare_fen", type: "number", min: 0, step: 0.01, value: yuan });
  const arriveBy = timeInput("arrive_by", terms.arrive_by);
  const deadline = timeInput("deadline", terms.deadline);
  const all = {
    dates: [dates.offered, dates.later],
    classes: [classes.element],
    trains: [field(t("order.trains"), trains, t("order.trainsHint"))],
    exclude_trains: [field(t("order.excluded"), excluded)],
    train_types: [field(t("order.trainTypes"), types)],
    depart: [field(t("order.departWindow"), depart)],
    max_fare_fen: [field(t("order.maxFareYuan"), fare, t("order.maxFareHint"))],
    arrive_by: [field(t("order.arriveBy"), arriveBy, t("app.beijing"))],
    deadline: [field(t("order.deadline"), deadline, t("app.beijing"))],
  };
  /** @returns {Api.Terms} */
  const values = () => ({
    dates: dates.value(),
    classes: classes.chosen(),
    trains: items(trains.value),
    exclude_trains: items(excluded.value),
    train_types: items(types.value),
    depart: depart.value.trim() || null,
    max_fare_fen: integer(fare, 100),
    arrive_by: timeOf(arriveBy),
    deadline: timeOf(deadline),
  });
  return {
    byName: all,
    main: [dates.offered, all.classes, all.trains, all.depart, all.max_fare_fen].flat(),
    limits: [dates.later, all.train_types, all.exclude_trains, all.arrive_by, all.deadline].flat(),
    /** Those that may change once a ticket is issued. */
    besideTickets: [all.classes, all.max_fare_fen, all.deadline].flat(),
    values,
    /** The values, if they are enough for an order. */
    read() {
      const typed = values();
      refuseEmpty(typed);
      return typed;
    },
  };
}

/** @param {Partial<Api.Terms>} terms */
export function refuseEmpty({ dates, classes }) {
  if (dates?.length === 0) throw faultIn("dates", t("order.needDate"));
  if (classes?.length === 0) throw faultIn("classes", t("order.needClass"));
}

/** @param {string[]} initial */
function dateFields(initial) {
  const soon = Array.from({ length: DAYS_OFFERED }, (_, days) => dateIn(days));
  const days = [...new Set([...soon, ...initial])].sort();
  const offered = chips(t("order.dates"), days.map((one) => [one, day(one)]), initial, {
    ranked: false,
    name: "dates",
  });
  const later = textInput("later_dates", null, dateIn(DAYS_OFFERED));
  return {
    offered: offered.element,
    later: field(t("order.laterDates"), later),
    value: () => [...new Set([...offered.chosen(), ...items(later.value).map(laterDate)])],
  };
}

/** @param {string} typed */
function laterDate(typed) {
  const date = readDate(typed, dateIn(0));
  const example = dateIn(DAYS_OFFERED);
  if (!date) throw faultIn("later_dates", t("order.badDate", { typed, example }));
  refuseFar("later_dates", date);
  return date;
}

/**
 * A bare example would pass for a term that the order has.
 * @param {string} name @param {string | null | undefined} value @param {string} example
 */
function textInput(name, value, example) {
  return input({ name, value, placeholder: t("order.example", { example }) });
}

/** @param {string} name @param {string | null | undefined} time */
function timeInput(name, time) {
  return input({ name, type: "datetime-local", value: time && beijing(time).slice(0, 16) });
}

/** One that the order has already is let stand. @param {HTMLInputElement} control */
function timeOf({ name, value, defaultValue }) {
  if (!value) return null;
  if (value !== defaultValue) refuseFar(name, value.split("T")[0]);
  return `${value}:00+08:00`;
}
