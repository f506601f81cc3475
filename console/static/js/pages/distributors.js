// Distributors: their quotas, their keys, and the webhooks that did not reach them.

import { get, path, send } from "../api.js";
import { changes } from "../changes.js";
import { h, patch } from "../dom.js";
import { moment, number } from "../format.js";
import { t, word } from "../i18n.js";
import { button, directButton, field, input, integer, toast } from "../ui/controls.js";
import { dialog } from "../ui/dialog.js";
import { badge, card, empty, heading, orderLink, table } from "../ui/panels.js";
import { overlapNotice, rotate, showCredentials } from "./distributor-keys.js";

/** @typedef {() => Promise<void>} Refresh */
/** @typedef {Api.Distributor & { webhooks: Api.FailedWebhook[] }} Failures */

const ROUTE = "admin/distributors";
/** A refresh costs a request for each distributor: even one with no URL may have had one. */
const REFRESH_MS = 5000;

/** @param {string} name */
const routeOf = (name) => path`admin/distributors/${name}`;

/** @param {import("../main.js").Visit} visit */
export function distributorsPage({ scope }) {
  const content = h("div", "stack");
  const refresh = scope.every(REFRESH_MS, load, ({ distributors, failures }) =>
    patch(content,
      h("section", "card", distributorTable(distributors, refresh)),
      h("div", "stack tight", distributors.map((one) => overlapNotice(one, refresh))),
      card({ title: t("webhooks.title"), about: t("webhooks.about") },
        failures.length ? failures.map((one) => failed(one, refresh)) : empty(t("webhooks.none")),
      ),
    ),
  );
  const create = button(t("distributors.create"), () => edit(undefined, refresh), "primary");
  return [heading(word("page", "distributors"), t("distributors.about"), create), content];
}

async function load() {
  /** @type {{ distributors: Api.Distributor[] }} */
  const { distributors } = await get(ROUTE);
  /** @type {Failures[]} */
  const failures = await Promise.all(
    distributors.map(async (one) => ({
      ...one,
      ...(await get(`${routeOf(one.name)}/failed-webhooks`)),
    })),
  );
  return { distributors, failures: failures.filter((one) => one.webhooks.length) };
}

/** @param {Api.Distributor[]} distributors @param {Refresh} refresh */
function distributorTable(distributors, refresh) {
  /** @param {string} distributor */
  const orders = (distributor) => `#/orders?${new URLSearchParams({ distributor })}`;
  return table(distributors, t("distributors.none"), [
    [t("distributors.name"), ({ name }) => h("strong", {}, h("a", { href: orders(name) }, name))],
    [t("app.state"), (one) =>
      one.disabled
        ? badge("bad", t("distributors.disabled"))
        : badge("good", t("distributors.active"))],
    [t("distributors.quota"), ({ max_live_orders: most }) =>
      most == null ? t("distributors.unlimited") : number(most)],
    [t("distributors.priority"), (one) => one.max_priority],
    [t("distributors.webhook"), ({ webhook_url: url }) => (url ? h("code", {}, url) : "–")],
    ["", (one) => [
      button(t("app.edit"), () => edit(one, refresh)),
      button(t("distributors.rotate"), () => rotate(one, refresh)),
      disableButton(one, refresh),
    ]],
  ]);
}

/** @param {Api.Distributor | undefined} old @param {Refresh} refresh */
function edit(old, refresh) {
  const name = input({ required: true, maxlength: 100 });
  const url = input({ type: "url", value: old?.webhook_url, placeholder: "https://" });
  const quota = input({ type: "number", min: 0, value: old?.max_live_orders });
  const priority = input({ type: "number", value: old?.max_priority ?? 0 });
  const settings = () => ({
    webhook_url: url.value || null,
    max_live_orders: integer(quota),
    max_priority: integer(priority) ?? 0,
  });
  const before = settings();
  const act = async () => {
    if (old) await send("PATCH", routeOf(old.name), changes(before, settings()));
    else showCredentials(await send("POST", ROUTE, { name: name.value, ...settings() }));
    await refresh();
  };
  const title = old ? t("distributors.edit", { name: old.name }) : t("distributors.create");
  // A distributor can be edited again, but never deleted.
  dialog({ title, verb: t("app.save"), act, harmless: !!old },
    !old && field(t("distributors.name"), name),
    field(t("distributors.webhook"), url, t("distributors.webhookHint")),
    h("div", "fields",
      field(t("distributors.quota"), quota, t("distributors.quotaHint")),
      field(t("distributors.priority"), priority),
    ),
  );
}

/** @param {Api.Distributor} distributor @param {Refresh} refresh */
function disableButton({ name, disabled }, refresh) {
  const act = () => send("PATCH", routeOf(name), { disabled: !disabled }).then(refresh);
  if (disabled) return directButton(t("distributors.enable"), name, act);
  const [title, verb] = [t("distributors.disableTitle", { name }), t("distributors.disable")];
  const ask = () =>
    dialog({ title, verb, act, danger: true }, h("p", {}, t("distributors.disableAbout")));
  return button(verb, ask, "danger");
}

/** @param {Failures} failures @param {Refresh} refresh */
function failed({ name, webhook_url: url, webhooks }, refresh) {
  const redeliver = async () => {
    const { queued } = await send("POST", `${routeOf(name)}/redeliver`);
    toast("good", t("webhooks.queued", { n: queued }));
    await refresh();
  };
  return h("div", "route stack tight",
    h("header", {},
      h("h3", {}, name),
      url
        ? directButton(t("webhooks.redeliver"), name, redeliver)
        : h("small", "muted", t("webhooks.noUrl")),
    ),
    table(webhooks, t("webhooks.none"), [
      [t("webhooks.event"), (hook) => (hook.type ? h("code", {}, hook.type) : "–")],
      [t("app.order"), (hook) => orderLink(hook.order_id)],
      [t("webhooks.attempts"), (hook) => hook.attempts],
      [t("webhooks.error"), (hook) => hook.last_error],
      [t("webhooks.next"), ({ next_attempt_at: at }) =>
        at ? h("time", {}, moment(at)) : badge("bad", t("webhooks.givenUp"))],
    ]),
  );
}
