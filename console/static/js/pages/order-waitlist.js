// Where an order stands in the railway's waitlist.

import { h } from "../dom.js";
import { day, moment, money } from "../format.js";
import { t, word } from "../i18n.js";
import { trip } from "../stations.js";
import { badge, card, facts, notice, status, table, toneOf } from "../ui/panels.js";

/** Its entry, while that can still become a ticket. @param {Api.Order} order */
export function openEntry({ waitlisted }) {
  return waitlisted && ["pending", "queued"].includes(waitlisted.state) ? waitlisted : undefined;
}

/** @param {Api.Entry} entry */
const standing = ({ state, leaving }) => (leaving ? "leaving" : state);

/** Nothing without an open entry. @param {Api.Order} order */
export function entryBadge(order) {
  const entry = openEntry(order);
  return entry && badge(toneOf(standing(entry)), word("entry", standing(entry)));
}

/** Nothing if it has never joined. @param {Api.Order} order */
export function waitlistCard(order) {
  const entry = order.waitlisted;
  if (!entry) return null;
  const isOpen = !!openEntry(order);
  return card({ title: t("waitlist.title"), action: status("entry", standing(entry)) },
    entry.leaving && notice("warn", t("waitlist.leaving", { name: entry.supplier })),
    facts([
      [t("suppliers.supplier"), entry.supplier],
      [t("waitlist.until"), isOpen && moment(entry.until)],
      [t("waitlist.entry"), h("code", {}, entry.id)],
    ]),
    isOpen && table(entry.choices, "", [
      [t("waitlist.choices"), (one) => h("strong", {}, one.train)],
      [t("order.departs"), (one) => `${day(one.date)} ${one.depart}`],
      [t("order.trip"), trip],
      [t("order.class"), (one) => word("class", one.class)],
      [t("order.fare"), (one) => money(one.fare_fen), "numeric"],
    ]),
  );
}
