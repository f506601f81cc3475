// The form that searches orders. What could identify a traveller stays out of the address.

import { keepInAddress } from "../address.js";
import { h } from "../dom.js";
import { refuseFarAhead } from "../horizon.js";
import { choices, t } from "../i18n.js";
import { recall } from "../memory.js";
import { isDistributor, me } from "../session.js";
import { stationName } from "../stations.js";
import { button, field, folded, form, input, select, submit } from "../ui/controls.js";
import { pastDayInput } from "../ui/days-form.js";
import { distributorFilter, nameFilter } from "../ui/name-filter.js";
import { stationInput } from "../ui/station-input.js";

/** @typedef {Record<string, string>} Values */

const PRIVATE = ["name", "id_number", "ticket_number"];

/** The private part of each search, by the token that stands for it in the address. */
const privateParts = () => recall("orders.private", () => new Map());

/** Whether the address has outlived its private part, as after a reload. */
export function isForgotten(/** @type {URLSearchParams} */ query) {
  return query.has("private") && !privateParts().has(query.get("private"));
}

/** @param {import("../main.js").Visit} visit @param {() => void} search */
export function searchForm({ scope, query }, search) {
  /** @type {Values} */
  const initial = { ...Object.fromEntries(query), ...privateParts().get(query.get("private")) };
  /** @param {string} name @param {string} [type] */
  const box = (name, type = "search") => input({ type, name, value: initial[name] });
  /** @param {string} name */
  const placed = (name) => pastDayInput({ name, value: initial[name] });
  /** @param {string} name */
  const station = (name) => stationInput(stationName(initial[name] ?? ""), { name }).element;
  const state = select([["", t("app.any")], ...choices("state")], initial.state, { name: "state" });
  const distributor = isDistributor() ? null : distributorFilter(scope, query.get("distributor"));
  const supplier = nameFilter(query.get("supplier"));
  supplier.offer(me().suppliers);
  supplier.element.name = "supplier";
  distributor?.setAttribute("name", "distributor");

  const more = folded(t("search.more"), h("div", "fields",
    field(t("search.train"), box("train")),
    field(t("search.date"), box("date", "date")),
    field(t("search.from"), station("from"), t("search.cityHint")),
    field(t("search.to"), station("to")),
    field(t("order.ticketNumber"), box("ticket_number")),
    field(t("suppliers.supplier"), supplier.element),
    field(t("search.since"), placed("since")),
    field(t("search.until"), placed("until")),
  ));
  const controlsIn = (/** @type {Element} */ part) => [
    ...part.querySelectorAll("input"),
    ...part.querySelectorAll("select"),
  ];
  more.open = controlsIn(more).some((one) => one.value);

  const clear = () => {
    for (const control of controlsIn(element)) control.value = "";
    element.requestSubmit();
  };
  const element = form("stack tight search", search,
    h("div", "bar",
      field(t("orders.reference"), box("reference_prefix")),
      field(t("search.name"), box("name")),
      field(t("search.document"), box("id_number")),
      field(t("app.state"), state),
      distributor && field(t("search.distributor"), distributor),
      h("div", "actions", submit(t("app.search")), button(t("search.clear"), clear)),
    ),
    more,
  );
  for (const one of element.querySelectorAll("select")) {
    one.onchange = () => element.requestSubmit();
  }

  /** @returns {Values} */
  const values = () =>
    Object.fromEntries(controlsIn(element).map((one) => [one.name, one.value.trim()]));
  return {
    element,
    /** Only what is filled in. */
    read() {
      const typed = values();
      refuseFarAhead("date", typed.date);
      return Object.fromEntries(Object.entries(typed).filter(([, value]) => value));
    },
    remember: () => remember(values()),
  };
}

/** @param {Values} values */
function remember(values) {
  const secrets = Object.entries(values).filter(([name, value]) => PRIVATE.includes(name) && value);
  const token = secrets.length ? Date.now().toString(36) : "";
  if (token) privateParts().set(token, Object.fromEntries(secrets));
  const blanks = Object.fromEntries(PRIVATE.map((name) => [name, ""]));
  keepInAddress({ ...values, ...blanks, private: token });
}
