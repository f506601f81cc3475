// Asks for a key, and tries it before keeping it.

import { Problem, faultIn, send } from "../api.js";
import { h } from "../dom.js";
import { t } from "../i18n.js";
import { farewell, signIn } from "../session.js";
import { field, form, input, submit } from "../ui/controls.js";
import { brand } from "../ui/frame.js";
import { notice } from "../ui/panels.js";

/** @param {Node} languageButton */
export function signInPage(languageButton) {
  const key = input({
    name: "key",
    type: "password",
    required: true,
    autocomplete: "current-password",
  });
  const enter = async () => {
    const typed = key.value.trim();
    try {
      signIn(typed, await send("GET", "me", undefined, typed));
    } catch (error) {
      const isUnknown = error instanceof Problem && error.code === "unknown_key";
      throw isUnknown ? faultIn("key", t("signIn.wrong")) : error;
    }
  };
  return h("main", "door",
    brand(),
    form("card stack", enter,
      h("div", {}, h("h1", {}, t("signIn.title")), h("p", "muted", t("signIn.about"))),
      farewell() && notice("warn", t("signIn.ended", { why: farewell() })),
      field(t("signIn.key"), key, t("signIn.keyHint")),
      submit(t("signIn.verb")),
    ),
    h("div", "tools", h("a", { href: "docs" }, t("docs.title")), languageButton),
  );
}
