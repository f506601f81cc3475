// The form that creates a distributor, or changes one.

import { path, send } from "../api.js";
import { changes, onlyGiven } from "../changes.js";
import { h } from "../dom.js";
import { t } from "../i18n.js";
import { checkbox, field, input, integer } from "../ui/controls.js";
import { dialog } from "../ui/dialog.js";
import { supplierChoice } from "../ui/supplier-choice.js";
import { showCredentials } from "./distributor-keys.js";

/** The one webhook that is about no order, and that a distributor must opt into. */
export const LOSS_EVENT = "database.went_back";

/**
 * @param {Api.Distributor | undefined} old @param {string[]} supplierNames
 * @param {() => Promise<void>} refresh
 */
export function editDistributor(old, supplierNames, refresh) {
  const name = input({ required: true, maxlength: 100 });
  const { elements, values } = settingFields(old ?? {}, supplierNames);
  const before = values();
  const act = async () => {
    if (old) {
      await send("PATCH", path`admin/distributors/${old.name}`, changes(before, values()));
    } else {
      const created = { name: name.value, ...onlyGiven(values()) };
      showCredentials(await send("POST", "admin/distributors", created));
    }
    await refresh();
  };
  const title = old ? t("distributors.edit", { name: old.name }) : t("distributors.create");
  // A distributor can be edited again, but never deleted.
  dialog({ title, verb: t("app.save"), act, harmless: !!old },
    !old && field(t("distributors.name"), name),
    elements,
  );
}

/** @param {Partial<Api.Distributor>} old @param {string[]} supplierNames */
function settingFields(old, supplierNames) {
  const url = input({ type: "url", value: old.webhook_url, placeholder: "https://" });
  const quota = input({ type: "number", min: 0, value: old.max_live_orders });
  const priority = input({ type: "number", value: old.max_priority ?? 0 });
  const yuan = old.daily_limit_fen && old.daily_limit_fen / 100;
  const limit = input({ type: "number", min: 0, step: 0.01, value: yuan });
  const suppliers = supplierChoice(supplierNames, old.suppliers ?? []);
  const oldEvents = old.extra_events ?? [];
  const hearsOfLoss = input({ type: "checkbox", checked: oldEvents.includes(LOSS_EVENT) });
  const extraEvents = () => {
    const others = oldEvents.filter((type) => type !== LOSS_EVENT);
    const all = hearsOfLoss.checked ? [...others, LOSS_EVENT] : others;
    return all.length ? all : null;
  };
  return {
    elements: [
      field(t("distributors.webhook"), url, t("distributors.webhookHint")),
      h("div", {},
        checkbox(t("distributors.lossEvent"), hearsOfLoss),
        h("small", "muted", t("distributors.lossEventHint")),
      ),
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
      extra_events: extraEvents(),
    }),
  };
}
