// Imports a spreadsheet of orders. All of it is checked and reported before any is placed.

import { faultIn } from "../api.js";
import { h, patch } from "../dom.js";
import { number } from "../format.js";
import { t, word } from "../i18n.js";
import { isRepeat, placeOrders } from "../order-intake.js";
import { Batches, batchDialog, isShown } from "../ui/batches.js";
import { field, input, select } from "../ui/controls.js";
import { dialog } from "../ui/dialog.js";
import { empty, facts, notice } from "../ui/panels.js";
import { readFile } from "./order-file.js";
import { outcomeAt, outcomeList, refusedOutcome, reportOutcomes } from "./order-outcomes.js";
import { ownerField } from "./order-owner.js";
import { warningTexts } from "./order-warnings.js";

/** @typedef {import("./order-outcomes.js").Outcome} Outcome */
/** @typedef {import("./order-outcomes.js").Line} Line */
/** @typedef {{ row: number, order: Api.OrderRequest }} Row */
/**
 * @typedef {object} Checked
 * @property {string} distributor
 * @property {string[]} notices
 * @property {Line[]} lines One for each order of the file.
 * @property {Row[]} accepted
 * @property {number} fresh How many of those are not there already.
 */

const ENDINGS = ".csv,.tsv,.txt,.xlsx";
/** A node refuses a file for not being UTF-8 only if none is named. @type {[string, string][]} */
const ENCODINGS = [["", "UTF-8"], ["gbk", "GBK"]];

/** @param {() => void} finish Called if any order was sent. */
export function importOrders(finish) {
  const owner = ownerField();
  const file = input({ type: "file", name: "file", required: true, accept: ENDINGS });
  const encoding = select(ENCODINGS, null, { name: "encoding" });
  const sheet = input({ name: "sheet" });
  const progress = h("div", "stack");

  const act = async () => {
    const [chosen, distributor] = [file.files?.[0], owner.value()];
    if (!chosen) throw faultIn("file", t("import.needFile"));
    try {
      patch(progress, empty(t("import.reading")));
      const { rows, notices } = await readFile(chosen, encoding.value, sheet.value.trim());
      const batches = new Batches(rows.flatMap(({ row, order }) => (order ? { row, order } : [])));
      progress.replaceChildren(batches.meter);
      await batches.send((batch) => send(distributor, batch, { dryRun: true }), entry);
      if (!isShown(entry)) return;
      review({ distributor, notices, ...verdicts(rows, batches) }, entry, finish);
    } finally {
      patch(progress);
    }
  };
  const [title, verb] = [t("import.title"), t("import.check")];
  const entry = dialog({ title, verb, act, harmless: true, staysOpen: true },
    h("p", "muted", t("import.about")),
    owner.element,
    field(t("import.file"), file, t("import.fileHint")),
    h("div", "fields",
      field(t("import.encoding"), encoding, t("import.encodingHint")),
      field(t("import.sheet"), sheet, t("import.sheetHint")),
    ),
    progress,
  );
}

/** @param {string} distributor @param {Row[]} rows @param {{ dryRun?: boolean }} [how] */
function send(distributor, rows, how) {
  return placeOrders(distributor, rows.map((one) => one.order), how);
}

/** @param {Api.FileRow[]} rows @param {Batches<Row>} dryRun Of those that could be read. */
function verdicts(rows, dryRun) {
  const unreadable = rows.flatMap(({ row, order, problem }) =>
    problem && !order ? { row, ...refusedOutcome(problem) } : [],
  );
  const lines = [...unreadable, ...linesOf(dryRun, checkedOutcome)];
  return {
    lines: lines.sort((a, b) => a.row - b.row),
    accepted: dryRun.items.filter((_, index) => !dryRun.results[index].problem),
    fresh: dryRun.results.filter((result) => !result.problem && !isRepeat(result)).length,
  };
}

/**
 * @param {Checked} checked @param {HTMLDialogElement} entry The form, which waits underneath.
 * @param {() => void} finish
 */
function review({ distributor, notices, lines, accepted, fresh }, entry, finish) {
  const refused = lines.filter(({ tone }) => tone === "bad");
  const content = [
    facts([[t("order.distributor"), distributor]]),
    ...notices.map((text) => notice("info", text)),
    notice("warn", t(fresh ? "import.buys" : "import.nothingNew")),
    refused.length > 0 && notice("bad", t("import.skipsRefused")),
    outcomeList(lines),
  ];
  const title = t("import.reviewTitle");
  if (!fresh) {
    dialog({ title, verb: t("app.back"), wide: true }, content);
    return;
  }
  const batches = new Batches(accepted);
  const report = () => {
    entry.close();
    reportOutcomes(t("import.outcomes"), [...refused, ...linesOf(batches, placedOutcome)]);
    finish();
  };
  const verb = t("import.verb", { n: number(fresh) });
  /** @param {Row[]} batch */
  const post = (batch) => send(distributor, batch);
  batchDialog({ title, verb, wide: true }, { batches, post, report }, content);
}

/** @param {Batches<Row>} batches @param {(result: Api.BatchResult) => Outcome} ofSuccess */
function linesOf(batches, ofSuccess) {
  return batches.items.map(({ row, order }, index) => ({
    row,
    reference: order.reference,
    id: batches.results[index]?.order?.id,
    ...outcomeAt(batches, index, ofSuccess),
  }));
}

/** @param {Api.BatchResult} result @returns {Outcome} */
function checkedOutcome(result) {
  if (!isRepeat(result)) return { tone: "good", label: t("import.ready") };
  return { tone: "warn", label: t("import.repeat"), details: [t("import.repeatAbout")] };
}

/** @param {Api.BatchResult} result @returns {Outcome} */
function placedOutcome(result) {
  const { order } = result;
  if (order && isRepeat(result)) {
    return { tone: "warn", label: t("import.repeatIn", { state: word("state", order.state) }) };
  }
  const details = order ? warningTexts(order) : [];
  if (!details.length) return { tone: "good", label: t("import.placed") };
  return { tone: "warn", label: t("import.placedWarned"), details };
}
