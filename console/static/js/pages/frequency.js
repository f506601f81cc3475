// The polling period, its overrides, and the pauses.

import { get, send } from "../api.js";
import { railwayPauses } from "../concerns.js";
import { h, patch } from "../dom.js";
import { day, duration, rate } from "../format.js";
import { t, word } from "../i18n.js";
import { cities, findStation, routeKey, stationName } from "../stations.js";
import { FREQUENCY, replaceOverride } from "../tuning.js";
import {
  button, directButton, field, form, input, integer, submit, toast,
} from "../ui/controls.js";
import { dialog } from "../ui/dialog.js";
import { card, figure, heading, notice, table } from "../ui/panels.js";
import { stationInput } from "../ui/station-input.js";
import { pauseList } from "./pauses.js";
import { liftButton } from "./railway-pause.js";

/** @typedef {() => Promise<unknown>} Refresh */

const REFRESH_MS = 2000;

/** @param {import("../main.js").Visit} visit */
export function frequencyPage({ scope, pulse }) {
  const [figures, pauses, overrides] = [h("div", "figures"), h("div"), h("div")];
  const refusals = h("div", "stack tight");
  const period = periodInput();
  /** @type {Refresh} */
  const refresh = () => Promise.all([reload(), pulse.refresh()]);
  /** @type {() => Promise<Api.Frequency>} */
  const load = () => get(FREQUENCY);
  const reload = scope.every(REFRESH_MS, load, (now) => {
    // A default gives way to whatever the operator has typed.
    period.defaultValue = String(now.period_ms / 1000);
    patch(figures, effect(now));
    patch(overrides, overrideTable(now.overrides, refresh));
  });
  pulse.follow(scope, (beat) => {
    patch(pauses, pauseList(beat, refresh));
    patch(refusals, railwayPauses(beat.overview).map(({ tone, text }) =>
      notice(tone, text, liftButton(beat.overview, refresh)),
    ));
  });

  const save = async () => {
    const saved = period.value;
    await send("PUT", FREQUENCY, { period_ms: integer(period, 1000) });
    // The field follows the stored period again, so that it cannot bring this one back later.
    period.defaultValue = saved;
    if (period.value === saved) period.form?.reset();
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
      // Refusals come and go, so they stand below the switches, which must not move under a press.
      card({ title: t("frequency.pauses"), about: t("frequency.pausesAbout") }, pauses, refusals),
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

/** @param {Api.Override[]} overrides @param {Refresh} refresh */
function overrideTable(overrides, refresh) {
  /** @param {Api.Override} override */
  const removeButton = (override) => {
    const remove = () => replaceOverride(override, undefined).finally(refresh);
    return directButton(t("app.remove"), routeKey(override), remove, "danger");
  };
  return table(overrides, t("frequency.noOverrides"), [
    [t("frequency.cities"), (one) => h("strong", {}, cities(one))],
    [t("app.date"), (one) => (one.date ? day(one.date) : t("frequency.everyDate"))],
    [t("frequency.period"), (one) => duration(one.period_ms)],
    ["", (one) => [button(t("app.edit"), () => editOverride(one, refresh)), removeButton(one)]],
  ]);
}

/** @param {Api.Override | undefined} old @param {Refresh} refresh */
function editOverride(old, refresh) {
  const [from, to] = [old?.from, old?.to].map((code) => stationInput(code && stationName(code)));
  const [date, period] = [input({ type: "date", value: old?.date }), periodInput(old?.period_ms)];
  const act = async () => {
    const wanted = {
      date: date.value || undefined,
      period_ms: integer(period, 1000) ?? 0,
      from: await findStation(from.box.value),
      to: await findStation(to.box.value),
    };
    await replaceOverride(old, wanted).finally(refresh);
  };
  const title = t(old ? "frequency.edit" : "frequency.add");
  dialog({ title, verb: t("app.save"), act, harmless: true },
    h("div", "fields",
      field(t("app.from"), from.element),
      field(t("app.to"), to.element),
      field(t("app.date"), date, t("frequency.dateHint")),
      field(t("frequency.seconds"), period),
    ),
  );
}
