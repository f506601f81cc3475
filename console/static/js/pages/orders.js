// The orders that match a search, newest first.

import { h, patch } from "../dom.js";
import { t, word } from "../i18n.js";
import { recall } from "../memory.js";
import { findPage } from "../order-search.js";
import { hasStatus } from "../problems.js";
import { isDistributor, may } from "../session.js";
import { onEdit, valuesOf } from "../ui/answer.js";
import { button, showRefusal } from "../ui/controls.js";
import { Pager } from "../ui/pager.js";
import { empty, heading, notice } from "../ui/panels.js";
import { importOrders } from "./order-import.js";
import { placeOrder } from "./order-place.js";
import { isForgotten, searchForm } from "./order-search-form.js";
import { Selection } from "./order-selection.js";
import { orderTable } from "./order-table.js";

/** @typedef {Awaited<ReturnType<typeof findPage>>} Page */

const REFRESH_MS = 2000;

/** Where the list was last read, with its search and its page. */
export const lastList = () => recall("orders.list", () => ({ address: "#/orders" }));

/** @param {import("../main.js").Visit} visit */
export function ordersPage(visit) {
  const [pager, selection] = [new Pager(), new Selection(draw)];
  const [news, results] = [h("div", "stack"), h("div", "stack tight orders")];
  const form = searchForm(visit, () => {
    patch(news);
    restart();
    ask();
    refresh();
  });
  /** Nothing once it is refused. @type {Api.OrderSearch | undefined} */
  let search;
  /** @type {Page | undefined} */
  let page;
  /** The form's values when it was last sent. */
  let asked = "";

  function restart() {
    pager.rewind();
    form.remember();
  }

  function ask() {
    [asked, page] = [valuesOf(form.element), undefined];
    try {
      search = form.read();
      selection.belongTo(search);
    } catch (error) {
      refuse(error);
    }
    draw();
  }

  /** @param {unknown} error */
  function refuse(error) {
    [search, page] = [undefined, undefined];
    showRefusal(form.element, error);
  }

  /** @returns {Promise<{ found?: Page, refusal?: unknown }>} */
  async function load() {
    lastList().address = location.hash || "#/orders";
    try {
      return { found: search && (await findPage(search, pager.query)) };
    } catch (error) {
      if (hasStatus(error, 400, 404, 422)) return { refusal: error };
      throw error;
    }
  }

  function draw() {
    if (!page) return patch(results, search && empty(t("app.loading")));
    const { orders, next_cursor: next, complete } = page;
    const isAsked = asked === valuesOf(form.element);
    patch(results,
      h("div", "stack", !complete && notice("warn", t("search.incomplete"))),
      h("div", "list-head",
        !isAsked && notice("info", t("search.edited")),
        isAsked && orders.length > 0 && selection.bar(orders, page.search, refresh),
      ),
      orderTable(orders, t(next ? "search.noneYet" : "orders.none"), (one) => selection.box(one)),
      pager.buttons(next, refresh),
    );
  }

  if (isForgotten(visit.query)) {
    patch(news, notice("info", t("search.forgotten")));
    restart();
  }
  ask();
  const refresh = visit.scope.every(REFRESH_MS, load, ({ found, refusal }) => {
    page = found;
    if (refusal) refuse(refusal);
    draw();
  });
  onEdit(form.element, draw);

  return [
    heading(word("page", "orders"), t(isDistributor() ? "orders.aboutOwn" : "orders.about"),
      may("edit_orders") && [
        button(t("import.title"), () => importOrders(refresh)),
        button(t("orders.place"), placeOrder, "primary"),
      ],
    ),
    h("section", "card", form.element, news, results),
  ];
}
