// Buttons, fields and forms. A refusal is shown where the operator acted.

import { messageOf } from "../api.js";
import { h, patch } from "../dom.js";
import { t } from "../i18n.js";
import { rest, turnOff } from "../presses.js";
import { notice } from "./panels.js";
import { clearRefusal, refusalSlot, showInvalid, showRefusal } from "./refusal.js";

export { showRefusal };

/** @typedef {import("../dom.js").Child} Child */
/** @typedef {import("../dom.js").Attributes} Attributes */

const TOAST_MS = 5000;

/** @param {"good" | "info" | "warn" | "bad"} tone @param {string} text */
export function toast(tone, text) {
  document.querySelector(".toast")?.remove();
  const element = h("div", { class: "toast", role: "status" }, notice(tone, text));
  const topmost = [...document.querySelectorAll("dialog[open]")].at(-1);
  (topmost ?? document.body).append(element);
  setTimeout(() => element.remove(), TOAST_MS);
}

/**
 * @param {string} label
 * @param {() => unknown} act The button is off until this settles.
 * @param {"" | "primary" | "danger"} [look]
 */
export function button(label, act, look = "") {
  /** @param {{ currentTarget: HTMLButtonElement }} event */
  const onclick = async ({ currentTarget: pressed }) => {
    const turnOn = turnOff(pressed);
    pressed.ariaBusy = "true";
    try {
      await act();
    } catch (error) {
      toast("bad", messageOf(error));
    }
    pressed.ariaBusy = null;
    turnOn();
  };
  return h("button", { type: "button", class: `button ${look}`, onclick }, label);
}

/**
 * A button that acts with no dialog, in a place where a refresh can give it another meaning.
 * @param {string} label
 * @param {string} subject Tells what it acts on from what its neighbours do.
 * @param {() => unknown} act @param {"" | "danger"} [look]
 */
export function directButton(label, subject, act, look) {
  const element = button(label, act, look);
  element.dataset.intent = `${label} ${subject}`;
  return element;
}

/** Browsers offer the clipboard only over https and on loopback. @param {string} text */
export function copyButton(text) {
  const copy = () => navigator.clipboard.writeText(text).then(() => toast("good", t("app.copied")));
  return isSecureContext && button(t("app.copy"), copy);
}

/** @param {string} label @param {"primary" | "danger"} [look] */
export const submit = (label, look = "primary") => h("button", `button ${look}`, label);

/** @param {string} look @param {() => unknown} act @param {...Child} content */
export function form(look, act, ...content) {
  const element = h("form", look, ...content, refusalSlot());
  element.addEventListener("invalid", (event) => showInvalid(element, event), { capture: true });
  element.onsubmit = async (event) => {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    clearRefusal(element);
    try {
      await act();
    } catch (error) {
      showRefusal(element, error);
      // So that the refusal is read before the form is sent again.
      if (event.submitter) rest(event.submitter);
    }
    element.ariaBusy = null;
  };
  return element;
}

/**
 * Fields that are out of sight until they are asked for, or until one of them is at fault.
 * @param {string} label @param {...Child} content
 */
export function folded(label, ...content) {
  const element = h("details", {}, h("summary", {}, label), ...content);
  element.addEventListener("invalid", () => (element.open = true), { capture: true });
  return element;
}

let fields = 0;

/** @param {string} label @param {HTMLElement} control @param {string} [hint] */
export function field(label, control, hint) {
  const id = `field-${++fields}`;
  const labelled = control.querySelector("input") ?? control;
  labelled.id = id;
  if (hint) labelled.setAttribute("aria-describedby", `${id}-hint`);
  return h("div", "field",
    h("label", { for: id }, label),
    control,
    hint && h("small", { class: "muted", id: `${id}-hint` }, hint),
  );
}

/** @param {Attributes} [attributes] */
export function input(attributes) {
  return h("input", { autocomplete: "off", spellcheck: "false", ...attributes });
}

/** @param {string} label @param {HTMLInputElement} box */
export const checkbox = (label, box) => h("label", "checkbox", box, label);

/**
 * @param {[value: string, label: string][]} options @param {string | null} [chosen]
 * @param {Attributes} [attributes]
 */
export function select(options, chosen, attributes = {}) {
  return h("select", attributes,
    options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );
}

/**
 * Toggles that remember the order in which they were chosen.
 * @param {string} legend @param {[value: string, label: string][]} options
 * @param {string[]} initial
 * @param {{ ranked: boolean, name?: string }} look Whether to show that order, and the API's field.
 */
export function chips(legend, options, initial, { ranked, name }) {
  let chosen = initial;
  const row = h("div", "chips");
  /** @param {[string, string]} option */
  const chip = ([value, label]) => {
    const rank = chosen.indexOf(value) + 1;
    const onclick = () => {
      chosen = rank ? chosen.filter((other) => other !== value) : [...chosen, value];
      patch(row, options.map(chip));
      row.dispatchEvent(new Event("input", { bubbles: true }));
    };
    const state = {
      "aria-pressed": String(rank > 0),
      "data-rank": ranked && rank > 0 && rank,
      "data-intent": rank ? "drop" : "choose",
    };
    return h("button", { type: "button", onclick, ...state }, label);
  };
  patch(row, options.map(chip));
  const element = h("fieldset", { class: "wide", name }, h("legend", {}, legend), row);
  return { element, chosen: () => chosen };
}

/** @param {string} typed A list, with whichever commas the keyboard gives. */
export const items = (typed) => typed.split(/\s*[,，、;；]\s*|\s+/).filter(Boolean);

/** @param {HTMLInputElement} control @param {number} [scale] Such as 100 for yuan to fen. */
export function integer(control, scale = 1) {
  return control.value === "" ? null : Math.round(control.valueAsNumber * scale);
}
