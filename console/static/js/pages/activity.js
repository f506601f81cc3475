// The overview's charts: the minutes that the nodes have saved, or the seconds seen by this tab.

import { addressQuery, keepInAddress } from "../address.js";
import { get } from "../api.js";
import { h, patch } from "../dom.js";
import { duration, number, rate } from "../format.js";
import { minuteSamples } from "../history.js";
import { t } from "../i18n.js";
import { chart } from "../ui/chart.js";

/** As often as nodes save their minutes. */
const REFRESH_MS = 10_000;
const MINUTE_MS = 60_000;
const SPANS = /** @type {const} */ (["day", "hour", "live"]);

/** @param {import("../main.js").Visit} visit */
export function activityCharts({ scope, pulse }) {
  let span = SPANS.find((one) => one === addressQuery().get("span")) ?? SPANS[0];
  /** @type {Api.Minute[]} */
  let minutes = [];
  const choice = h("div", { class: "chips", role: "group", "aria-label": t("overview.span") });
  const all = charts(() => pulse.latest?.overview.rate ?? 1);

  const draw = () => {
    const isLive = span === "live";
    const spanMs = (span === "hour" ? 60 : 24 * 60) * MINUTE_MS;
    const samples = isLive ? pulse.latest?.samples ?? [] : minuteSamples(minutes, spanMs);
    all.forEach((one) => one.show(samples, isLive ? 1000 : MINUTE_MS));
    patch(choice, SPANS.map(chip));
  };
  /** @param {typeof span} one */
  const chip = (one) => {
    const onclick = () => {
      span = one;
      keepInAddress({ span });
      draw();
    };
    const state = { type: "button", "aria-pressed": String(one === span), onclick };
    return h("button", state, t(`overview.${one}`));
  };
  scope.every(REFRESH_MS, () => get("admin/activity"), (answer) => {
    minutes = answer.minutes;
    draw();
  });
  pulse.follow(scope, () => span === "live" && draw());
  draw();
  return [choice, h("div", "columns", all.map((one) => one.element))];
}

/** @param {() => number} budget Requests a second. */
function charts(budget) {
  return [
    chart({
      title: t("overview.polls"),
      series: [
        { label: t("overview.allPolls"), colour: "hue-0", value: (one) => one.polls },
        { label: t("overview.failedPolls"), colour: "bad", value: (one) => one.failures },
      ],
      format: rate,
      floor: 1,
    }),
    chart({
      title: t("overview.lateness"),
      series: [{ label: t("overview.dueToSent"), colour: "hue-3", value: (one) => one.lateness }],
      format: duration,
      floor: 10,
    }),
    chart({
      title: t("overview.requests"),
      series: [
        { label: t("overview.sent"), colour: "hue-2", value: (one) => one.requests },
        { label: t("overview.budget"), colour: "plain limit", value: budget },
      ],
      format: rate,
      floor: 1,
    }),
    chart({
      title: t("overview.tickets"),
      series: [{ label: t("overview.inSpan"), colour: "hue-1", value: (one) => one.tickets }],
      format: number,
      floor: 4,
    }),
  ];
}
