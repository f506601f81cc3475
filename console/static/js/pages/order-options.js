// The fields for an order's other ways home, and for its passengers' berths and seats.

import { h } from "../dom.js";
import { list } from "../format.js";
import { choices, t } from "../i18n.js";
import { stationName } from "../stations.js";
import { checkbox, field, input, integer, items, select } from "../ui/controls.js";
import { stationInput } from "../ui/station-input.js";

const STOPS = { type: "number", min: 0, max: 5 };
const YUAN = { type: "number", min: 0, step: 0.01 };
/** In minutes. */
const WAITS = { type: "number", min: 15, max: 1440 };
const USUAL_TRANSFER = { via: [], min_wait: 30, max_wait: 240 };

/**
 * @param {Api.Options} asked
 * @param {HTMLElement} wishes Each passenger's `wishFields`.
 */
export function optionFields(asked, wishes) {
  const split = select(choices("split"), asked.split, { name: "split" });
  const places = select(choices("places"), asked.places, { name: "places" });
  const [longerRide, transfer] = [longerRideFields(asked), transferFields(asked)];
  const buying = h("fieldset", "stack",
    h("div", "fields halves",
      field(t("options.split"), split, t("options.splitHint")),
      field(t("options.places"), places, t("options.placesHint")),
    ),
    wishes,
  );
  /** @param {HTMLSelectElement} control Its first choice is the default. */
  const chosen = (control) => (buying.disabled || !control.selectedIndex ? null : control.value);
  return {
    element: h("div", "stack options", longerRide.element, transfer.element, buying),
    /** A notify order has no party to split or to seat. @param {string} mode */
    followMode(mode) {
      buying.hidden = buying.disabled = mode === "notify";
    },
    /** Null for each that is not asked for. Stations are as typed. @returns {Api.Options} */
    values: () => ({
      split: chosen(split),
      longer_ride: longerRide.value(),
      transfer: transfer.value(),
      places: chosen(places),
    }),
  };
}

/** @param {string} name @param {Api.Wish} wish */
export function wishFields(name, wish) {
  /** @param {"berth" | "seat"} kind */
  const choice = (kind) => select([["", t("app.any")], ...choices(kind)], wish[kind]);
  const [berth, seat, legend] = [choice("berth"), choice("seat"), h("legend")];
  /** @param {string} typed */
  const rename = (typed) => {
    legend.textContent = t("options.placeFor", { name: typed.trim() || t("options.unnamed") });
  };
  rename(name);
  return {
    element: h("fieldset", "wish",
      legend,
      h("div", "bar passenger", field(t("options.berth"), berth), field(t("options.seat"), seat)),
    ),
    controls: { berth, seat },
    rename,
    /** JSON leaves out one that is not named, which is how it is taken away. */
    value: () => ({ berth: berth.value || undefined, seat: seat.value || undefined }),
  };
}

/** @param {Api.Options} asked */
function longerRideFields({ longer_ride: ride }) {
  /** @param {"before" | "after"} end */
  const stops = (end) =>
    input({ ...STOPS, name: `longer_ride.${end}`, placeholder: 0, value: ride?.[end] });
  const [before, after] = [stops("before"), stops("after")];
  const yuan = ride && ride.max_extra_fen / 100;
  const extra = input({ ...YUAN, name: "longer_ride.max_extra_fen", required: true, value: yuan });
  const read = () => ({
    before: integer(before) ?? 0,
    after: integer(after) ?? 0,
    max_extra_fen: integer(extra, 100) ?? 0,
  });
  return optional("longer_ride", t("options.allowLonger"), !!ride, read, [
    field(t("options.before"), before),
    field(t("options.after"), after),
    field(t("options.maxExtraYuan"), extra, t("order.maxFareHint")),
  ]);
}

/** @param {Api.Options} asked */
function transferFields({ transfer }) {
  const shown = transfer ?? USUAL_TRANSFER;
  const via = stationInput(list(shown.via.map(stationName)), { name: "transfer.via" });
  /** @param {"min_wait" | "max_wait"} end */
  const wait = (end) =>
    input({ ...WAITS, name: `transfer.${end}`, required: true, value: shown[end] });
  const [least, most] = [wait("min_wait"), wait("max_wait")];
  const read = () => ({
    via: items(via.box.value),
    min_wait: least.valueAsNumber,
    max_wait: most.valueAsNumber,
  });
  return optional("transfer", t("options.allowTransfer"), !!transfer, read, [
    field(t("options.via"), via.element, t("options.viaHint")),
    field(t("options.minWait"), least),
    field(t("options.maxWait"), most),
  ]);
}

/**
 * Fields that are shown, checked and read only while their box is ticked.
 * @template Value
 * @param {string} name @param {string} label @param {boolean} checked @param {() => Value} read
 * @param {HTMLElement[]} fields
 */
function optional(name, label, checked, read, fields) {
  const box = input({ type: "checkbox", name, checked });
  const group = h("fieldset", { class: "fields", "aria-label": label }, fields);
  const follow = () => {
    group.hidden = group.disabled = !box.checked;
  };
  box.onchange = follow;
  follow();
  return {
    element: h("div", {}, checkbox(label, box), group),
    value: () => (box.checked ? read() : null),
  };
}
