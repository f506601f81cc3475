// Shows why a form was refused, and marks the control at fault.

import { Problem, messageOf } from "../api.js";
import { h, patch } from "../dom.js";
import { notice } from "./panels.js";

/** How to take each form's mark off again. @type {WeakMap<Element, () => void>} */
const unmarks = new WeakMap();

let slots = 0;

export function refusalSlot() {
  return h("div", { class: "refusal", role: "alert", id: `refusal-${++slots}` });
}

/** @param {Element} within A form, or the dialog around one. @param {unknown} error */
export function showRefusal(within, error) {
  const slot = within.querySelector(".refusal");
  if (!slot) return;
  clearRefusal(within);
  patch(slot, notice("bad", messageOf(error)));
  slot.scrollIntoView({ block: "center" });
  const control = error instanceof Problem && error.field && controlFor(within, error.field);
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
  const box = control.closest(".field, fieldset");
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
