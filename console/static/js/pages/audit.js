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
import { heading, orderLink, table, unread } from "../ui/panels.js";

const REFRESH_MS = 5000;
/** The operator by whose name the admin key acts. */
const ADMIN_KEY = "admin";

/** @param {import("../main.js").Visit} visit */
export function auditPage({ scope, query }) {
  const actions = [/** @type {[string, string]} */ (["", t("app.any")]), ...choices("audited")];
  const names = suggestedNames();
  const controls = {
    operator: input({
      name: "operator",
      type: "search",
      value: query.get("operator"),
      list: names.element.id,
    }),
    action: select(actions, query.get("action"), { name: "action" }),
    q: input({ name: "q", type: "search", value: query.get("q") }),
    since: pastDayInput({ name: "since", value: query.get("since") }),
    until: pastDayInput({ name: "until", value: query.get("until") }),
  };
  const typed = () =>
    Object.fromEntries(Object.entries(controls).map(([name, one]) => [name, one.value.trim()]));

  let filter = typed();
  const [pager, results] = [new Pager(), h("div", {}, unread())];
  const load = () => get("admin/audit", { ...filter, ...pager.query });
  const refresh = scope.every(REFRESH_MS, load, (page) => {
    names.learn(page.entries);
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
    names.element,
  );
  controls.action.onchange = () => filters.requestSubmit();
  return [heading(word("page", "audit"), t("audit.about")), h("section", "card", filters, results)];
}

/** From the entries seen, since a viewer may not list the operators. */
function suggestedNames() {
  const element = h("datalist", { id: "audited-operators" });
  const names = new Set([ADMIN_KEY]);
  /** @param {Api.AuditEntry[]} entries */
  const learn = (entries) => {
    for (const { operator } of entries) if (operator) names.add(operator);
    patch(element, [...names].map((value) => h("option", { value }, titleOf(value))));
  };
  return { element, learn };
}

/** @param {string} operator */
const titleOf = (operator) => (operator === ADMIN_KEY ? t("audit.adminKey") : operator);

/** @param {Api.AuditEntry[]} entries @param {string} none */
function entryTable(entries, none) {
  return table(entries, none, [
    [t("audit.time"), (entry) => h("time", "muted", moment(entry.at))],
    [t("audit.action"), actionName],
    [t("audit.happened"), sentence],
    [t("audit.signedIn"), source],
  ]);
}

/** One that is about a single order leads to it. @param {Api.AuditEntry} entry */
function actionName({ action, detail }) {
  const id = detail.match(/^order (\d+)/)?.[1];
  return id ? orderLink(id, word("event", action)) : word("event", action);
}

/** The actor starts with the name, which the sentence has. @param {Api.AuditEntry} entry */
function source({ operator, role, actor }) {
  if (!operator || !role) return "–";
  const origin = actor.slice(operator.length).replace(/^ \((.*)\)$/, "$1");
  return [h("p", {}, word("role", role)), h("small", "muted", origin)];
}

/** @param {Api.AuditEntry} entry */
function sentence({ operator, actor, message, detail, changes = [] }) {
  const who = operator ? titleOf(operator) : actor;
  return h("div", "sentence",
    h("p", {}, h("strong", {}, who), " ", say(message, detail)),
    changes.length > 0 && h("ul", "changes", changes.map((change) => h("li", {}, say(change)))),
  );
}
