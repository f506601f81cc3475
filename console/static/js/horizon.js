// Refuses a date that is years away, which is a slip in typing the year.

import { faultIn } from "./api.js";
import { dateIn } from "./format.js";
import { t } from "./i18n.js";

/** As far ahead as a node takes an order. */
const DAYS = 365;

/** For a search, which may look far back. @param {string} field @param {string} date */
export function refuseFarAhead(field, date) {
  // A browser's picker takes years of up to six digits.
  const last = dateIn(DAYS);
  if (date.length > last.length || date > last) throw faultIn(field, t("order.farAhead", { date }));
}

/** @param {string} field @param {string} date */
export function refuseFar(field, date) {
  refuseFarAhead(field, date);
  if (date < dateIn(-DAYS)) throw faultIn(field, t("order.farBack", { date }));
}
