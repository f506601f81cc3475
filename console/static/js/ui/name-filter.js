// A filter by one name, whose choices can arrive after it is shown.

import { h, patch } from "../dom.js";
import { t } from "../i18n.js";
import { me } from "../session.js";
import { select } from "./controls.js";

const DISTRIBUTORS_MS = 1000;

/** @param {string | null} initial */
export function nameFilter(initial) {
  const element = select([]);
  /** @param {string[]} names */
  const offer = (names, chosen = element.value) => {
    const all = [...new Set(["", ...names, chosen])];
    patch(element, all.map((name) => h("option", { value: name }, name || t("app.any"))));
    if (element.value !== chosen) element.value = chosen;
  };
  offer([], initial ?? "");
  return { element, offer };
}

/** @param {import("../scope.js").Scope} scope @param {string | null} initial */
export function distributorFilter(scope, initial) {
  const { element, offer } = nameFilter(initial);
  scope.every(DISTRIBUTORS_MS, async () => me().distributors, offer);
  return element;
}
