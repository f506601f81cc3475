// The life of one view: what it refreshes, and whether that is working.

import { messageOf } from "./api.js";
import { h, patch } from "./dom.js";
import { notice } from "./ui/panels.js";

export class Scope {
  #ending = new AbortController();
  /** @type {Map<unknown, string>} */
  #failures = new Map();

  signal = this.#ending.signal;
  /** Says why a refresh is failing, so that old figures are not taken for live ones. */
  trouble = h("div", { class: "stack", role: "alert" });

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
        this.#failures.delete(load);
        show(outcome.value);
      } else {
        this.#failures.set(load, messageOf(outcome.reason));
      }
      patch(this.trouble, [...new Set(this.#failures.values())].map((why) => notice("bad", why)));
    };
    refresh();
    return refresh;
  }
}
