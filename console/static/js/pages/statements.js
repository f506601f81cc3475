// What was sold and refunded in some Beijing days, on the page and as a file.

import { keepInAddress } from "../address.js";
import { getFile, sendSlow } from "../api.js";
import { h } from "../dom.js";
import { saveFile } from "../download.js";
import { dayRange } from "../format.js";
import { t, word } from "../i18n.js";
import { isDistributor, me } from "../session.js";
import { Answer } from "../ui/answer.js";
import { button, field } from "../ui/controls.js";
import { daysForm } from "../ui/days-form.js";
import { distributorFilter, nameFilter } from "../ui/name-filter.js";
import { heading, notice } from "../ui/panels.js";
import { linesCard } from "./statement-lines.js";
import { moneyFigures, orderFigures, subtotalCards } from "./statement-totals.js";

/** @typedef {{ from: string, to: string, distributor: string, supplier: string }} Filter */

/** A file has them all. */
const LINES_SHOWN = 100;

/** @param {import("../main.js").Visit} visit */
export function statementsPage({ scope, query }) {
  const distributor = isDistributor() ? null : distributorFilter(scope, query.get("distributor"));
  const supplier = nameFilter(query.get("supplier"));
  supplier.offer(me().suppliers);

  /** @param {Filter} filter */
  const load = async (filter) => {
    /** @type {Api.Statement} */
    const statement = await sendSlow("GET", routeOf(filter, { max_lines: `${LINES_SHOWN}` }));
    // A supplier that has left the settings still has its sales.
    supplier.offer([...me().suppliers, ...statement.by_supplier.map((one) => one.name)]);
    return details(statement, filter);
  };
  /** @param {import("../ui/days-form.js").Days} days */
  const show = async (days) => {
    const names = { distributor: distributor?.value ?? "", supplier: supplier.element.value };
    keepInAddress({ ...days, ...names });
    answer.show(() => load({ ...days, ...names }));
  };
  const form = daysForm(query, show,
    ...(distributor ? [field(t("order.distributor"), distributor)] : []),
    field(t("suppliers.supplier"), supplier.element),
  );
  const answer = new Answer(form, t("statements.prompt"));
  return [
    heading(word("page", "statements"), t("statements.about")),
    h("section", "card", form),
    answer.element,
  ];
}

/** @param {Filter} filter @param {Record<string, string>} form */
const routeOf = (filter, form) => `statements?${new URLSearchParams({ ...filter, ...form })}`;

/** @param {Api.Statement} statement @param {Filter} filter */
function details(statement, filter) {
  const subject = [
    dayRange(statement),
    isDistributor() ? me().name : filter.distributor || t("statements.allDistributors"),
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

/** @param {Filter} filter @param {"csv" | "json"} format */
async function download(filter, format) {
  const { from, to, distributor, supplier } = filter;
  const name = ["statement", from, to, distributor, supplier].filter(Boolean).join("-");
  saveFile(`${name}.${format}`, await getFile(routeOf(filter, { format })));
}
