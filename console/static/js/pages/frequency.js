// The polling period, the request budget, the overrides, and the pauses.

import { get } from "../api.js";
import { h, patch } from "../dom.js";
import { duration, rate } from "../format.js";
import { t, word } from "../i18n.js";
import { may } from "../session.js";
import { FREQUENCY } from "../tuning.js";
import { button, input, integer } from "../ui/controls.js";
import { card, figure, heading, unread } from "../ui/panels.js";
import { editOverride, overrideTable, periodInput } from "./overrides.js";
import { pauseList } from "./pauses.js";
import { tuningForm } from "./tuning-form.js";

/** @typedef {() => Promise<unknown>} Refresh */

const REFRESH_MS = 2000;

/** @param {import("../main.js").Visit} visit */
export function frequencyPage({ scope, pulse }) {
  const [figures, pauses, overrides] = [h("div", "figures"), h("div"), h("div", {}, unread())];
  /** @type {Refresh} */
  const refresh = () => Promise.all([reload(), pulse.refresh()]);
  const [period, budget] = [periodForm(refresh), budgetForm(refresh)];
  /** @type {() => Promise<Api.Frequency>} */
  const load = () => get(FREQUENCY);
  const reload = scope.every(REFRESH_MS, load, (now) => {
    period.show(now);
    budget.show(now);
    patch(figures, effect(now));
    patch(overrides, overrideTable(now.overrides, refresh));
  });
  pulse.follow(scope, (beat) => patch(pauses, pauseList(beat, refresh)));

  const isAdmin = may("administer");
  const add = isAdmin && button(t("frequency.add"), () => editOverride(undefined, refresh));
  return [
    heading(word("page", "frequency"), t("frequency.about")),
    figures,
    isAdmin && h("div", "columns",
      card({ title: t("frequency.default"), about: t("frequency.defaultAbout") }, period.element),
      card({ title: t("frequency.budget"), about: t("frequency.budgetAbout") }, budget.element),
    ),
    card({ title: t("frequency.pauses"), about: t("frequency.pausesAbout") }, pauses),
    card({ title: t("frequency.overrides"), about: t("frequency.overridesAbout"), action: add },
      overrides,
    ),
  ];
}

/** @param {Refresh} refresh */
function periodForm(refresh) {
  const control = periodInput();
  return tuningForm({
    name: "period_ms",
    control,
    scale: 1000,
    read: () => integer(control, 1000),
    describe: (ms) => duration(ms ?? 0),
    texts: { label: t("frequency.seconds"), verb: t("app.save"), saved: t("frequency.saved") },
  }, refresh);
}

/** @param {Refresh} refresh */
function budgetForm(refresh) {
  const control = input({ name: "budget", type: "number", min: 0, step: "any" });
  return tuningForm({
    name: "budget",
    control,
    scale: 1,
    read: () => (control.value ? control.valueAsNumber : null),
    describe: (budget) => (budget === null ? t("frequency.fromFile") : rate(budget)),
    texts: {
      label: t("frequency.perSecond"),
      verb: t("frequency.setBudget"),
      saved: t("frequency.budgetSaved"),
    },
  }, refresh);
}

/** @param {Api.Frequency} now */
function effect(now) {
  const tone = now.required_rate > now.rate ? "warn" : "plain";
  const slowest = t("frequency.slowest", { period: duration(now.slowest_period_ms) });
  const source = t(now.budget == null ? "frequency.fromFile" : "frequency.setLive");
  return [
    figure(t("frequency.set"), duration(now.period_ms), t("frequency.setNote")),
    now.paused.polling
      ? figure(t("frequency.effective"), t("app.paused"), t("frequency.noPolls"), "warn")
      : figure(t("frequency.effective"), duration(now.effective_period_ms), slowest, tone),
    figure(t("frequency.required"), rate(now.required_rate), t("frequency.requiredNote"), tone),
    figure(t("frequency.budget"), rate(now.rate), source),
  ];
}
