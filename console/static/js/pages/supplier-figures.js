// What each supplier can do, and how it did in some Beijing days.

import { sendSlow } from "../api.js";
import { h, patch } from "../dom.js";
import { dayRange, duration, list, number, percent } from "../format.js";
import { t, word } from "../i18n.js";
import { daysForm } from "../ui/days-form.js";
import { card, table } from "../ui/panels.js";
import { moneyColumns } from "./statement-totals.js";

const ABILITIES = /** @type {const} */ (["waitlist", "refunds", "listing"]);

/** @param {URLSearchParams} query */
export function supplierFigures(query) {
  const results = h("div", "stack tight");
  /** @param {import("../ui/days-form.js").Days} days */
  const show = async (days) => {
    const { suppliers } = await sendSlow("GET", `admin/suppliers?${new URLSearchParams(days)}`);
    patch(results, h("h3", {}, dayRange(days)), figureTable(suppliers, days));
  };
  return card({ title: t("suppliers.figures"), about: t("suppliers.figuresAbout") },
    daysForm(query, show),
    results,
  );
}

/** @param {Api.SupplierFigures[]} suppliers @param {import("../ui/days-form.js").Days} days */
function figureTable(suppliers, days) {
  /** @param {string} supplier */
  const statement = (supplier) => `#/statements?${new URLSearchParams({ ...days, supplier })}`;
  /** @param {Api.SupplierFigures} supplier */
  const abilities = (supplier) =>
    list(ABILITIES.filter((one) => supplier[one]).map((one) => word("ability", one)));
  return table(suppliers, t("suppliers.none"), [
    [t("suppliers.supplier"), ({ name }) =>
      h("strong", {}, h("a", { href: statement(name) }, name))],
    [t("suppliers.abilities"), (one) => abilities(one) || t("suppliers.onlyHolds")],
    [t("suppliers.winRate"), ({ win_rate, granted, answers }) => [
      h("p", {}, percent(win_rate)),
      answers > 0 && h("p", "muted", `${number(granted)} / ${number(answers)}`),
    ], "numeric"],
    [t("suppliers.latency"), ({ mean_answer_ms: ms }) =>
      ms == null ? "–" : duration(ms), "numeric"],
    ...moneyColumns(),
  ]);
}
