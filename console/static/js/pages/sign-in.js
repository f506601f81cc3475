// Asks for the admin key, and tries it before keeping it.

import { Problem, send } from "../api.js";
import { h } from "../dom.js";
import { t } from "../i18n.js";
import { operator, signIn } from "../session.js";
import { field, form, input, submit } from "../ui/controls.js";
import { brand } from "../ui/frame.js";

/** @param {Node} languageButton */
export function signInPage(languageButton) {
  const key = input({ type: "password", required: true, autocomplete: "current-password" });
  const name = input({ value: operator(), maxlength: 64, autocomplete: "username" });
  const enter = async () => {
    try {
      await send("GET", "admin/cluster", undefined, key.value.trim());
    } catch (error) {
      const refused = error instanceof Problem && [401, 403].includes(error.status);
      throw refused ? new Error(t("signIn.wrong")) : error;
    }
    signIn(key.value.trim(), name.value.trim());
  };
  return h("main", "door",
    brand(),
    form("card stack", enter,
      h("div", {}, h("h1", {}, t("signIn.title")), h("p", "muted", t("signIn.about"))),
      field(t("signIn.key"), key),
      field(t("signIn.name"), name, t("signIn.nameHint")),
      submit(t("signIn.verb")),
    ),
    h("div", "tools", h("a", { href: "docs" }, t("docs.title")), languageButton),
  );
}
