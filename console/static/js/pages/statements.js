// What was sold and refunded in some Beijing days, on the page and as a file.

import { getFile, sendSlow } from "../api.js";
import { h, patch } from "../dom.js";
import { dayRange } from "../format.js";
import { t, word } from "../i18n.js";
import { button, field } from "../ui/controls.js";
import { daysForm } from "../ui/days-form.js";
import { distributorFilter, nameFilter } from "../ui/name-filter.js";
import { empty, heading, notice } from "../ui/panels.js";
import { linesCard } from "./statement-lines.js";
import { moneyFigures, orderFigures, subtotalCards } from "./statement-totals.js";

/** @typedef {{ from: string, to: string, distributor: string, supplier: string }} Filter */

/** A file has them all. */
const LINES_SHOWN = 100;
/** Long enough for a browser to have begun saving a file. */
const FILE_KEPT_MS = 60_000;

/** @param {import("../main.js").Visit} visit */
export function statementsPage({ scope, pulse, query }) {
  const distributor = distributorFilter(scope, query.get("distributor"));
  const supplier = nameFilter(query.get("supplier"));
  /** A supplier that has left the settings still has its sales. @type {string[]} */
  let sellers = [];
  pulse.follow(scope, ({ overview }) =>
    supplier.offer([...overview.suppliers.map((one) => one.name), ...sellers]),
  );

  const results = h("div", "stack");
  /** @param {import("../ui/days-form.js").Days} days */
  const show = async (days) => {
    const filter = { ...days, distributor: distributor.value, supplier: supplier.element.value };
    history.replaceState(null, "", `#/statements?${new URLSearchParams(filter)}`);
    patch(results, empty(t("app.loading")));
    try {
      /** @type {Api.Statement} */
      const statement = await sendSlow("GET", routeOf(filter, { max_lines: `${LINES_SHOWN}` }));
      sellers = [...sellers, ...statement.by_supplier.map((one) => one.name)];
      patch(results, details(statement, filter));
    } catch (error) {
      patch(results);
      throw error;
    }
  };
  return [
    heading(word("page", "statements"), t("statements.about")),
    h("section", "card",
      daysForm(query, show,
        field(t("order.distributor"), distributor),
        field(t("suppliers.supplier"), supplier.element),
      ),
    ),
    results,
  ];
}

/** @param {Filter} filter @param {Record<string, string>} form */
const routeOf = (filter, form) => `statements?${new URLSearchParams({ ...filter, ...form })}`;

/** @param {Api.Statement} statement @param {Filter} filter */
function details(statement, filter) {
  const subject = [
    dayRange(statement),
    filter.distributor || t("statements.allDistributors"),
    filter.supplier || t("statements.allSuppliers"),
  ];
  return [
    h("header", "heading",
      h("h2", {}, subject.join(" · ")),
      h("div", "actions",
        button(t("statements.csv"), () => download(filter, "csv")),
        button(t("statements.json"), () => download(filter, "json")),
      ),
    ),
    !statement.complete && notice("warn", t("statements.incomplete")),
    moneyFigures(statement.totals),
    statement.orders ? orderFigures(statement.orders) : h("p", "muted", t("statements.noOrders")),
    ...subtotalCards(statement),
    linesCard(statement),
  ];
}

/** A plain link could not carry the key. @param {Filter} filter @param {"csv" | "json"} format */
async function download(filter, format) {
  const href = URL.createObjectURL(new Blob([await getFile(routeOf(filter, { format }))]));
  const { from, to, distributor, supplier } = filter;
  const name = ["statement", from, to, distributor, supplier].filter(Boolean).join("-");
  h("a", { href, download: `${name}.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), FILE_KEPT_MS);
}
