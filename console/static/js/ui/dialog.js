// A modal form, which closes once its action has succeeded.

import { h } from "../dom.js";
import { t } from "../i18n.js";
import { rest } from "../presses.js";
import { button, field, form, input, submit, toast } from "./controls.js";

/**
 * @typedef {object} Prompt
 * @property {string} title
 * @property {string} verb
 * @property {() => unknown} [act] Without it, there is nothing to back out of.
 * @property {boolean} [harmless] The action costs nothing and can be undone, so Enter in a field
 *   may start it. Any other needs a press of its own button.
 * @property {boolean} [staysOpen] The action is only a step, and the caller closes the dialog.
 * @property {boolean} [irreplaceable] It shows something only once, so Escape leaves it open.
 * @property {boolean} [danger]
 * @property {boolean} [wide]
 */

/** @param {Prompt} prompt @param {...import("../dom.js").Child} content */
export function dialog(prompt, ...content) {
  const { title, verb, act, harmless, staysOpen, irreplaceable, danger, wide } = prompt;
  const element = h("dialog", { class: wide && "wide", "aria-label": title });
  const finish = async () => {
    await act?.();
    if (!staysOpen) element.close();
  };
  const heading = h("h2", { tabindex: -1 }, title);
  const proceed = submit(verb, danger ? "danger" : "primary");
  const footer = h("footer", "actions",
    // Enter in a field presses a form's first submit button, and does nothing if that is disabled.
    !harmless && h("button", { disabled: true, hidden: true }),
    act && button(t("app.back"), () => element.close()),
    proceed,
  );
  element.append(form("stack", finish, heading, ...content, footer));
  element.onclose = () => element.remove();
  element.toggleAttribute("data-irreplaceable", !!irreplaceable);
  if (irreplaceable) resistEscape(element, t("app.closeWith", { verb }));
  else element.addEventListener("input", () => resistEscape(element, t("app.typed")));
  document.body.append(element);
  // Never a button, which the key that opened the dialog could go on to press.
  (element.querySelector("input, select") ?? heading).setAttribute("autofocus", "");
  element.showModal();
  if (!harmless) rest(proceed);
  return element;
}

/**
 * For ending an alert, which the audit trail records with a reason.
 * @param {{ title: string, verb: string, act: (reason: string) => unknown }} prompt
 * @param {...import("../dom.js").Child} content
 */
export function askReason({ title, verb, act }, ...content) {
  const reason = input({ name: "reason", required: true, maxlength: 1000 });
  dialog({ title, verb, act: () => act(reason.value), danger: true },
    ...content,
    field(t("app.reason"), reason, t("app.reasonHint")),
  );
}

/** @param {HTMLDialogElement} element @param {string} hint How to leave it instead. */
function resistEscape(element, hint) {
  // A browser lets a page refuse `cancel` only once in a row, so the key itself is refused too.
  element.setAttribute("closedby", "none");
  element.oncancel = (event) => event.preventDefault();
  element.onkeydown = (event) => {
    if (event.key !== "Escape" || event.defaultPrevented || event.isComposing) return;
    event.preventDefault();
    toast("info", hint);
  };
}
