// A modal form, which closes once its action has succeeded.

import { h } from "../dom.js";
import { t } from "../i18n.js";
import { button, form, submit } from "./controls.js";

/**
 * @typedef {object} Prompt
 * @property {string} title
 * @property {string} verb
 * @property {() => unknown} [act] Without it, there is nothing to back out of.
 * @property {boolean} [danger]
 * @property {boolean} [wide]
 */

/** @param {Prompt} prompt @param {...import("../dom.js").Child} content */
export function dialog({ title, verb, act, danger, wide }, ...content) {
  const element = h("dialog", { class: wide && "wide", "aria-label": title });
  const finish = async () => {
    await act?.();
    element.close();
  };
  const footer = h("footer", "actions",
    act && button(t("app.back"), () => element.close()),
    submit(verb, danger ? "danger" : "primary"),
  );
  element.append(form("stack", finish, h("h2", {}, title), ...content, footer));
  element.onclose = () => element.remove();
  document.body.append(element);
  element.showModal();
}
