// A statement's sums: of money, of orders, and for each distributor and supplier.

import { h } from "../dom.js";
import { amount, duration, number, percent } from "../format.js";
import { t } from "../i18n.js";
import { isDistributor } from "../session.js";
import { card, figure, table } from "../ui/panels.js";

/** @param {Api.SalesTotals} totals */
export function moneyFigures(totals) {
  const sold = { n: number(totals.tickets), seats: number(totals.seats) };
  const refunded = { n: number(totals.refunds), seats: number(totals.refunded_seats) };
  return h("div", "figures sums",
    figure(t("statements.sales"), amount(totals.sales_fen), t("statements.sold", sold)),
    figure(t("refund.back"), amount(totals.refund_fen), t("statements.refunded", refunded)),
    figure(t("statements.fees"), amount(totals.fee_fen), t("statements.feesNote")),
    figure(t("statements.net"), amount(totals.net_fen), t("statements.netNote")),
  );
}

/** @param {Api.OrderCounts} orders */
export function orderFigures(orders) {
  const open = { live: number(orders.live), cancelled: number(orders.cancelled) };
  const missed = { partial: number(orders.partial), lost: number(orders.lost) };
  return h("div", "figures sums",
    figure(t("statements.placed"), number(orders.placed), t("statements.placedNote", open)),
    figure(t("statements.ticketed"), number(orders.ticketed), t("statements.missed", missed)),
    figure(t("statements.winRate"), percent(orders.win_rate), t("statements.winRateNote")),
    figure(t("statements.toTicket"), timeToTicket(orders), t("statements.toTicketNote")),
  );
}

/** @param {Api.OrderCounts} [orders] */
function timeToTicket(orders) {
  return orders?.mean_ms_to_ticket == null ? "–" : duration(orders.mean_ms_to_ticket);
}

/** @param {Api.Statement} statement */
export function subtotalCards({ orders, by_distributor, by_supplier }) {
  /** @type {import("../ui/panels.js").Column<Api.Subtotal>[]} */
  const orderColumns = [
    [t("statements.placed"), (one) => number(one.orders?.placed ?? 0), "numeric"],
    [t("statements.winRate"), (one) => percent(one.orders?.win_rate), "numeric"],
    [t("statements.toTicket"), (one) => timeToTicket(one.orders), "numeric"],
  ];
  return [
    !isDistributor() && by_distributor.length > 0 && card({ title: t("statements.byDistributor") },
      table(by_distributor, "", [
        [t("order.distributor"), (one) => h("strong", {}, one.name)],
        ...(orders ? orderColumns : []),
        ...moneyColumns(),
      ]),
    ),
    by_supplier.length > 0 && card({ title: t("statements.bySupplier") },
      table(by_supplier, "", [
        [t("suppliers.supplier"), (one) => h("strong", {}, one.name)],
        ...moneyColumns(),
      ]),
    ),
  ];
}

/** @returns {import("../ui/panels.js").Column<{ totals: Api.SalesTotals }>[]} */
export function moneyColumns() {
  return [
    [t("statements.tickets"), ({ totals }) => number(totals.tickets), "numeric"],
    [t("statements.sales"), ({ totals }) => amount(totals.sales_fen), "numeric"],
    [t("refund.back"), ({ totals }) => amount(totals.refund_fen), "numeric"],
    [t("statements.fees"), ({ totals }) => amount(totals.fee_fen), "numeric"],
    [t("statements.net"), ({ totals }) => h("strong", {}, amount(totals.net_fen)), "numeric"],
  ];
}
