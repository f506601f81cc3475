// The people who may sign in: their roles and their keys.

import { get, path, send } from "../api.js";
import { h, patch } from "../dom.js";
import { choices, t, word } from "../i18n.js";
import { capitalised } from "../messages.js";
import { tellingRival } from "../problems.js";
import { me, replaceKey } from "../session.js";
import { button, directButton, field, input, select } from "../ui/controls.js";
import { dialog } from "../ui/dialog.js";
import { badge, card, facts, heading, keyBadge, notice, table, unread } from "../ui/panels.js";
import { showSecrets } from "../ui/secrets.js";

/** @typedef {() => Promise<void>} Refresh */

const ROUTE = "admin/operators";
const REFRESH_MS = 5000;

/** @type {() => Promise<{ operators: Api.Operator[] }>} */
const load = () => get(ROUTE);
/** @param {string} name */
const routeOf = (name) => path`admin/operators/${name}`;
/** @param {string} role */
const roleName = (role) => capitalised(word("role", role));

/** @param {import("../main.js").Visit} visit */
export function operatorsPage({ scope }) {
  const content = h("section", "card", unread());
  const refresh = scope.every(REFRESH_MS, load, ({ operators }) =>
    patch(content, operatorTable(operators, refresh)),
  );
  const add = button(t("operators.create"), () => create(refresh), "primary");
  return [
    heading(word("page", "operators"), t("operators.about"), add),
    content,
    card({ title: t("operators.roles") },
      facts(choices("roleAbout").map(([role, about]) => [roleName(role), about])),
    ),
  ];
}

/** @param {Api.Operator[]} operators @param {Refresh} refresh */
function operatorTable(operators, refresh) {
  return table(operators, t("operators.none"), [
    [t("app.name"), ({ name }) =>
      [h("strong", {}, name), " ", name === me().name && badge("info", t("operators.you"))]],
    [t("operators.role"), (one) => roleName(one.role)],
    [t("app.state"), (one) => keyBadge(one.disabled)],
    ["", (one) => [
      button(t("operators.changeRole"), () => changeRole(one, refresh)),
      button(t("operators.rotate"), () => rotate(one)),
      disableButton(one, refresh),
    ]],
  ], (one) => one.name);
}

/** @param {string} chosen */
function roleField(chosen) {
  /** @type {[string, string][]} */
  const roles = choices("roleAbout").map(([role]) => [role, roleName(role)]);
  const control = select(roles, chosen, { name: "role" });
  const element = field(t("operators.role"), control, word("roleAbout", chosen));
  control.onchange = () =>
    element.querySelector("small")?.replaceChildren(word("roleAbout", control.value));
  return { element, control };
}

/** @param {Refresh} refresh */
function create(refresh) {
  const name = input({ name: "name", required: true, maxlength: 100 });
  const role = roleField("agent");
  const act = async () => {
    showKey(await send("POST", ROUTE, { name: name.value, role: role.control.value }));
    await refresh();
  };
  dialog({ title: t("operators.create"), verb: t("app.save"), act },
    field(t("app.name"), name, t("operators.nameHint")),
    role.element,
  );
}

/** @param {Api.Operator} operator @param {Refresh} refresh */
function changeRole({ name, role }, refresh) {
  const { element, control } = roleField(role);
  const learn = async () => {
    const { operators } = await load();
    role = operators.find((one) => one.name === name)?.role ?? role;
    return roleName(role);
  };
  const act = () =>
    send("PATCH", routeOf(name), { role: control.value, expected: { role } })
      .catch(tellingRival(learn))
      .finally(refresh);
  dialog({ title: t("operators.roleTitle", { name }), verb: t("app.save"), act },
    element,
    ownWarning(name),
  );
}

/** @param {Api.Operator} operator */
function rotate({ name }) {
  const isOwn = name === me().name;
  const act = async () => {
    const rotation = send("POST", `${routeOf(name)}/rotate`);
    showKey(await (isOwn ? replaceKey(rotation) : rotation));
  };
  const [title, verb] = [t("operators.rotateTitle", { name }), t("operators.rotate")];
  dialog({ title, verb, act, danger: true }, h("p", {}, t("operators.rotateAbout")));
}

/** @param {Api.Operator} operator @param {Refresh} refresh */
function disableButton({ name, disabled }, refresh) {
  const act = () => send("PATCH", routeOf(name), { disabled: !disabled }).then(refresh);
  if (disabled) return directButton(t("app.enable"), name, act);
  const [title, verb] = [t("app.disableTitle", { name }), t("app.disable")];
  const ask = () =>
    dialog({ title, verb, act, danger: true },
      h("p", {}, t("operators.disableAbout")),
      ownWarning(name),
    );
  return button(verb, ask, "danger");
}

/** @param {string} name */
const ownWarning = (name) => name === me().name && notice("warn", t("operators.own"));

/** @param {{ name: string, key: string }} operator */
function showKey({ name, key }) {
  showSecrets(t("operators.keyTitle", { name }), [[t("signIn.key"), key]]);
}
