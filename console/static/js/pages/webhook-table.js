// One distributor's failed webhooks, and their redelivery.

import { send } from "../api.js";
import { h } from "../dom.js";
import { moment } from "../format.js";
import { t, word } from "../i18n.js";
import { toast } from "../ui/controls.js";
import { badge, orderLink, table } from "../ui/panels.js";

/** @param {Api.FailedWebhook[]} webhooks */
export function webhookTable(webhooks) {
  return table(webhooks, t("webhooks.none"), [
    [t("webhooks.event"), ({ type }) =>
      type ? [h("p", {}, word("event", type)), h("code", "muted", type)] : "–"],
    [t("app.order"), ({ order_id: id }) => (id ? orderLink(id) : "–")],
    [t("webhooks.attempts"), (hook) => hook.attempts],
    // The other side's own words.
    [t("webhooks.error"), (hook) => h("code", { lang: "en" }, hook.last_error)],
    [t("webhooks.next"), ({ next_attempt_at: at }) =>
      at ? h("time", {}, moment(at)) : badge("bad", t("webhooks.givenUp"))],
  ], (hook) => hook.id);
}

/** @param {string} route @param {() => Promise<void>} refresh */
export async function redeliver(route, refresh) {
  const { queued } = await send("POST", route);
  toast("good", t("webhooks.queued", { n: queued }));
  await refresh();
}
