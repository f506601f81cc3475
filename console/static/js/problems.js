// Tells one failure from another, by its status or its code and never by its words.

import { Problem } from "./api.js";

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
