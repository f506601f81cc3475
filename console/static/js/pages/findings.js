// What reconciling has found, and dismissing what an operator has dealt with.

import { path, send } from "../api.js";
import { h } from "../dom.js";
import { t, word } from "../i18n.js";
import { button, field, input } from "../ui/controls.js";
import { dialog } from "../ui/dialog.js";
import { card, facts, notice, orderLink, table } from "../ui/panels.js";

/** @param {Api.Finding[]} findings @param {() => Promise<void>} refresh */
export function unexplainedCard(findings, refresh) {
  /** @param {Api.Finding} one */
  const action = (one) => button(t("findings.dismiss"), () => dismiss(one, refresh));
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
    [t("audit.detail"), (one) => h("span", { lang: "en" }, one.detail)],
    ...more,
  ]);
}

/** @param {Api.Finding} finding @param {() => Promise<void>} refresh */
function dismiss({ hold_id, kind, supplier, detail }, refresh) {
  const reason = input({ required: true, maxlength: 1000 });
  const act = () =>
    send("POST", path`admin/reconcile/${hold_id}/dismiss`, { reason: reason.value }).then(refresh);
  dialog({ title: t("findings.dismissTitle"), verb: t("findings.dismiss"), act, danger: true },
    facts([
      [word("listed", kind), h("code", {}, hold_id)],
      [t("audit.detail"), detail],
    ]),
    notice("warn", t("findings.dismissAbout", { name: supplier })),
    field(t("app.reason"), reason, t("abandoned.reasonHint")),
  );
}
