// What a cancel and an amendment share, be they of one order or of many.

import { t } from "../i18n.js";
import { field, input } from "../ui/controls.js";

const MAX_REASON = 200;

/** @param {Api.Order} order */
export const canAmend = ({ state }) => state === "watching";

/** @param {Api.Order} order */
export const canCancel = ({ state }) => ["watching", "holding", "held"].includes(state);

/** @param {{ required: boolean }} need */
export function reasonField({ required }) {
  const box = input({ name: "reason", required, maxlength: MAX_REASON });
  const hint = t(required ? "order.reasonHint" : "order.reasonOptional");
  return {
    element: field(t("app.reason"), box, hint),
    /** JSON leaves out an empty one that is optional. */
    value: () => box.value.trim() || (required ? "" : undefined),
  };
}
