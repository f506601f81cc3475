// Other periods for single city pairs.

import { faultIn, messageOf } from "../api.js";
import { h } from "../dom.js";
import { dateIn, duration, fullDay } from "../format.js";
import { t } from "../i18n.js";
import { may } from "../session.js";
import { cities, findStation, routeKey, stationName } from "../stations.js";
import { replaceOverride } from "../tuning.js";
import { button, directButton, field, input, integer } from "../ui/controls.js";
import { dialog } from "../ui/dialog.js";
import { table } from "../ui/panels.js";
import { stationInput } from "../ui/station-input.js";

/** @typedef {() => Promise<unknown>} Refresh */

/** Well past any presale. A date beyond it is a slip in the year. */
const FURTHEST_DAYS = 180;

/** @param {number} [ms] */
export function periodInput(ms) {
  const seconds = { min: 0.1, max: 600, step: "any", value: ms && ms / 1000 };
  return input({ name: "period_ms", type: "number", required: true, ...seconds });
}

/** @param {Api.Override[]} overrides @param {Refresh} refresh */
export function overrideTable(overrides, refresh) {
  /** @param {Api.Override} override */
  const actions = (override) => {
    const remove = () => replaceOverride(override, undefined).finally(refresh);
    return [
      button(t("app.edit"), () => editOverride(override, refresh)),
      directButton(t("app.remove"), routeKey(override), remove, "danger"),
    ];
  };
  return table(overrides, t("frequency.noOverrides"), [
    [t("frequency.cities"), (one) => h("strong", {}, cities(one))],
    [t("app.date"), (one) => (one.date ? fullDay(one.date) : t("frequency.everyDate"))],
    [t("frequency.period"), (one) => duration(one.period_ms)],
    ["", (one) => may("administer") && actions(one)],
  ]);
}

/** @param {Api.Override | undefined} old @param {Refresh} refresh */
export function editOverride(old, refresh) {
  const [from, to] = [stationField("from", old?.from), stationField("to", old?.to)];
  const days = { min: dateIn(0), max: dateIn(FURTHEST_DAYS) };
  const date = input({ type: "date", value: old?.date, ...days });
  const period = periodInput(old?.period_ms);
  const act = async () => {
    const wanted = {
      date: date.value || undefined,
      period_ms: integer(period, 1000) ?? 0,
      from: await from.find(),
      to: await to.find(),
    };
    await replaceOverride(old, wanted).finally(refresh);
  };
  const title = t(old ? "frequency.edit" : "frequency.add");
  dialog({ title, verb: t("app.save"), act, harmless: true },
    h("div", "fields",
      from.element,
      to.element,
      field(t("app.date"), date, t("frequency.dateHint")),
      field(t("frequency.seconds"), period),
    ),
  );
}

/** @param {"from" | "to"} name @param {string | undefined} code */
function stationField(name, code) {
  const { element, box } = stationInput(code && stationName(code));
  box.name = name;
  /** @param {unknown} error */
  const blame = (error) => Promise.reject(faultIn(name, messageOf(error)));
  const find = () => findStation(box.value).catch(blame);
  return { element: field(t(`app.${name}`), element), find };
}
