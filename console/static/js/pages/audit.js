// The trail of who did what, as sentences.

import { keepInAddress } from "../address.js";
import { faultIn, get } from "../api.js";
import { h, patch } from "../dom.js";
import { moment } from "../format.js";
import { choices, t, word } from "../i18n.js";
import { say } from "../messages.js";
import { field, form, input, select, submit } from "../ui/controls.js";
import { pastDayInput } from "../ui/days-form.js";
import { Pager } from "../ui/pager.js";
import { heading, table } from "../ui/panels.js";

const REFRESH_MS = 5000;

/** @param {import("../main.js").Visit} visit */
export function auditPage({ scope, query }) {
  const actions = [/** @type {[string, string]} */ (["", t("app.any")]), ...choices("audited")];
  const controls = {
    operator: input({ name: "operator", type: "search", value: query.get("operator") }),
    action: select(actions, query.get("action"), { name: "action" }),
    q: input({ name: "q", type: "search", value: query.get("q") }),
    since: pastDayInput({ name: "since", value: query.get("since") }),
    until: pastDayInput({ name: "until", value: query.get("until") }),
  };
  const typed = () =>
    Object.fromEntries(Object.entries(controls).map(([name, one]) => [name, one.value.trim()]));

  let filter = typed();
  const [pager, results] = [new Pager(), h("div")];
  const load = () => get("admin/audit", { ...filter, ...pager.query });
  const refresh = scope.every(REFRESH_MS, load, (page) => {
    const none = t(Object.values(filter).some(Boolean) ? "audit.noMatch" : "audit.none");
    patch(results, entryTable(page.entries, none), pager.buttons(page.next_cursor, refresh));
  });
  const search = () => {
    const { since, until } = typed();
    if (until && until < since) throw faultIn("until", t("days.backwards"));
    filter = typed();
    pager.rewind();
    keepInAddress(filter);
    return refresh();
  };
  const filters = form("bar", search,
    field(t("audit.actor"), controls.operator),
    field(t("audit.action"), controls.action),
    field(t("audit.mentions"), controls.q),
    field(t("days.from"), controls.since),
    field(t("days.to"), controls.until),
    submit(t("app.search")),
  );
  controls.action.onchange = () => filters.requestSubmit();
  return [heading(word("page", "audit"), t("audit.about")), h("section", "card", filters, results)];
}

/** @param {Api.AuditEntry[]} entries @param {string} none */
function entryTable(entries, none) {
  return table(entries, none, [
    [t("audit.time"), (entry) => h("time", "muted", moment(entry.at))],
    [t("audit.action"), (entry) => word("event", entry.action)],
    [t("audit.happened"), sentence],
    [t("audit.signedIn"), ({ role, actor }) =>
      [role && h("p", {}, word("role", role)), h("small", "muted", actor)]],
  ]);
}

/** @param {Api.AuditEntry} entry */
function sentence({ operator, actor, message, detail, changes = [] }) {
  const who = operator === "admin" ? t("audit.adminKey") : operator ?? actor;
  return h("div", "sentence",
    h("p", {}, h("strong", {}, who), " ", say(message, detail)),
    changes.length > 0 && h("ul", "changes", changes.map((change) => h("li", {}, say(change)))),
  );
}
