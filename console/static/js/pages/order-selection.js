// The orders that are ticked in the list, and the buttons that act on those or on all that match.

import { h } from "../dom.js";
import { number } from "../format.js";
import { t } from "../i18n.js";
import { recall } from "../memory.js";
import { may } from "../session.js";
import { button, checkbox, input } from "../ui/controls.js";
import { amendMany, cancelMany, exportMany } from "./order-bulk.js";

export class Selection {
  #kept = recall("orders.selection", () => ({ search: "", ids: new Set() }));
  #redraw;

  /** @param {() => void} redraw */
  constructor(redraw) {
    this.#redraw = redraw;
  }

  /** It lasts across pages and visits, but not into another search. @param {object} search */
  belongTo(search) {
    const key = JSON.stringify(search);
    if (key !== this.#kept.search) this.#kept.ids.clear();
    this.#kept.search = key;
  }

  /** @param {Api.Order} order */
  box(order) {
    return this.#box([order], { "aria-label": t("bulk.select", { name: order.reference }) });
  }

  /**
   * @param {Api.Order[]} orders Those on this page. @param {Api.OrderSearch} search
   * @param {() => void} refresh
   */
  bar(orders, search, refresh) {
    const { ids } = this.#kept;
    const target = ids.size ? { ids: [...ids] } : search;
    const clear = () => {
      ids.clear();
      this.#redraw();
    };
    const finish = () => {
      clear();
      refresh();
    };
    const which = ids.size ? "Selected" : "All";
    const mayEdit = may("edit_orders");
    return h("div", "selection",
      checkbox(t("bulk.selectPage"), this.#box(orders, {})),
      h("div", "selected",
        ids.size > 0 && [
          h("strong", {}, t("bulk.selected", { n: number(ids.size) })),
          button(t("bulk.unselect"), clear),
        ],
      ),
      h("div", "actions",
        button(t(`bulk.export${which}`), () => exportMany(target)),
        mayEdit && button(t(`bulk.amend${which}`), () => amendMany(target, finish)),
        mayEdit && button(t(`bulk.cancel${which}`), () => cancelMany(target, finish), "danger"),
      ),
    );
  }

  /** @param {Api.Order[]} orders @param {import("../dom.js").Attributes} attributes */
  #box(orders, attributes) {
    const { ids } = this.#kept;
    const checked = orders.length > 0 && orders.every(({ id }) => ids.has(id));
    const onclick = () => {
      for (const { id } of orders) ids[checked ? "delete" : "add"](id);
      this.#redraw();
    };
    return input({ type: "checkbox", checked, onclick, ...attributes });
  }
}
