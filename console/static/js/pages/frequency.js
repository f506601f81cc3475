// The polling period, its overrides, and the pauses.

import { get, send } from "../api.js";
import { h, patch } from "../dom.js";
import { day, duration, rate } from "../format.js";
import { t, word } from "../i18n.js";
import { cities, stationName } from "../stations.js";
import { button, field, form, input, integer, submit, toast } from "../ui/controls.js";
import { dialog } from "../ui/dialog.js";
import { badge, card, figure, heading, table } from "../ui/panels.js";
import { stationInput } from "../ui/station-input.js";

/** @typedef {() => Promise<unknown>} Refresh */

const ROUTE = "admin/frequency";
const REFRESH_MS = 2000;

/** @param {import("../main.js").Visit} visit */
export function frequencyPage({ scope, pulse }) {
  const [figures, pauses, overrides] = [h("div", "figures"), h("div"), h("div")];
  const period = periodInput();
  /** @type {Refresh} */
  const refresh = () => Promise.all([reload(), pulse.refresh()]);
  const reload = scope.every(REFRESH_MS, () => get(ROUTE), (/** @type {Api.Frequency} */ now) => {
    // A default gives way to whatever the operator has typed.
    period.defaultValue = String(now.period_ms / 1000);
    patch(figures, effect(now));
    patch(overrides, overrideTable(now.overrides, refresh));
  });
  pulse.follow(scope, ({ overview }) => patch(pauses, pauseList(overview, refresh)));

  const save = async () => {
    await send("PUT", ROUTE, { period_ms: integer(period, 1000) });
    toast("good", t("frequency.saved"));
    await refresh();
  };
  const add = button(t("frequency.add"), () => editOverride(undefined, refresh));
  return [
    heading(word("page", "frequency"), t("frequency.about")),
    figures,
    h("div", "columns",
      card({ title: t("frequency.default"), about: t("frequency.defaultAbout") },
        form("bar", save, field(t("frequency.seconds"), period), submit(t("app.save"))),
      ),
      card({ title: t("frequency.pauses"), about: t("frequency.pausesAbout") }, pauses),
    ),
    card({ title: t("frequency.overrides"), about: t("frequency.overridesAbout"), action: add },
      overrides,
    ),
  ];
}

/** @param {number} [ms] */
function periodInput(ms) {
  const value = ms && ms / 1000;
  return input({ type: "number", min: 0.1, max: 600, step: "any", required: true, value });
}

/** @param {Api.Frequency} now */
function effect(now) {
  const tone = now.required_rate > now.rate ? "warn" : "plain";
  const slowest = t("frequency.slowest", { period: duration(now.slowest_period_ms) });
  return [
    figure(t("frequency.set"), duration(now.period_ms), t("frequency.setNote")),
    figure(t("frequency.effective"), duration(now.effective_period_ms), slowest, tone),
    figure(t("frequency.required"), rate(now.required_rate), t("frequency.requiredNote"), tone),
    figure(t("frequency.budget"), rate(now.rate), "railway.grab.rate"),
  ];
}

/** @param {Api.Overview} overview @param {Refresh} refresh */
function pauseList({ paused, suppliers }, refresh) {
  /** @type {(label: string, isPaused: boolean, toggle: Node) => Node} */
  const row = (label, isPaused, toggle) =>
    h("li", {},
      h("strong", {}, label),
      isPaused ? badge("warn", t("app.paused")) : badge("good", t("app.running")),
      toggle,
    );
  /** @param {"polling" | "booking"} work */
  const workRow = (work) => {
    const act = () => send("PUT", ROUTE, { paused: { [work]: !paused[work] } }).then(refresh);
    const toggle = button(t(paused[work] ? "app.resume" : "app.pause"), act);
    return row(t(`frequency.${work}`), paused[work], toggle);
  };
  /** @param {Api.Supplier} supplier */
  const supplierRow = ({ name }) => {
    const isPaused = paused.suppliers.includes(name);
    const toggle = supplierPauseButton(name, isPaused, refresh);
    return row(t("frequency.supplier", { name }), isPaused, toggle);
  };
  return h("ul", "switches", workRow("polling"), workRow("booking"), suppliers.map(supplierRow));
}

/** @param {string} name @param {boolean} isPaused @param {Refresh} refresh */
export function supplierPauseButton(name, isPaused, refresh) {
  return button(t(isPaused ? "app.resume" : "app.pause"), async () => {
    /** @type {Api.Frequency} */
    const { paused } = await get(ROUTE);
    const others = paused.suppliers.filter((other) => other !== name);
    await send("PUT", ROUTE, { paused: { suppliers: isPaused ? others : [...others, name] } });
    await refresh();
  });
}

/** @param {Api.Override[]} overrides @param {Refresh} refresh */
function overrideTable(overrides, refresh) {
  return table(overrides, t("frequency.noOverrides"), [
    [t("frequency.cities"), (one) => h("strong", {}, cities(one))],
    [t("app.date"), (one) => (one.date ? day(one.date) : t("frequency.everyDate"))],
    [t("frequency.period"), (one) => duration(one.period_ms)],
    ["", (one) => [
      button(t("app.edit"), () => editOverride(one, refresh)),
      button(t("app.remove"), () => replaceOverride(one, []).then(refresh), "danger"),
    ]],
  ]);
}

/** @param {Api.Override | undefined} old @param {Refresh} refresh */
function editOverride(old, refresh) {
  const [from, to] = [old?.from, old?.to].map((code) => stationInput(code && stationName(code)));
  const [date, period] = [input({ type: "date", value: old?.date }), periodInput(old?.period_ms)];
  const act = () =>
    replaceOverride(old, [{
      from: from.box.value,
      to: to.box.value,
      date: date.value || undefined,
      period_ms: integer(period, 1000) ?? 0,
    }]).then(refresh);
  dialog({ title: t(old ? "frequency.edit" : "frequency.add"), verb: t("app.save"), act },
    h("div", "fields",
      field(t("app.from"), from.element),
      field(t("app.to"), to.element),
      field(t("app.date"), date, t("frequency.dateHint")),
      field(t("frequency.seconds"), period),
    ),
  );
}

/**
 * The API replaces the whole list, so it is read afresh to keep another operator's changes.
 * @param {Api.Override | undefined} old @param {Api.Override[]} added
 */
async function replaceOverride(old, added) {
  /** @type {Api.Frequency} */
  const { overrides } = await get(ROUTE);
  const kept = overrides.filter(
    ({ from, to, date }) => from !== old?.from || to !== old.to || date !== old.date,
  );
  await send("PUT", ROUTE, { overrides: [...kept, ...added] });
}
