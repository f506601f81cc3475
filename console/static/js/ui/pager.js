// Walks a newest-first listing by its cursors.

import { h } from "../dom.js";
import { t } from "../i18n.js";
import { button } from "./controls.js";

const PAGE_SIZE = "25";

export class Pager {
  /** The cursors that led to this page. @type {string[]} */
  #trail = [];

  get query() {
    return { limit: PAGE_SIZE, cursor: this.#trail.at(-1) ?? "" };
  }

  rewind() {
    this.#trail = [];
  }

  /** @param {string | null} next @param {() => Promise<void>} refresh */
  buttons(next, refresh) {
    const trail = this.#trail;
    /** @param {string[]} to */
    const go = (to) => () => {
      this.#trail = to;
      return refresh();
    };
    return h("footer", "actions",
      trail.length > 0 && button(t("app.newer"), go(trail.slice(0, -1))),
      next && button(t("app.older"), go([...trail, next])),
    );
  }
}
