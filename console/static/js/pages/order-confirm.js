// The dialog that pays for a held order.

import { h } from "../dom.js";
import { money } from "../format.js";
import { t } from "../i18n.js";
import { confirmAsSeen } from "../order-version.js";
import { dialog } from "../ui/dialog.js";
import { notice, status } from "../ui/panels.js";
import { ticketCard } from "./order-summary.js";

/** @param {Api.Order} order @param {() => Promise<void>} refresh */
export function confirmOrder(order, refresh) {
  const act = async () => {
    const changed = await confirmAsSeen(order);
    await refresh();
    if (changed) reportChange(changed);
  };
  const total = order.ticket?.total_fen;
  const title = t("order.confirmTitle", { name: order.reference });
  dialog({ title, verb: t("order.confirm"), act },
    order.ticket && ticketCard(order.ticket, order.state),
    total == null
      ? notice("warn", t("order.confirmNoTotal"))
      : h("p", {}, t("order.confirmAbout", { total: money(total) })),
  );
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
    order.ticket && ticketCard(order.ticket, order.state),
  );
}
