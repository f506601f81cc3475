// Walks a newest-first listing by its cursors, and keeps its page in the address.

import { addressQuery, keepInAddress } from "../address.js";
import { h } from "../dom.js";
import { t } from "../i18n.js";
import { button } from "./controls.js";

const PAGE_SIZE = "25";

export class Pager {
  /** The cursors that led to this page. */
  #trail = addressQuery().get("pages")?.split(" ") ?? [];

  get query() {
    return { limit: PAGE_SIZE, cursor: this.#trail.at(-1) ?? "" };
  }

  rewind() {
    this.#turnTo([]);
  }

  /** @param {string | null} next @param {() => Promise<void>} refresh */
  buttons(next, refresh) {
    const trail = this.#trail;
    /**
     * One that leads nowhere is hidden, so that the other does not take over its focus.
     * @param {string} label @param {string[] | null} to
     */
    const turner = (label, to) => {
      const element = button(label, () => {
        this.#turnTo(to ?? trail);
        return refresh();
      });
      element.hidden = !to;
      return element;
    };
    return (trail.length > 0 || !!next) && h("footer", "actions",
      turner(t("app.newer"), trail.length ? trail.slice(0, -1) : null),
      turner(t("app.older"), next ? [...trail, next] : null),
    );
  }

  /** @param {string[]} trail */
  #turnTo(trail) {
    this.#trail = trail;
    keepInAddress({ pages: trail.join(" ") });
  }
}
