// Holds that no order waits on any more, and the tickets that suppliers issued for them anyway.

import { path, send } from "../api.js";
import { h } from "../dom.js";
import { moment } from "../format.js";
import { t } from "../i18n.js";
import { may } from "../session.js";
import { button } from "../ui/controls.js";
import { askReason } from "../ui/dialog.js";
import { badge, card, facts, notice, orderLink, table } from "../ui/panels.js";

/** Nothing if there is none. @param {Api.AbandonedHold[]} holds @param {() => unknown} refresh */
export function abandonedHolds(holds, refresh) {
  if (!holds.length) return null;
  const unwantedFirst = [...holds].sort((a, b) => Number(b.ticketed) - Number(a.ticketed));
  return card({ title: t("abandoned.title"), about: t("abandoned.about") },
    table(unwantedFirst, "", [
      [t("suppliers.hold"), (hold) => [
        h("code", {}, hold.id),
        h("p", "muted", t("abandoned.since", { time: moment(hold.since) })),
      ]],
      [t("app.order"), (hold) => orderLink(hold.order_id)],
      [t("suppliers.supplier"), (hold) => hold.supplier],
      [t("app.state"), ({ ticketed, ticket_number }) => [
        ticketed ? badge("bad", t("abandoned.unwanted")) : badge("info", t("abandoned.releasing")),
        ticket_number && h("p", {}, ticket_number),
      ]],
      ["", (hold) => hold.ticketed && may("administer") &&
        button(t("abandoned.dismiss"), () => dismiss(hold, refresh))],
    ], (hold) => hold.id),
  );
}

/** @param {Api.AbandonedHold} hold @param {() => unknown} refresh */
function dismiss(hold, refresh) {
  /** @param {string} reason */
  const act = (reason) =>
    send("POST", path`admin/holds/${hold.id}/dismiss`, { reason }).then(refresh);
  askReason({ title: t("abandoned.dismissTitle"), verb: t("abandoned.dismiss"), act },
    facts([
      [t("suppliers.hold"), h("code", {}, hold.id)],
      [t("order.ticketNumber"), hold.ticket_number],
    ]),
    notice("warn", t("abandoned.dismissAbout", { name: hold.supplier })),
  );
}
