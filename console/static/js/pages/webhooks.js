// A distributor's own failed webhooks.

import { get } from "../api.js";
import { h, patch } from "../dom.js";
import { t, word } from "../i18n.js";
import { me } from "../session.js";
import { directButton } from "../ui/controls.js";
import { card, heading, notice, unread } from "../ui/panels.js";
import { redeliver, webhookTable } from "./webhook-table.js";

const REFRESH_MS = 2000;

/** @param {import("../main.js").Visit} visit */
export function webhooksPage({ scope }) {
  const content = h("div", "stack", unread());
  /** @type {() => Promise<{ webhooks: Api.FailedWebhook[] }>} */
  const load = () => get("webhooks/failed");
  const refresh = scope.every(REFRESH_MS, load, ({ webhooks }) => {
    const url = me().webhook_url;
    const action = !!url && webhooks.length > 0 &&
      directButton(t("webhooks.redeliver"), url, () => redeliver("webhooks/redeliver", refresh));
    patch(content,
      card({ title: t("ownWebhooks.url"), about: t("ownWebhooks.urlAbout") },
        url ? h("code", {}, url) : notice("warn", t("ownWebhooks.noUrl")),
      ),
      card({ title: t("webhooks.title"), about: t("ownWebhooks.failedAbout"), action },
        webhookTable(webhooks),
      ),
    );
  });
  return [heading(word("page", "webhooks"), t("ownWebhooks.about")), content];
}
