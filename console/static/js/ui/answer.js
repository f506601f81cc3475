// The answer to a form's question. It is in view only while the form still asks that question.

import { h, patch } from "../dom.js";
import { t } from "../i18n.js";
import { showRefusal } from "./controls.js";
import { empty } from "./panels.js";

export class Answer {
  #form;
  #prompt;
  #content = h("div", { class: "stack", hidden: true });
  /** The form's values when it last asked. Nothing if that failed. @type {string | undefined} */
  #asked;
  #turn = 0;

  /** @param {HTMLFormElement} form @param {string} prompt Stands in for a missing answer. */
  constructor(form, prompt) {
    this.#form = form;
    this.#prompt = h("section", "card", empty(prompt));
    this.element = h("div", "stack", this.#prompt, this.#content);
    onEdit(form, () => this.#follow());
  }

  /**
   * It does not wait, so the form stays free to ask again. An overtaken answer is dropped.
   * @param {() => Promise<import("../dom.js").Child>} load
   */
  show(load) {
    const turn = ++this.#turn;
    this.#asked = valuesOf(this.#form);
    patch(this.#content, h("section", "card", empty(t("app.loading"))));
    this.#follow();
    Promise.allSettled([load()]).then(([outcome]) => {
      if (turn !== this.#turn) return;
      if (outcome.status === "fulfilled") return patch(this.#content, outcome.value);
      // Marking a field takes the focus, which must not interrupt the next question.
      if (!this.#content.hidden) showRefusal(this.#form, outcome.reason);
      this.#asked = undefined;
      this.#follow();
    });
  }

  #follow() {
    const isCurrent = this.#asked === valuesOf(this.#form);
    this.#content.hidden = !isCurrent;
    this.#prompt.hidden = isCurrent;
  }
}

/** Equal for as long as the form asks the same. @param {HTMLFormElement} form */
export function valuesOf(form) {
  const typed = [...form.querySelectorAll("input")].map((one) => [one.value, one.checked]);
  return JSON.stringify([typed, [...form.querySelectorAll("select")].map((one) => one.value)]);
}

/** A button may fill it in too. @param {HTMLFormElement} form @param {() => void} act */
export function onEdit(form, act) {
  for (const type of ["input", "click", "keyup"]) form.addEventListener(type, act);
}
