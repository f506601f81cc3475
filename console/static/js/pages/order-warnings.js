// What an order is warned of: terms that nothing can meet, and trains that are withdrawn.

import { h } from "../dom.js";
import { fullDay } from "../format.js";
import { t } from "../i18n.js";
import { say } from "../messages.js";
import { hasCode } from "../problems.js";
import { badge, notice } from "../ui/panels.js";

/** The verdicts that only a train which runs can get. */
const RUNNING = ["matches", "sold_out", "too_few_seats"];

/** @param {Api.Order} order */
export function warningTexts({ warnings, warning_messages: messages = [], transfer }) {
  return warnings.map((english, index) => {
    if (!hasCode(messages[index], "no_direct_train_seen")) return say(messages[index], english);
    return t(transfer ? "order.onlyByTransfer" : "order.noDirectTrain");
  });
}

/** The fields that its warnings name, less any index. @param {Partial<Api.Order>} order */
export function warnedFields({ warning_messages: messages = [] }) {
  return messages.flatMap(({ args: { field: named } = {} }) =>
    typeof named === "object" && "field" in named ? named.field.split(/[.[]/, 1) : [],
  );
}

/** @param {Api.Order} order @param {Api.RouteReport[]} routes */
export function warningNotices(order, routes) {
  const suspensions = (order.suspended_trains ?? []).map((one) => suspensionNotice(one, routes));
  return h("div", "stack", suspensions, warningTexts(order).map((text) => notice("warn", text)));
}

/**
 * An order goes on listing a train that has come back. Only the latest poll tells.
 * @param {{ train: string, date: string }} suspension @param {Api.RouteReport[]} routes
 */
function suspensionNotice({ train, date }, routes) {
  const verdicts = routes.filter((route) => route.date === date).flatMap((route) => route.trains);
  const reasons = verdicts.filter((one) => one.train === train).map((one) => one.reason);
  const isBack = !reasons.includes("suspended") && reasons.some((one) => RUNNING.includes(one));
  const values = { train, date: fullDay(date) };
  if (isBack) return notice("info", t("order.reinstated", values));
  return notice("bad", t("order.suspended", values));
}

/** Nothing unless a train of its own is withdrawn. @param {Api.Order} order */
export function suspensionBadge({ suspended_trains: trains }) {
  return !!trains?.length && badge("bad", t("order.suspendedBadge"));
}
