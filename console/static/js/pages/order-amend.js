// The form that amends a watching order.

import { changes } from "../changes.js";
import { h, patch } from "../dom.js";
import { t } from "../i18n.js";
import { amendAsSeen } from "../order-version.js";
import { rest } from "../presses.js";
import { dialog } from "../ui/dialog.js";
import { card, notice, status } from "../ui/panels.js";
import { termFields } from "./order-fields.js";
import { requestFacts } from "./order-summary.js";

/** @param {Api.Order} order @param {() => Promise<void>} refresh */
export function amendOrder(order, refresh) {
  const fields = h("div", "fields");
  const news = h("div", { class: "stack", role: "alert" });

  /** @param {Api.Order} seen @param {Partial<Api.Terms>} typed Laid over the order's terms. */
  function fill(seen, typed) {
    const before = termFields(seen).values();
    const terms = termFields({ ...seen, ...typed });
    fields.replaceChildren(...terms.main, ...terms.limits);
    return { seen, typed: () => changes(before, terms.read()) };
  }

  let draft = fill(order, {});
  const act = async () => {
    const changed = await amendAsSeen(draft.seen, draft.typed());
    if (changed) {
      draft = fill(changed, draft.typed());
      patch(news, changeReport(changed));
      news.scrollIntoView({ block: "center" });
      form.querySelectorAll("footer button").forEach(rest);
    }
    await refresh();
    if (!changed) form.close();
  };
  const title = t("order.amendTitle", { name: order.reference });
  const form = dialog({ title, verb: t("app.save"), act, staysOpen: true, wide: true },
    h("p", "muted", t("order.amendAbout")),
    news,
    fields,
  );
}

/** @param {Api.Order} order */
function changeReport(order) {
  const canAmend = order.state === "watching";
  return [
    notice("warn", t(canAmend ? "order.amendChanged" : "order.amendTooLate")),
    card({ title: t("order.now"), action: status("state", order.state) }, requestFacts(order)),
  ];
}
