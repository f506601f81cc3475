// Cancels, amends or exports all the orders of a search, once their count is confirmed.

import { postForFile, problemOf, sendSlow } from "../api.js";
import { saveFile } from "../download.js";
import { h } from "../dom.js";
import { dateIn, number } from "../format.js";
import { t, word } from "../i18n.js";
import { MAX_MATCHES, findAll } from "../order-search.js";
import { hasTickets } from "../plan.js";
import { Batches, batchDialog } from "../ui/batches.js";
import { dialog } from "../ui/dialog.js";
import { notice } from "../ui/panels.js";
import { bulkAmendmentFields } from "./order-bulk-fields.js";
import { canAmend, canCancel, reasonField } from "./order-change.js";
import { outcomeAt, reportOutcomes } from "./order-outcomes.js";
import { openEntry } from "./order-waitlist.js";
import { warningTexts } from "./order-warnings.js";

/** @typedef {import("./order-outcomes.js").Outcome} Outcome */
/**
 * @typedef {object} Action
 * @property {"cancel" | "amend"} name
 * @property {(order: Api.Order) => boolean} suits
 * @property {(orders: Api.Order[]) => import("../dom.js").Child} content
 * @property {() => Api.Amendment} [amendment]
 * @property {(order: Api.Order) => Outcome} outcome
 */

const NAMED = 5;

/** @param {Api.OrderSearch} search @param {() => void} finish Called if any was sent. */
export function cancelMany(search, finish) {
  return confirm(search, finish, {
    name: "cancel",
    suits: canCancel,
    content: (orders) => [
      notice("warn", t("bulk.cancelAbout")),
      orders.some(hasTickets) && notice("warn", t("order.cancelKeepsTickets")),
      orders.some(openEntry) && notice("warn", t("bulk.cancelWaitlisted")),
    ],
    outcome: ({ state }) => (
      { tone: state === "cancelled" ? "good" : "warn", label: word("state", state) }
    ),
  });
}

/** @param {Api.OrderSearch} search @param {() => void} finish Called if any was sent. */
export function amendMany(search, finish) {
  const fields = bulkAmendmentFields();
  return confirm(search, finish, {
    name: "amend",
    suits: canAmend,
    content: (orders) => [
      h("p", "muted", t("bulk.amendAbout")),
      orders.some(openEntry) && notice("info", t("waitlist.amendAbout")),
      fields.element,
    ],
    amendment: fields.read,
    outcome(order) {
      const details = warningTexts(order);
      if (!details.length) return { tone: "good", label: t("outcome.amended") };
      return { tone: "warn", label: t("outcome.amendedWarned"), details };
    },
  });
}

/** @param {Api.OrderSearch} search */
export async function exportMany(search) {
  const { orders, complete, isTooWide } = await findAll(search);
  const act = async () => {
    const file = await postForFile("orders/export", { ...search, newest_first: true });
    saveFile(`orders-${dateIn(0)}.csv`, file);
  };
  const n = number(Math.min(orders.length, MAX_MATCHES));
  const title = t(isTooWide ? "bulk.exportAtLeast" : "bulk.exportTitle", { n });
  dialog({ title, verb: t("statements.csv"), act },
    !complete && notice("warn", t("search.incomplete")),
    h("p", {}, t("bulk.exportAbout")),
  );
}

/**
 * Only the orders that are counted here are sent, whatever matches by the time of the press.
 * @param {Api.OrderSearch} search @param {() => void} finish @param {Action} action
 */
async function confirm(search, finish, action) {
  const { orders: matches, complete, isTooWide } = await findAll(search);
  if (isTooWide) throw new Error(t("bulk.tooWide", { n: number(MAX_MATCHES) }));
  const orders = matches.filter(action.suits);
  if (!orders.length) throw new Error(t(`bulk.${action.name}None`));

  const [batches, reason] = [new Batches(orders), reasonField({ required: true })];
  /** @param {Api.Order[]} batch */
  const post = async (batch) => {
    /** @type {{ results: Api.BatchResult[] }} */
    const { results } = await sendSlow("POST", "orders/bulk", {
      action: action.name,
      ids: batch.map((one) => one.id),
      reason: reason.value(),
      amendment: action.amendment?.(),
    });
    // What no order takes is a fault of the form, and is mended there.
    const [{ problem }] = results;
    const isFormAtFault = !batches.hasBegun && results.every(({ status }) => status === 422);
    if (problem && isFormAtFault) throw problemOf(problem);
    return results;
  };
  const report = () => {
    const lines = orders.map((order, index) => ({
      id: order.id,
      reference: order.reference,
      ...outcomeAt(batches, index, (result) => action.outcome(result.order ?? order)),
    }));
    reportOutcomes(t("bulk.outcomes"), lines);
    finish();
  };
  const n = number(orders.length);
  const [title, verb] = [t(`bulk.${action.name}Title`, { n }), t(`bulk.${action.name}Verb`, { n })];
  const isCancel = action.name === "cancel";
  const others = matches.length - orders.length;
  batchDialog({ title, verb, danger: isCancel, wide: !isCancel }, { batches, post, report },
    someOf(orders),
    others > 0 && notice("info", t("bulk.leftAlone", { n: number(others) })),
    !Object.keys(search).length && notice("warn", t("bulk.noSearch")),
    !complete && notice("warn", t("search.incomplete")),
    action.content(orders),
    reason.element,
  );
}

/** @param {Api.Order[]} orders */
function someOf(orders) {
  const more = orders.length - NAMED;
  return h("ul", "named",
    orders.slice(0, NAMED).map((one) => h("li", "reference", one.reference)),
    more > 0 && h("li", "muted", t("bulk.andMore", { n: number(more) })),
  );
}
