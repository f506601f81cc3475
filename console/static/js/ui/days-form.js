// A form that asks for a range of Beijing days. What it loads is too costly to refresh unasked.

import { faultIn } from "../api.js";
import { h } from "../dom.js";
import { DAY_MS, dateIn } from "../format.js";
import { t } from "../i18n.js";
import { field, form, input, submit } from "./controls.js";

/** @typedef {{ from: string, to: string }} Days */

/** @type {[label: import("../i18n.js").Key, days: () => Days][]} */
const USUAL_RANGES = [
  ["days.today", () => ({ from: dateIn(0), to: dateIn(0) })],
  ["days.yesterday", () => ({ from: dateIn(-1), to: dateIn(-1) })],
  ["days.week", () => ({ from: dateIn(-6), to: dateIn(0) })],
  ["days.month", () => monthUpTo(dateIn(0))],
  ["days.lastMonth", () => monthUpTo(dateIn(-Number(dateIn(0).slice(8))))],
];

/** Longer than any record is likely to be kept. A day before it is a slip in the year. */
const FURTHEST_BACK_DAYS = 3653;
/** A node's limit. Its refusal blames `to`, which the console would call a station. */
const MOST_DAYS = 366;

/**
 * For a day on which something may have happened. Tomorrow is allowed, since midnight may pass.
 * @param {import("../dom.js").Attributes} attributes
 */
export function pastDayInput(attributes) {
  return input({ type: "date", min: dateIn(-FURTHEST_BACK_DAYS), max: dateIn(1), ...attributes });
}

/** @param {string} to */
const monthUpTo = (to) => ({ from: `${to.slice(0, 8)}01`, to });

/**
 * It sends itself once it is on the page.
 * @param {URLSearchParams} query May have `from` and `to`. Both are today otherwise.
 * @param {(days: Days) => Promise<void>} show @param {...HTMLElement} filters Further fields.
 */
export function daysForm(query, show, ...filters) {
  const [from, to] = ["from", "to"].map((name) =>
    pastDayInput({ name, required: true, value: query.get(name) ?? dateIn(0) }),
  );
  const act = () => {
    if (to.value < from.value) throw faultIn("to", t("days.backwards"));
    const span = (to.valueAsNumber - from.valueAsNumber) / DAY_MS + 1;
    if (span > MOST_DAYS) throw faultIn("to", t("days.tooMany", { n: MOST_DAYS }));
    return show({ from: from.value, to: to.value });
  };
  /** @param {typeof USUAL_RANGES[number]} range */
  const shortcut = ([label, days]) => {
    const onclick = () => {
      // A busy form is not sent, and its fields would then disagree with its answer.
      if (element.ariaBusy) return;
      ({ from: from.value, to: to.value } = days());
      element.requestSubmit();
    };
    return h("button", { type: "button", onclick }, t(label));
  };
  const element = form("bar", act,
    field(t("days.from"), from),
    field(t("days.to"), to),
    filters,
    submit(t("days.show")),
    h("div", "chips", USUAL_RANGES.map(shortcut)),
  );
  queueMicrotask(() => element.requestSubmit());
  return element;
}
