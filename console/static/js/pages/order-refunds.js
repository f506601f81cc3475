// An order's refunds, as its page and the list of orders show them.

import { h } from "../dom.js";
import { list, moment, money } from "../format.js";
import { t } from "../i18n.js";
import { ticketsOf, unrefundedTickets } from "../refunds.js";
import { badge, card, status, table } from "../ui/panels.js";

/** Nothing unless money has come back, or has been asked for. @param {Api.Order} order */
export function refundBadge(order) {
  const states = (order.refunds ?? []).map((one) => one.state);
  if (states.includes("pending")) return status("refund", "pending");
  if (!states.includes("refunded")) return null;
  return badge("plain", t(unrefundedTickets(order).length ? "refund.some" : "refund.all"));
}

/** Nothing if it has none. @param {Api.Order} order */
export function refundsCard(order) {
  if (!order.refunds?.length) return null;
  const tickets = ticketsOf(order);
  /** @param {Api.Refund} refund */
  const whose = ({ passengers, hold_id }) => [
    h("strong", {}, list(passengers.map((one) => order.passengers[one]?.name))),
    tickets.length > 1 && h("p", "muted", tickets.find((one) => one.hold_id === hold_id)?.train),
  ];
  return card({ title: t("refund.title") },
    table(order.refunds, "", [
      [t("order.passengers"), whose],
      [t("app.state"), ({ state, by_hand, reason }) => [
        status("refund", state),
        by_hand && badge("plain", t("refund.byHand")),
        reason && h("p", "muted", reason),
      ]],
      [t("audit.time"), (one) => h("time", "muted", moment(one.at))],
      [t("refund.back"), (one) => money(one.refund_fen), "numeric"],
      [t("refund.fee"), (one) => money(one.fee_fen), "numeric"],
    ]),
  );
}
