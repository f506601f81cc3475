// The pieces that show things: headings, cards, figures, tables and badges.

import { h } from "../dom.js";
import { t, word } from "../i18n.js";
import { icon } from "./icons.js";

/** @typedef {import("../dom.js").Child} Child */
/** @typedef {"good" | "info" | "warn" | "bad" | "plain"} Tone */

/** @type {[Tone, string[]][]} */
const TONES = [
  ["good", ["ticketed", "on_sale", "matches", "found", "adopted", "refunded"]],
  ["info", ["watching", "accepted", "not_yet_polled", "joining", "queued"]],
  ["warn", ["holding", "held", "confirming", "cancelling", "paused", "backing_off", "hold_lost"]],
  ["warn", ["too_few_seats", "fare", "time", "refused", "unsuitable"]],
  ["warn", ["partial", "part_ticketed", "given_back", "pending", "asked", "leaving"]],
  ["bad", ["failed", "failing", "suspended", "dropped", "no_such_train", "other_stations"]],
  ["bad", ["unwanted", "refund_refused"]],
];

/** @param {string} value A state, status, reason or event of the API. */
export const toneOf = (value) => TONES.find(([, all]) => all.includes(value))?.[0] ?? "plain";

/** @param {Tone} tone @param {string} text */
export const badge = (tone, text) => h("span", `badge ${tone}`, text);

/** @param {import("../i18n.js").Kind} kind @param {string} value */
export const status = (kind, value) => badge(toneOf(value), word(kind, value));

/** Whether an operator's or a distributor's key works. @param {boolean} isDisabled */
export function keyBadge(isDisabled) {
  return isDisabled ? badge("bad", t("app.disabled")) : badge("good", t("app.active"));
}

/** @param {Exclude<Tone, "plain">} tone @param {Child} text @param {Child} [action] */
export function notice(tone, text, action) {
  return h("div", `notice ${tone}`, icon(tone), h("p", {}, text), action);
}

/** @param {Child} title @param {Child} about @param {...Child} actions */
export function heading(title, about, ...actions) {
  return h("header", "heading",
    h("div", {}, h("h1", {}, title), h("p", "muted", about)),
    h("div", "actions", ...actions),
  );
}

/** @param {{ title: string, about?: string, action?: Child }} head @param {...Child} content */
export function card({ title, about, action }, ...content) {
  return h("section", "card",
    h("header", {}, h("div", {}, h("h2", {}, title), about && h("p", "muted", about)), action),
    ...content,
  );
}

/** @param {string} label @param {string} value @param {string} note @param {Tone} [tone] */
export function figure(label, value, note, tone = "plain") {
  return h("div", `figure ${tone}`,
    h("span", {}, label),
    h("strong", {}, value),
    h("small", "muted", note),
  );
}

/** Rows with nothing to say are left out. @param {[label: string, value: Child][]} rows */
export function facts(rows) {
  const given = rows.filter(([, value]) => value || value === 0);
  return h("dl", "facts", given.map(([label, value]) => [h("dt", {}, label), h("dd", {}, value)]));
}

/** @param {string} text */
export const empty = (text) => h("p", "empty", text);

/** Stands in for a first reading. It shows only in an outage, when a blank could mean "none". */
export const unread = () => h("p", "empty unread", t("app.unread"));

/**
 * An unlabelled one holds actions.
 * @template Row
 * @typedef {[label: string, cell: (row: Row) => Child, look?: "numeric"]} Column
 */

/**
 * On a phone each row becomes a block, with its cells labelled.
 * @template Row
 * @param {Row[]} rows
 * @param {string} none Shown in place of no rows.
 * @param {Column<Row>[]} columns
 * @param {(row: Row) => string} [keyOf] Keeps the focus with its row when rows come and go.
 */
export function table(rows, none, columns, keyOf) {
  if (!rows.length) return empty(none);
  /** @param {Row} row */
  const cells = (row) =>
    columns.map(([label, cell, look]) =>
      h("td", { "data-label": label, class: look }, h("div", label ? {} : "actions", cell(row))),
    );
  const heads = columns.map(([label, , look]) =>
    label ? h("th", { scope: "col", class: look }, label) : h("td"),
  );
  return h("div", "table",
    h("table", {},
      h("thead", {}, h("tr", {}, heads)),
      h("tbody", {}, rows.map((row) => h("tr", { "data-key": keyOf?.(row) }, cells(row)))),
    ),
  );
}

/** @param {string} id @param {string} [label] */
export const orderLink = (id, label = id) => h("a", { href: `#/orders/${id}` }, label);
