// The dialog that pays for a held order.

import { h } from "../dom.js";
import { money } from "../format.js";
import { t } from "../i18n.js";
import { confirmAsSeen } from "../order-version.js";
import { partsOf, totalOf } from "../plan.js";
import { dialog } from "../ui/dialog.js";
import { notice, status } from "../ui/panels.js";
import { planCards } from "./order-plan.js";

/** @param {Api.Order} order @param {() => Promise<void>} refresh */
export function confirmOrder(order, refresh) {
  const act = async () => {
    const changed = await confirmAsSeen(order);
    await refresh();
    if (changed) reportChange(changed);
  };
  const title = t("order.confirmTitle", { name: order.reference });
  dialog({ title, verb: t("order.confirm"), act },
    // First, because a long plan scrolls while the button stays in sight.
    charge(partsOf(order)),
    planCards(order),
  );
}

/** @param {Api.TicketPart[]} parts */
function charge(parts) {
  const held = parts.filter((part) => !part.issued);
  const fen = totalOf(held);
  const isOneOfOne = parts.length === 1;
  if (fen == null) return notice("warn", t(isOneOfOne ? "order.confirmNoTotal" : "plan.noTotal"));
  const total = money(fen);
  if (isOneOfOne) return h("p", {}, t("order.confirmAbout", { total }));
  if (held.length === parts.length) {
    return h("p", {}, t("plan.confirmAll", { total, n: parts.length }));
  }
  return h("p", {}, t("plan.confirmRest", { total, all: money(totalOf(parts)) }));
}

/**
 * It has no button that pays, so that pressing once more cannot accept a new price unread.
 * @param {Api.Order} order
 */
function reportChange(order) {
  // By another operator, or by an earlier press whose answer was lost.
  const isConfirmed = ["confirming", "ticketed"].includes(order.state);
  dialog({ title: t("order.changedTitle", { name: order.reference }), verb: t("app.close") },
    notice("warn", t(isConfirmed ? "order.confirmedAlready" : "order.confirmChanged")),
    h("h3", {}, `${t("order.now")} `, status("state", order.state)),
    planCards(order),
  );
}
