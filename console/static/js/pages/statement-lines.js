// The first lines of a statement: one for each ticket and refund.

import { h } from "../dom.js";
import { amount, moment, number } from "../format.js";
import { t, word } from "../i18n.js";
import { placeText } from "../plan-text.js";
import { isDistributor } from "../session.js";
import { badge, card, table } from "../ui/panels.js";
import { referenceLink } from "./order-table.js";

/** @param {Api.Statement} statement */
export function linesCard({ lines, totals }) {
  const all = totals.tickets + totals.refunds;
  const about = lines.length < all
    ? t("statements.firstLines", { n: number(lines.length), all: number(all) })
    : t("statements.allLines");
  return card({ title: t("statements.lines"), about },
    table(lines, t("statements.none"), [
      [t("audit.time"), ({ kind, at }) => [
        badge(kind === "refund" ? "warn" : "good", word("sale", kind)),
        h("p", "muted", h("time", {}, moment(at))),
      ]],
      [t("order.reference"), (line) => [
        referenceLink(line.order_id, line.reference),
        !isDistributor() && h("p", "muted", line.distributor),
      ]],
      [t("order.trip"), (line) => [
        `${line.from_name} → ${line.to_name}`,
        h("p", "muted", line.train, " ", h("time", {}, `${line.date} ${line.depart}`)),
      ]],
      [t("order.seats"), (line) => [
        `${word("class", line.class)} × ${line.passengers}`,
        line.seats.map((seat) => h("p", "muted place", placeText(seat))),
      ]],
      [t("order.ticketNumber"), (line) => [
        h("p", {}, [line.ticket_number, line.supplier].filter(Boolean).join(" · ")),
        h("code", "muted hold-id", line.hold_id),
      ]],
      [t("statements.amount"), money, "numeric"],
    ]),
  );
}

/** @param {Api.StatementLine} line */
function money({ kind, amount_fen, fee_fen, estimated }) {
  return [
    h("strong", {}, amount(kind === "refund" ? -amount_fen : amount_fen)),
    fee_fen > 0 && h("p", "muted", t("statements.fee", { fee: amount(fee_fen) })),
    estimated && h("p", {}, badge("warn", t("statements.estimated"))),
  ];
}
