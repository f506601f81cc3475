// The fields that amend many orders. Each replaces its term in all of them, so none is the default.

import { h } from "../dom.js";
import { t } from "../i18n.js";
import { checkbox, chips, input } from "../ui/controls.js";
import { refuseEmpty, termFields } from "./order-fields.js";

/** @type {[name: keyof Api.Terms | "same_city", label: import("../i18n.js").Key][]} */
const TERMS = [
  ["dates", "order.dates"],
  ["classes", "order.classes"],
  ["trains", "order.trains"],
  ["exclude_trains", "order.excluded"],
  ["train_types", "order.trainTypes"],
  ["depart", "order.departWindow"],
  ["max_fare_fen", "order.maxFare"],
  ["arrive_by", "order.arriveBy"],
  ["deadline", "order.deadline"],
  ["same_city", "bulk.sameCity"],
];

export function bulkAmendmentFields() {
  const terms = termFields({ dates: [], classes: [] });
  const sameCity = input({ type: "checkbox", name: "same_city", checked: true });
  /** @type {Record<string, HTMLElement[]>} */
  const all = { ...terms.byName, same_city: [checkbox(t("order.sameCity"), sameCity)] };
  const which = chips(t("bulk.which"), TERMS.map(([name, label]) => [name, t(label)]), [], {
    ranked: false,
  });
  const chosen = () => TERMS.map(([name]) => name).filter((name) => which.chosen().includes(name));
  const shown = h("div", "fields");
  which.element.oninput = () => shown.replaceChildren(...chosen().flatMap((name) => all[name]));
  return {
    element: h("div", "stack", which.element, shown),
    /** @returns {Api.Amendment} */
    read() {
      if (!chosen().length) throw new Error(t("bulk.needTerm"));
      const typed = { ...terms.values(), same_city: sameCity.checked };
      const amendment = Object.fromEntries(chosen().map((name) => [name, typed[name]]));
      refuseEmpty(amendment);
      return amendment;
    },
  };
}
