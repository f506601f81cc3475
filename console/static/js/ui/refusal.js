// Shows why a form was refused, and marks the control at fault.

import { Problem, messageOf } from "../api.js";
import { h, patch } from "../dom.js";
import { t } from "../i18n.js";
import { notice } from "./panels.js";

/** How to take each form's mark off again. @type {WeakMap<Element, () => void>} */
const unmarks = new WeakMap();

let slots = 0;

export function refusalSlot() {
  return h("div", { class: "refusal", role: "alert", id: `refusal-${++slots}` });
}

/** @param {Element} within A form, or the dialog around one. @param {unknown} error */
export function showRefusal(within, error) {
  const path = error instanceof Problem ? error.field : undefined;
  refuse(within, messageOf(error), controlFor(within, path ?? ""));
}

/**
 * In place of the browser's bubble, which speaks the browser's language and not the console's.
 * @param {HTMLFormElement} form @param {Event} event Each control at fault fires one.
 */
export function showInvalid(form, event) {
  event.preventDefault();
  const control = /** @type {HTMLInputElement} */ (event.target);
  if (control !== form.querySelector("input:invalid, select:invalid, textarea:invalid")) return;
  const field = control.labels?.[0]?.textContent ?? control.ariaLabel;
  const cause = faultOf(control);
  refuse(form, field ? t("app.inField", { field, cause }) : cause, control);
}

/** @param {HTMLInputElement} control */
function faultOf({ validity, validationMessage, type, min, max }) {
  if (validity.customError) return validationMessage;
  if (validity.valueMissing) return t(type === "checkbox" ? "fault.unticked" : "fault.missing");
  if (validity.rangeUnderflow) return t(isNaN(+min) ? "fault.early" : "fault.low", { min });
  if (validity.rangeOverflow) return t(isNaN(+max) ? "fault.late" : "fault.high", { max });
  return t(validity.stepMismatch ? "fault.step" : "fault.form");
}

/** @param {Element} within @param {string} text @param {HTMLElement | undefined} control */
function refuse(within, text, control) {
  const slot = within.querySelector(".refusal");
  if (!slot) return;
  clearRefusal(within);
  patch(slot, notice("bad", text));
  slot.scrollIntoView({ block: "center" });
  if (control) unmarks.set(slot, mark(control, slot));
}

/** @param {Element} within */
export function clearRefusal(within) {
  const slot = within.querySelector(".refusal");
  if (!slot) return;
  patch(slot);
  unmarks.get(slot)?.();
}

/**
 * The one whose name is the longest start of the path, so that `dates[0]` finds `dates`.
 * @param {Element} within @param {string} path
 */
function controlFor(within, path) {
  for (let name = path; name; name = name.replace(/(^|[.[])[^.[]*$/, "")) {
    const control = within.querySelector(`[name="${CSS.escape(name)}"]`);
    if (control instanceof HTMLElement) return control;
  }
  return undefined;
}

/**
 * The mark lasts until the control is changed.
 * @param {HTMLElement} control An input, or a fieldset. @param {Element} slot
 */
function mark(control, slot) {
  const hint = control.getAttribute("aria-describedby");
  control.setAttribute("aria-invalid", "true");
  control.setAttribute("aria-describedby", [slot.id, hint].filter(Boolean).join(" "));
  // In a long form, the slot is out of sight once the control has the focus.
  const dialog = control.closest("dialog");
  const isLong = dialog && (dialog.matches(".wide") || dialog.scrollHeight > dialog.clientHeight);
  const box = isLong ? control.closest(".field, fieldset") : null;
  box?.setAttribute("data-fault", slot.textContent ?? "");
  control.closest("details")?.setAttribute("open", "");
  const inner = control.querySelector("input, select, button");
  (inner instanceof HTMLElement ? inner : control).focus();

  const unmark = () => {
    control.removeEventListener("input", unmark);
    control.removeAttribute("aria-invalid");
    box?.removeAttribute("data-fault");
    if (hint) control.setAttribute("aria-describedby", hint);
    else control.removeAttribute("aria-describedby");
  };
  control.addEventListener("input", unmark);
  return unmark;
}
