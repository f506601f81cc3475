// What reconciling has found, and dismissing what an operator has dealt with.

import { path, send } from "../api.js";
import { h } from "../dom.js";
import { t, word } from "../i18n.js";
import { capitalised, say } from "../messages.js";
import { may } from "../session.js";
import { button } from "../ui/controls.js";
import { askReason } from "../ui/dialog.js";
import { card, facts, notice, orderLink, table } from "../ui/panels.js";

/** @param {Api.Finding[]} findings @param {() => Promise<void>} refresh */
export function unexplainedCard(findings, refresh) {
  /** @param {Api.Finding} one */
  const action = (one) =>
    may("administer") && button(t("findings.dismiss"), () => dismiss(one, refresh));
  return card({ title: t("reconciling.unexplained"), about: t("findings.about") },
    findingTable(findings, ["", action]),
  );
}

/**
 * @param {Api.Finding[]} findings
 * @param {...import("../ui/panels.js").Column<Api.Finding>} more
 */
export function findingTable(findings, ...more) {
  return table(findings, t("findings.none"), [
    [t("findings.record"), ({ kind, hold_id }) => [
      h("strong", {}, word("listed", kind)),
      h("p", {}, h("code", {}, hold_id)),
    ]],
    [t("suppliers.supplier"), (one) => one.supplier],
    [t("app.order"), ({ order_id }) => (order_id ? orderLink(order_id) : "–")],
    [t("findings.detail"), (one) => h("p", "sentence", explanation(one))],
    ...more,
  ]);
}

/** @param {Api.Finding} finding */
const explanation = ({ message, detail }) => capitalised(say(message, detail));

/** @param {Api.Finding} finding @param {() => Promise<void>} refresh */
function dismiss(finding, refresh) {
  const { hold_id, kind, supplier } = finding;
  /** @param {string} reason */
  const act = (reason) =>
    send("POST", path`admin/reconcile/${hold_id}/dismiss`, { reason }).then(refresh);
  askReason({ title: t("findings.dismissTitle"), verb: t("findings.dismiss"), act },
    facts([
      [word("listed", kind), h("code", {}, hold_id)],
      [t("findings.detail"), explanation(finding)],
    ]),
    notice("warn", t("findings.dismissAbout", { name: supplier })),
  );
}
