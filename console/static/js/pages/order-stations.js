// The fields for where an order goes, and the telecodes for what is typed in them.

import { Problem, faultIn, messageOf } from "../api.js";
import { list } from "../format.js";
import { t } from "../i18n.js";
import { findStation, stationName } from "../stations.js";
import { checkbox, field, input, items } from "../ui/controls.js";
import { stationInput } from "../ui/station-input.js";

/** @param {Api.Stations} asked */
export function stationFields(asked) {
  /** @param {"from" | "to"} name */
  const end = (name) => stationInput(list(asked[name].map(stationName)), { name, required: true });
  const [from, to] = [end("from"), end("to")];
  const sameCity = input({ type: "checkbox", name: "same_city", checked: asked.same_city });
  return {
    elements: [
      field(t("app.from"), from.element),
      field(t("app.to"), to.element),
      checkbox(t("order.sameCity"), sameCity),
    ],
    /** Stations are as typed. @returns {Api.Stations} */
    values: () => ({
      from: items(from.box.value),
      to: items(to.box.value),
      same_city: sameCity.checked,
    }),
  };
}

/**
 * Puts telecodes in place of the stations typed, so that those reviewed are those ordered.
 * @template {Partial<Api.Stations> & Api.Options} Typed
 * @param {Typed} typed @returns {Promise<Typed>}
 */
export async function withTelecodes(typed) {
  const { from, to, transfer } = typed;
  const via = await telecodes("transfer.via", transfer?.via ?? []);
  return {
    ...typed,
    ...(from && { from: await telecodes("from", from) }),
    ...(to && { to: await telecodes("to", to) }),
    ...(transfer && { transfer: { ...transfer, via } }),
  };
}

/** @param {string} name The field's. @param {string[]} typed */
function telecodes(name, typed) {
  return Promise.all(typed.map(findStation)).catch((error) => {
    throw error instanceof Problem ? error : faultIn(name, messageOf(error));
  });
}
