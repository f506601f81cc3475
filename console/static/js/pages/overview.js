// The first page: what is wrong, the load, and live charts.

import { concerns } from "../concerns.js";
import { h, patch } from "../dom.js";
import { duration, number, rate } from "../format.js";
import { t, word } from "../i18n.js";
import { chart } from "../ui/chart.js";
import { figure, heading, nodeWords, notice, orderLink } from "../ui/panels.js";
import { liftButton } from "./railway-pause.js";

/** @param {import("../main.js").Visit} visit */
export function overviewPage({ scope, pulse }) {
  const [notices, figures] = [h("div", "stack tight"), h("div", "figures")];
  const all = charts(() => pulse.latest?.overview.rate ?? 1);
  pulse.follow(scope, (beat) => {
    const open = concerns(beat).map(({ tone, text, cause, page, order, liftable }) =>
      notice(tone,
        [text, cause && nodeWords(cause)],
        liftable ? liftButton(beat.overview, pulse.refresh) : link(page, order),
      ),
    );
    patch(notices, open.length ? open : notice("good", t("overview.well")));
    patch(figures, load(beat));
    all.forEach((one) => one.show(beat.samples));
  });
  return [
    heading(word("page", "overview"), t("overview.about")),
    notices,
    figures,
    h("div", "columns", all.map((one) => one.element)),
  ];
}

/** @param {string} page @param {string} [id] Of an order, which says more than the list. */
function link(page, id) {
  if (id) return orderLink(id, t("order.id", { id }));
  return page !== "overview" && h("a", { href: `#/${page}` }, word("page", page));
}

/** @param {import("../pulse.js").Beat} beat */
function load({ overview, cluster }) {
  const { orders, routes, stale_routes: stale, ready_shards: ready } = overview.load;
  const healthy = cluster.nodes.filter((node) => node.healthy).length;
  const failing = overview.suppliers.filter((one) => one.circuit_open || one.account_refused);
  const suppliers = overview.suppliers.length;
  return [
    figure(t("overview.orders"), number(orders), t("overview.onRoutes", { n: number(routes) })),
    figure(t("overview.stale"), number(stale), t("overview.staleNote"), stale ? "bad" : "plain"),
    figure(
      t("overview.nodes"),
      `${healthy} / ${cluster.nodes.length}`,
      t("overview.shards", { ready, all: cluster.shard_count }),
      healthy < cluster.nodes.length ? "bad" : "plain",
    ),
    figure(
      t("overview.suppliers"),
      `${suppliers - failing.length} / ${suppliers}`,
      t("overview.failing", { n: failing.length }),
      failing.length ? "bad" : "plain",
    ),
  ];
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
      title: t("overview.budget"),
      series: [{
        label: t("overview.ofBudget"),
        colour: "hue-2",
        value: (one) => (100 * one.requests) / budget(),
      }],
      format: (percent) => `${number(percent)}%`,
      floor: 100,
    }),
    chart({
      title: t("overview.tickets"),
      series: [{ label: t("overview.sinceOpened"), colour: "hue-1", value: (one) => one.tickets }],
      format: number,
      floor: 4,
    }),
  ];
}
