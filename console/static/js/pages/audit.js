// The trail of what admins did.

import { get } from "../api.js";
import { h, patch } from "../dom.js";
import { moment } from "../format.js";
import { t, word } from "../i18n.js";
import { Pager } from "../ui/pager.js";
import { heading, table } from "../ui/panels.js";

const REFRESH_MS = 5000;

/** @param {import("../main.js").Visit} visit */
export function auditPage({ scope }) {
  const [pager, results] = [new Pager(), h("section", "card")];
  const refresh = scope.every(REFRESH_MS, () => get("admin/audit", pager.query), (page) =>
    patch(results, entryTable(page.entries), pager.buttons(page.next_cursor, refresh)),
  );
  return [heading(word("page", "audit"), t("audit.about")), results];
}

/** @param {Api.AuditEntry[]} entries */
function entryTable(entries) {
  return table(entries, t("audit.none"), [
    [t("audit.action"), (entry) => h("strong", {}, word("event", entry.action))],
    [t("audit.detail"), (entry) => h("code", {}, entry.detail)],
    [t("audit.actor"), (entry) => entry.actor],
    [t("audit.time"), (entry) => h("time", "muted", moment(entry.at))],
  ]);
}
