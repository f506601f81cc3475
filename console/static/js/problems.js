// Tells one failure from another, by its status or its code and never by its words.

import { Problem, faultIn } from "./api.js";
import { t } from "./i18n.js";

/** Whether a change that failed so may have been made all the same. @param {unknown} error */
export function mayBeDone(error) {
  return error instanceof Problem && (error.status === 0 || error.status >= 500);
}

/** @param {unknown} error @param {...number} statuses */
export function hasStatus(error, ...statuses) {
  return error instanceof Problem && statuses.includes(error.status);
}

/**
 * A cause is often wrapped in another message, such as the one that names its field.
 * @param {unknown} said A `Problem`, a message, or an argument of one. @param {string} code
 * @returns {boolean}
 */
export function hasCode(said, code) {
  if (typeof said !== "object" || said === null || !("code" in said)) return false;
  const args = "args" in said ? Object.values(said.args ?? {}) : [];
  return said.code === code || args.some((argument) => hasCode(argument, code));
}

/**
 * For the `catch` of a change that says what it expected. If someone else was first, the failure
 * then tells what they set.
 * @param {(field: string) => Promise<string>} learn Reads the field again, so that the next try
 *   expects its new value, and gives that in words.
 */
export const tellingRival = (learn) => async (/** @type {unknown} */ error) => {
  const field = error instanceof Problem && error.code === "changed_meanwhile" && error.field;
  throw field ? faultIn(field, t("app.setMeanwhile", { value: await learn(field) })) : error;
};
