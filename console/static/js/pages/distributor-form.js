// The form that creates a distributor, or changes one.

import { get, path, send } from "../api.js";
import { changes, expecting, onlyGiven } from "../changes.js";
import { h } from "../dom.js";
import { amount, list } from "../format.js";
import { choices, t, word } from "../i18n.js";
import { tellingRival } from "../problems.js";
import { me } from "../session.js";
import { checkbox, field, input, integer } from "../ui/controls.js";
import { dialog } from "../ui/dialog.js";
import { supplierChoice } from "../ui/supplier-choice.js";
import { showCredentials } from "./distributor-keys.js";

/** @param {Api.Distributor | undefined} old @param {() => Promise<void>} refresh */
export function editDistributor(old, refresh) {
  const name = input({ name: "name", required: true, maxlength: 100 });
  const { elements, values } = settingFields(old ?? {});
  const before = values();
  /** @type {Record<string, unknown>} */
  const shown = { ...old };
  /** @param {string} setting */
  const learn = async (setting) => {
    /** @type {{ distributors: Record<string, unknown>[] }} */
    const { distributors } = await get("admin/distributors");
    shown[setting] = distributors.find((one) => one.name === shown.name)?.[setting];
    return describe(setting, shown[setting]);
  };
  const act = async () => {
    if (old) {
      const change = expecting(changes(before, values()), shown);
      await send("PATCH", path`admin/distributors/${old.name}`, change)
        .catch(tellingRival(learn))
        .finally(refresh);
    } else {
      const created = { name: name.value, ...onlyGiven(values()) };
      showCredentials(await send("POST", "admin/distributors", created));
      await refresh();
    }
  };
  const title = old ? t("distributors.edit", { name: old.name }) : t("distributors.create");
  // A distributor can be edited again, but never deleted.
  dialog({ title, verb: t("app.save"), act, harmless: !!old },
    !old && field(t("distributors.name"), name),
    elements,
  );
}

/** @param {string} setting @param {unknown} value As the API gives it. */
function describe(setting, value) {
  /** @param {unknown} one */
  const inWords = (one) => {
    if (setting === "daily_limit_fen") return amount(Number(one));
    return setting === "extra_events" ? word("extraEvent", String(one)) : String(one);
  };
  return list([value ?? []].flat().map(inWords)) || t("app.unset");
}

/** @param {Partial<Api.Distributor>} old */
function settingFields(old) {
  const url = input({ name: "webhook_url", type: "url", value: old.webhook_url });
  /** @type {(name: string, value?: number | null, more?: object) => HTMLInputElement} */
  const numeric = (name, value, more) => input({ name, type: "number", value, ...more });
  const quota = numeric("max_live_orders", old.max_live_orders, { min: 0 });
  const priority = numeric("max_priority", old.max_priority ?? 0);
  const yuan = old.daily_limit_fen && old.daily_limit_fen / 100;
  const limit = numeric("daily_limit_fen", yuan, { min: 0, step: 0.01 });
  const suppliers = supplierChoice(me().suppliers, old.suppliers ?? []);
  const events = eventChoice(old.extra_events ?? []);
  return {
    elements: [
      field(t("distributors.webhook"), url, t("distributors.webhookHint")),
      events.element,
      h("div", "fields",
        field(t("distributors.quota"), quota, t("distributors.quotaHint")),
        field(t("distributors.priority"), priority),
      ),
      field(t("distributors.limitYuan"), limit, t("distributors.limitHint")),
      suppliers.element,
    ],
    values: () => ({
      webhook_url: url.value || null,
      max_live_orders: integer(quota),
      max_priority: integer(priority) ?? 0,
      daily_limit_fen: integer(limit, 100),
      suppliers: suppliers.value(),
      extra_events: events.value(),
    }),
  };
}

/** The webhooks that a distributor must opt into. @param {string[]} old May have newer types. */
function eventChoice(old) {
  const offered = choices("extraEvent").map(([type, label]) => (
    { type, label, box: input({ type: "checkbox", checked: old.includes(type) }) }
  ));
  const element = h("fieldset", { name: "extra_events" },
    h("legend", {}, t("distributors.extraEvents")),
    offered.map(({ label, box }) => checkbox(label, box)),
    h("small", "muted", t("distributors.extraEventsHint")),
  );
  const value = () => {
    const unknown = old.filter((type) => !offered.some((one) => one.type === type));
    const all = [...unknown, ...offered.filter(({ box }) => box.checked).map(({ type }) => type)];
    return all.length ? all : null;
  };
  return { element, value };
}
