// The dialog that records a refund made outside seatwatch, such as at a station's counter.

import { faultIn, path, send } from "../api.js";
import { h } from "../dom.js";
import { money } from "../format.js";
import { t, word } from "../i18n.js";
import { refundOf, unrefunded, unrefundedTickets } from "../refunds.js";
import { trip } from "../stations.js";
import { checkbox, field, input, integer, select } from "../ui/controls.js";
import { dialog } from "../ui/dialog.js";
import { notice } from "../ui/panels.js";

/**
 * @param {Api.Order} order It has a ticket that is not wholly refunded.
 * @param {() => Promise<void>} refresh @param {Api.Refund} [pending] The one to settle.
 */
export function recordRefund(order, refresh, pending) {
  const tickets = unrefundedTickets(order);
  const which = select(tickets.map((one) => [one.hold_id, ticketText(one)]), pending?.hold_id, {
    name: "hold_id",
  });
  const people = h("div");
  /** @type {Map<number, HTMLInputElement>} */
  let boxes = new Map();
  const offer = () => {
    const ticket = tickets[which.selectedIndex];
    const riders = unrefunded(order, ticket);
    const ticked = pending?.hold_id === ticket.hold_id ? pending.passengers : [];
    /** @param {number} one */
    const box = (one) =>
      input({ type: "checkbox", checked: riders.length === 1 || ticked.includes(one) });
    /** @param {number} one */
    const label = (one) => {
      const { name } = order.passengers[one];
      return refundOf(order, ticket, one) ? `${name} · ${word("refund", "pending")}` : name;
    };
    boxes = new Map(riders.map((one) => [one, box(one)]));
    people.replaceChildren(...[...boxes].map(([one, control]) => checkbox(label(one), control)));
  };
  which.onchange = offer;
  offer();

  const back = input({ name: "refund_fen", type: "number", min: 0, step: 0.01, required: true });
  const fee = input({ name: "fee_fen", type: "number", min: 0, step: 0.01 });
  const reason = input({ name: "reason", required: true, maxlength: 200 });
  const act = async () => {
    const passengers = [...boxes].filter(([, box]) => box.checked).map(([one]) => one);
    if (!passengers.length) throw faultIn("passengers", t("refund.needPassenger"));
    await send("POST", path`admin/orders/${order.id}/refunds`, {
      hold_id: which.value,
      passengers,
      refund_fen: integer(back, 100),
      fee_fen: integer(fee, 100),
      reason: reason.value,
    });
    await refresh();
  };
  const title = t("refund.recordTitle", { name: order.reference });
  dialog({ title, verb: t("refund.recordVerb"), act, danger: true },
    notice("warn", t("refund.recordAbout")),
    field(t("refund.ticket"), which),
    h("fieldset", { name: "passengers" }, h("legend", {}, t("order.passengers")), people),
    h("div", "fields",
      field(t("refund.backYuan"), back, t("refund.backHint")),
      field(t("refund.feeYuan"), fee, t("refund.feeHint")),
    ),
    field(t("app.reason"), reason, t("refund.reasonHint")),
  );
}

/** @param {Api.TicketPart} ticket */
function ticketText(ticket) {
  const { train, total_fen, ticket_number } = ticket;
  const terms = [train, trip(ticket), word("class", ticket.class), money(total_fen), ticket_number];
  return terms.filter(Boolean).join(" · ");
}
