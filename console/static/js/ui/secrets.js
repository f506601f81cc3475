// The dialog for keys that are shown only once.

import { h } from "../dom.js";
import { t } from "../i18n.js";
import { checkbox, copyButton, field, input } from "./controls.js";
import { dialog } from "./dialog.js";
import { notice } from "./panels.js";

/**
 * It closes only once its box is ticked, which no stray Enter can do.
 * @param {string} title @param {[label: string, secret: string][]} secrets
 * @param {...import("../dom.js").Child} more
 */
export function showSecrets(title, secrets, ...more) {
  dialog({ title, verb: t("app.done"), irreplaceable: true },
    notice("warn", t(secrets.length > 1 ? "secrets.shownOnce" : "secrets.oneShownOnce")),
    secrets.map(secretBox),
    ...more,
    h("div", {}, checkbox(t("secrets.kept"), input({ type: "checkbox", required: true }))),
  );
}

/** @param {[label: string, secret: string]} secret */
function secretBox([label, value]) {
  const box = input({ class: "secret", readonly: true, value, onfocus: () => box.select() });
  return h("div", "bar", field(label, box), copyButton(value));
}
