// The life of one view: what it refreshes, and whether that is working.

import { messageOf } from "./api.js";
import { h, patch } from "./dom.js";
import { notice } from "./ui/panels.js";

/** Says why refreshes are failing, so that old figures are not taken for live ones. */
export const trouble = h("div", { class: "stack tight trouble", role: "alert" });

/** Of every view, so that a cause that they share is told once. @type {Map<unknown, string>} */
const failures = new Map();

export class Scope {
  #ending = new AbortController();

  signal = this.#ending.signal;

  end() {
    this.#ending.abort();
  }

  /**
   * Loads and shows now, then `ms` after each answer. An overtaken answer is dropped.
   * @template T
   * @param {number} ms @param {() => Promise<T>} load @param {(answer: T) => void} show
   * @returns {() => Promise<void>} Refreshes at once.
   */
  every(ms, load, show) {
    let timer = 0;
    let latest = 0;
    const refresh = async () => {
      clearTimeout(timer);
      if (this.signal.aborted) return;
      const turn = ++latest;
      const [outcome] = await Promise.allSettled([load()]);
      if (this.signal.aborted || turn !== latest) return;
      timer = setTimeout(refresh, ms);
      if (outcome.status === "fulfilled") {
        report(load, undefined);
        show(outcome.value);
      } else {
        report(load, messageOf(outcome.reason));
      }
    };
    this.signal.addEventListener("abort", () => report(load, undefined));
    refresh();
    return refresh;
  }
}

/** @param {unknown} load @param {string | undefined} failure Nothing once it is over. */
function report(load, failure) {
  if (failure === undefined) failures.delete(load);
  else failures.set(load, failure);
  patch(trouble, [...new Set(failures.values())].map((why) => notice("bad", why)));
}
