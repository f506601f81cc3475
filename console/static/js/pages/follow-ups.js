// Withdrawals from the waitlist, and refunds, that their suppliers have not answered.

import { get, path } from "../api.js";
import { h } from "../dom.js";
import { moment } from "../format.js";
import { t, word } from "../i18n.js";
import { may } from "../session.js";
import { button } from "../ui/controls.js";
import { badge, card, orderLink, table } from "../ui/panels.js";
import { openEntry } from "./order-waitlist.js";
import { recordRefund } from "./refund-record.js";
import { resolveEntry } from "./resolve.js";

/** @param {Api.FollowUp[]} all @param {() => Promise<void>} refresh */
export function followUps(all, refresh) {
  const oldestFirst = [...all].sort((a, b) => Date.parse(a.since) - Date.parse(b.since));
  return card({ title: t("followUps.title"), about: t("followUps.about") },
    table(oldestFirst, t("followUps.none"), [
      [t("followUps.request"), ({ task, id }) => [
        badge("warn", word("task", task)),
        h("p", {}, h("code", {}, id)),
      ]],
      [t("app.order"), (one) => orderLink(one.order_id)],
      [t("suppliers.supplier"), (one) => one.supplier],
      [t("followUps.since"), (one) => h("time", {}, moment(one.since))],
      ["", (one) =>
        may("administer") && button(t("suppliers.resolve"), () => resolve(one, refresh))],
    ], (one) => one.id),
  );
}

/** @param {Api.FollowUp} followUp @param {() => Promise<void>} refresh */
async function resolve({ id, order_id }, refresh) {
  /** @type {Api.Order} */
  const order = await get(path`orders/${order_id}`);
  const entry = openEntry(order);
  if (entry?.id === id) return resolveEntry(entry, refresh);
  const refund = order.refunds?.find((one) => one.id === id && one.state === "pending");
  if (refund) return recordRefund(order, refresh, refund);
  await refresh();
  throw new Error(t("followUps.answered"));
}
