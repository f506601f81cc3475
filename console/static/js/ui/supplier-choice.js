// Limits an order or a distributor to some suppliers.

import { h } from "../dom.js";
import { t } from "../i18n.js";
import { chips } from "./controls.js";

/** @param {string[]} known @param {string[]} initial May name one that has left the settings. */
export function supplierChoice(known, initial) {
  const names = [...new Set([...known, ...initial])];
  const toggles = chips(t("buying.suppliers"), names.map((name) => [name, name]), initial, {
    ranked: false,
    name: "suppliers",
  });
  toggles.element.append(h("small", "muted", t("buying.suppliersHint")));
  toggles.element.hidden = !names.length;
  return {
    element: toggles.element,
    /** Null if any will do. The order in which they were chosen means nothing. */
    value() {
      const chosen = names.filter((name) => toggles.chosen().includes(name));
      return chosen.length ? chosen : null;
    },
  };
}
