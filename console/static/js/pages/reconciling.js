// Comparing the suppliers' listings with the database: running it, and what it has found.

import { get, sendSlow } from "../api.js";
import { h, patch } from "../dom.js";
import { beijing, dateIn, list, moment, number } from "../format.js";
import { t, word } from "../i18n.js";
import { say } from "../messages.js";
import { may } from "../session.js";
import { field, form, input, submit, toast } from "../ui/controls.js";
import { card, facts, figure, heading, notice, unread } from "../ui/panels.js";
import { findingTable, unexplainedCard } from "./findings.js";
import { lossCard } from "./loss.js";

const ROUTE = "admin/reconcile";
const REFRESH_MS = 2000;
const USUAL_SPAN_MS = 24 * 3_600_000;
/** A start before this is a slip in the year, and would read every listing whole. */
const FURTHEST_BACK_DAYS = 366;

/** @param {import("../main.js").Visit} visit */
export function reconcilingPage({ scope, pulse }) {
  const [loss, standing, pastLoss] = [h("div", "stack"), h("div", "stack"), h("div", "stack")];
  const findings = h("div", "stack", unread());
  /** @type {() => Promise<any>} */
  const refresh = () => Promise.all([reload(), pulse.refresh()]);
  const runner = runCard(refresh);
  /** @type {() => Promise<Api.Reconciliation>} */
  const load = () => get(ROUTE);
  const reload = scope.every(REFRESH_MS, load, (all) => {
    runner.hidden = !all.with_listing.length;
    patch(loss, all.lost && lossCard(all.lost, all, refresh));
    patch(standing, figures(all), warnings(all));
    patch(findings, unexplainedCard(all.unexplained, refresh), all.last && lastRun(all.last));
    patch(pastLoss, !all.lost && all.last_loss && lossCard(all.last_loss, all, refresh));
  });
  return [
    heading(word("page", "reconciling"), t("reconciling.about")),
    loss,
    standing,
    may("administer") && runner,
    findings,
    pastLoss,
  ];
}

/** @param {() => Promise<void>} refresh */
function runCard(refresh) {
  const value = beijing(Date.now() - USUAL_SPAN_MS).slice(0, 16);
  const days = { min: `${dateIn(-FURTHEST_BACK_DAYS)}T00:00`, max: `${dateIn(1)}T00:00` };
  const since = input({ name: "since", type: "datetime-local", required: true, value, ...days });
  const run = async () => {
    /** @type {Api.ReconcileReport} */
    const report = await sendSlow("POST", ROUTE, { since: `${since.value}:00+08:00` });
    await refresh();
    const isClean = !report.unexplained.length && !report.failed.length;
    toast(isClean ? "good" : "bad", t(isClean ? "reconciling.clean" : "reconciling.unclean"));
  };
  return card({ title: t("reconciling.run"), about: t("reconciling.runAbout") },
    form("bar short", run, field(t("reconciling.since"), since), submit(t("reconciling.runVerb"))),
  );
}

/** @param {Api.Reconciliation} all */
function figures({ unexplained, last, nightly_at, with_listing, without_listing }) {
  /** @param {string | null | undefined} time */
  const when = (time) => (time ? moment(time).slice(5, 16) : t("reconciling.never"));
  const suppliers = `${with_listing.length} / ${with_listing.length + without_listing.length}`;
  return h("div", "figures",
    figure(
      t("reconciling.unexplained"),
      number(unexplained.length),
      t("reconciling.unexplainedNote"),
      unexplained.length ? "bad" : "plain",
    ),
    figure(t("reconciling.last"), when(last?.at), t("app.beijing")),
    figure(t("reconciling.nightly"), when(nightly_at), t("reconciling.nightlyNote")),
    figure(t("reconciling.suppliers"), suppliers, list(with_listing)),
  );
}

/** @param {Api.Reconciliation} all */
function warnings({ last, with_listing, without_listing }) {
  if (!with_listing.length) return [notice("warn", t("reconciling.noListing"))];
  return [
    ...(last?.failed ?? []).map(({ supplier: name, message, cause }) =>
      notice("bad", t("reconciling.failedFor", { name, cause: say(message, cause) })),
    ),
    without_listing.length > 0 &&
      notice("info", t("reconciling.withoutListing", { names: list(without_listing) })),
  ];
}

/** @param {Api.ReconcileReport} report */
function lastRun({ at, since, compared, adopted, released, unexplained, ...rest }) {
  return card({ title: t("reconciling.last") },
    facts([
      [t("reconciling.began"), moment(at)],
      // A loss with no known start is reconciled from the beginning of time.
      [t("reconciling.covers"), Date.parse(since) ? moment(since) : t("reconciling.everything")],
      [t("reconciling.compared"), number(compared)],
      [t("reconciling.adopted"), number(adopted.length)],
      [t("reconciling.released"), number(released.length)],
      [t("reconciling.unexplained"), number(unexplained.length)],
      [t("reconciling.omitted"), rest.omitted > 0 && number(rest.omitted)],
      [t("reconciling.failed"), list(rest.failed.map((one) => one.supplier))],
      [t("reconciling.skipped"), list(rest.skipped)],
    ]),
    adopted.length > 0 && [h("h3", {}, t("reconciling.adoptedAbout")), findingTable(adopted)],
    released.length > 0 && [h("h3", {}, t("reconciling.releasedAbout")), findingTable(released)],
  );
}
