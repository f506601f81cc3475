// Distributors: their limits, their keys, and the webhooks that did not reach them.

import { get, path, send } from "../api.js";
import { h, patch } from "../dom.js";
import { amount, list, number } from "../format.js";
import { t, word } from "../i18n.js";
import { may } from "../session.js";
import { button, checkbox, directButton, input } from "../ui/controls.js";
import { dialog } from "../ui/dialog.js";
import { badge, card, empty, heading, keyBadge, table, unread } from "../ui/panels.js";
import { editDistributor } from "./distributor-form.js";
import { overlapNotice, rotate } from "./distributor-keys.js";
import { redeliver, webhookTable } from "./webhook-table.js";

/** @typedef {() => Promise<void>} Refresh */
/** @typedef {Api.Distributor & { webhooks: Api.FailedWebhook[] }} Failures */

const ROUTE = "admin/distributors";
/** A refresh costs a request for each distributor: even one with no URL may have had one. */
const REFRESH_MS = 5000;

/** @param {string} name */
const routeOf = (name) => path`admin/distributors/${name}`;

/** @param {import("../main.js").Visit} visit */
export function distributorsPage({ scope }) {
  const content = h("div", "stack", unread());
  const refresh = scope.every(REFRESH_MS, load, ({ distributors, failures }) =>
    patch(content,
      h("section", "card distributors", distributorTable(distributors, refresh)),
      h("div", "stack tight", distributors.map((one) => overlapNotice(one, refresh))),
      card({ title: t("webhooks.title"), about: t("webhooks.about") },
        failures.length ? failures.map((one) => failed(one, refresh)) : empty(t("webhooks.none")),
      ),
    ),
  );
  const create = () => editDistributor(undefined, refresh);
  const add = may("administer") && button(t("distributors.create"), create, "primary");
  return [heading(word("page", "distributors"), t("distributors.about"), add), content];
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
    [t("app.state"), standing],
    [t("distributors.limit"), spending],
    [word("page", "suppliers"), (one) => list(one.suppliers ?? []) || t("app.any")],
    [t("distributors.quota"), ({ max_live_orders: most }) =>
      most == null ? t("distributors.unlimited") : number(most)],
    [t("distributors.priority"), (one) => one.max_priority],
    [t("distributors.webhook"), ({ webhook_url: url }) => (url ? h("code", {}, url) : "–")],
    ["", (one) => may("administer") && [
      button(t("app.edit"), () => editDistributor(one, refresh)),
      button(t("distributors.rotate"), () => rotate(one, refresh)),
      buyingButton(one, refresh),
      disableButton(one, refresh),
    ]],
  ], (one) => one.name);
}

/** @param {Api.Distributor} distributor */
function standing({ disabled, buying_paused }) {
  return h("div", "badges",
    keyBadge(disabled),
    buying_paused && badge("warn", t("distributors.buyingPaused")),
  );
}

/** @param {Api.Distributor} distributor */
function spending({ daily_limit_fen: limit, spent_today_fen, reserved_fen }) {
  if (limit == null) return t("distributors.unlimited");
  const [spent, reserved] = [spent_today_fen ?? 0, reserved_fen ?? 0];
  return h("div", "spending",
    h("strong", {}, amount(limit)),
    h("p", "muted", t("distributors.spent", { sum: amount(spent) })),
    h("p", "muted", t("distributors.reserved", { sum: amount(reserved) })),
    spent + reserved >= limit && badge("bad", t("distributors.limitReached")),
  );
}

/** @param {Api.Distributor} distributor @param {Refresh} refresh */
function buyingButton({ name, buying_paused }, refresh) {
  const act = () => send("PATCH", routeOf(name), { buying_paused: !buying_paused }).then(refresh);
  if (!buying_paused) return directButton(t("distributors.pauseBuying"), name, act);
  const [title, verb] = [t("distributors.resumeTitle", { name }), t("distributors.resumeBuying")];
  const ask = () => dialog({ title, verb, act }, h("p", {}, t("distributors.resumeAbout")));
  return button(verb, ask);
}

/** @param {Api.Distributor} distributor @param {Refresh} refresh */
function disableButton({ name, disabled, buying_paused }, refresh) {
  /** @param {object} change */
  const save = (change) => send("PATCH", routeOf(name), change).then(refresh);
  const enable = () => save({ disabled: false });
  if (disabled) return directButton(t("app.enable"), name, enable);
  const [title, verb] = [t("app.disableTitle", { name }), t("app.disable")];
  const ask = () => {
    const pauses = input({ type: "checkbox" });
    const act = () => save({ disabled: true, ...(pauses.checked && { buying_paused: true }) });
    dialog({ title, verb, act, danger: true },
      h("p", {}, t(buying_paused ? "distributors.disablePaused" : "distributors.disableAbout")),
      !buying_paused && h("div", {}, checkbox(t("distributors.pauseToo"), pauses)),
    );
  };
  return button(verb, ask, "danger");
}

/** @param {Failures} failures @param {Refresh} refresh */
function failed({ name, webhook_url: url, webhooks }, refresh) {
  const act = () => redeliver(`${routeOf(name)}/redeliver`, refresh);
  return h("div", "route stack tight",
    h("header", {},
      h("h3", {}, name),
      url
        ? may("administer") && directButton(t("webhooks.redeliver"), name, act)
        : h("small", "muted", t("webhooks.noUrl")),
    ),
    webhookTable(webhooks),
  );
}
