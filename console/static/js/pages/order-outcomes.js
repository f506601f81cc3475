// What became of each of many orders, with those that need attention first.

import { problemOf } from "../api.js";
import { h, patch } from "../dom.js";
import { number } from "../format.js";
import { t } from "../i18n.js";
import { button } from "../ui/controls.js";
import { dialog } from "../ui/dialog.js";
import { badge, table } from "../ui/panels.js";
import { referenceLink } from "./order-table.js";

/**
 * @typedef {object} Outcome
 * @property {import("../ui/panels.js").Tone} tone
 * @property {string} label
 * @property {string[]} [details]
 */
/**
 * `row` is its place in a file.
 * @typedef {Outcome & { row?: number, reference?: string, id?: string }} Line
 */

const WORST_FIRST = ["bad", "warn", "plain", "info", "good"];
const SHOWN_AT_ONCE = 100;

/** @param {Api.Problem} problem @returns {Outcome} */
export function refusedOutcome(problem) {
  return { tone: "bad", label: t("outcome.refused"), details: [problemOf(problem).message] };
}

/**
 * @param {{ results: Api.BatchResult[], inDoubt: number }} batches @param {number} index
 * @param {(result: Api.BatchResult) => Outcome} ofSuccess @returns {Outcome}
 */
export function outcomeAt({ results, inDoubt }, index, ofSuccess) {
  const result = results[index];
  if (result) return result.problem ? refusedOutcome(result.problem) : ofSuccess(result);
  if (index >= results.length + inDoubt) return { tone: "warn", label: t("outcome.unsent") };
  return { tone: "bad", label: t("outcome.unknown"), details: [t("app.unanswered")] };
}

/** @param {string} title @param {Line[]} lines */
export function reportOutcomes(title, lines) {
  dialog({ title, verb: t("app.close"), wide: true }, outcomeList(lines));
}

/** @param {Line[]} lines */
export function outcomeList(lines) {
  /** @param {Line} line */
  const rank = (line) => WORST_FIRST.indexOf(line.tone);
  const sorted = [...lines].sort((a, b) => rank(a) - rank(b));
  const rows = h("div");
  /** @param {number} count @returns {void} */
  const show = (count) => patch(rows,
    outcomeTable(sorted.slice(0, count)),
    count < sorted.length &&
      h("div", "actions", button(t("outcome.more"), () => show(count + SHOWN_AT_ONCE))),
  );
  show(SHOWN_AT_ONCE);
  return h("div", "stack tight outcomes", h("p", {}, tally(sorted)), rows);
}

/** @param {Line[]} lines */
function tally(lines) {
  const kinds = new Map(lines.map(({ label, tone }) => [label, tone]));
  return [...kinds].map(([label, tone]) => {
    const n = number(lines.filter((line) => line.label === label).length);
    return badge(tone, t("outcome.count", { label, n }));
  });
}

/** @param {Line[]} lines */
function outcomeTable(lines) {
  /** @type {import("../ui/panels.js").Column<Line>[]} */
  const inFile = lines.some(({ row }) => row) ? [[t("import.row"), ({ row }) => row]] : [];
  return table(lines, t("import.noOrders"), [
    ...inFile,
    [t("order.reference"), ({ id, reference = "–" }) =>
      id ? referenceLink(id, reference) : h("span", "reference", reference)],
    [t("outcome.title"), ({ tone, label, details = [] }) => [
      badge(tone, label),
      details.map((text) => h("p", {}, text)),
    ]],
  ]);
}
