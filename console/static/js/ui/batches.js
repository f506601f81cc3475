// Sends many things to a node a batch at a time, and shows how far it has come.

import { h, patch } from "../dom.js";
import { number } from "../format.js";
import { t } from "../i18n.js";
import { mayBeDone } from "../problems.js";
import { dialog } from "./dialog.js";

/** A node answers this many well within its own time limits. */
const BATCH_SIZE = 200;

/** @template Item @typedef {(batch: Item[]) => Promise<Api.BatchResult[]>} Post */

/** Leaving the page takes a dialog away without closing it. @param {HTMLDialogElement} element */
export const isShown = (element) => element.open && element.isConnected;

/** @template Item */
export class Batches {
  /** One for each of the first items. @type {Api.BatchResult[]} */
  results = [];
  /** How many of the next items were sent, and got no answer. */
  inDoubt = 0;
  meter = h("div", { class: "stack tight", role: "status" });

  /** @param {Item[]} items */
  constructor(items) {
    this.items = items;
  }

  get hasBegun() {
    return this.results.length + this.inDoubt > 0;
  }

  /**
   * After a failure it can be called again, and starts with the batch that failed.
   * @param {Post<Item>} post @param {HTMLDialogElement} owner Closing it stops the rest.
   */
  async send(post, owner) {
    while (isShown(owner) && this.results.length < this.items.length) {
      const done = this.results.length;
      const batch = this.items.slice(done, done + BATCH_SIZE);
      this.#showProgress();
      try {
        this.results.push(...(await post(batch)));
        this.inDoubt = 0;
      } catch (error) {
        if (mayBeDone(error)) this.inDoubt = batch.length;
        patch(this.meter);
        if (this.hasBegun) this.#showProgress(t("batches.resume"));
        throw error;
      }
    }
  }

  /** @param {string} [advice] */
  #showProgress(advice) {
    const [value, max] = [this.results.length, this.items.length];
    const text = t("batches.progress", { n: number(value), all: number(max) });
    patch(this.meter, h("progress", { value, max, "aria-label": text }), h("p", {}, text, advice));
  }
}

/**
 * A dialog whose button sends the batches. However it closes, what was sent is reported.
 * @template Item
 * @param {Omit<import("./dialog.js").Prompt, "act">} prompt
 * @param {{ batches: Batches<Item>, post: Post<Item>, report: () => void }} work
 * @param {...import("../dom.js").Child} content
 */
export function batchDialog(prompt, { batches, post, report }, ...content) {
  const fields = h("fieldset", "stack", ...content);
  let sending = Promise.resolve();
  const act = () => {
    // Every batch must say the same.
    fields.disabled = true;
    sending = batches.send(post, element).finally(() => {
      fields.disabled = batches.hasBegun;
      if (!element.isConnected) element.close();
    });
    batches.meter.scrollIntoView({ block: "nearest" });
    return sending;
  };
  const element = dialog({ ...prompt, act }, fields, batches.meter);
  element.addEventListener("close", async () => {
    await Promise.allSettled([sending]);
    if (batches.hasBegun) report();
  });
}
