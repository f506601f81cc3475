// What an order is warned of: terms that nothing can meet, and trains that are withdrawn.

import { h } from "../dom.js";
import { fullDay } from "../format.js";
import { t } from "../i18n.js";
import { say } from "../messages.js";
import { hasCode } from "../problems.js";
import { badge, notice } from "../ui/panels.js";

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

/** @param {Api.Order} order */
export function warningNotices(order) {
  const suspensions = (order.suspended_trains ?? []).map(({ train, date }) =>
    notice("bad", t("order.suspended", { train, date: fullDay(date) })),
  );
  return h("div", "stack", suspensions, warningTexts(order).map((text) => notice("warn", text)));
}

/** Nothing unless a train of its own is withdrawn. @param {Api.Order} order */
export function suspensionBadge({ suspended_trains: trains }) {
  return !!trains?.length && badge("bad", t("order.suspendedBadge"));
}
