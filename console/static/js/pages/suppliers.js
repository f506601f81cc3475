// Suppliers' circuits and figures, and all that waits for their answers.

import { get } from "../api.js";
import { h, patch } from "../dom.js";
import { duration } from "../format.js";
import { t, word } from "../i18n.js";
import { may } from "../session.js";
import { button } from "../ui/controls.js";
import { badge, card, heading, orderLink, table, unread } from "../ui/panels.js";
import { abandonedHolds } from "./abandoned-holds.js";
import { followUps } from "./follow-ups.js";
import { supplierBadge, supplierPauseButton } from "./pauses.js";
import { resolveHold } from "./resolve.js";
import { supplierFigures } from "./supplier-figures.js";

const REFRESH_MS = 2000;
/** When a node raises its own alert. */
const UNSETTLED_MS = 120_000;

/** @param {import("../main.js").Visit} visit */
export function suppliersPage({ scope, pulse, query }) {
  const [suppliers, open] = [h("div"), h("div", {}, unread())];
  const [unanswered, givenUp] = [h("div", "stack"), h("div", "stack")];
  pulse.follow(scope, (beat) => patch(suppliers, supplierTable(beat, pulse.refresh)));
  /** @type {() => Promise<Api.Holds>} */
  const load = () => get("admin/holds");
  const refresh = scope.every(REFRESH_MS, load, (all) => {
    patch(open, holdTable(all.holds, refresh));
    // A node of an older release does not list them, so what a newer one listed stays.
    if (all.abandoned) patch(givenUp, abandonedHolds(all.abandoned, refresh));
    if (all.follow_ups) patch(unanswered, followUps(all.follow_ups, refresh));
  });
  return [
    heading(word("page", "suppliers"), t("suppliers.about")),
    h("section", "card", suppliers),
    card({ title: t("suppliers.holds"), about: t("suppliers.holdsAbout") }, open),
    unanswered,
    givenUp,
    supplierFigures(query),
  ];
}

/** @param {import("../pulse.js").Beat} beat @param {() => Promise<void>} refresh */
function supplierTable(beat, refresh) {
  return table(beat.overview.suppliers, t("suppliers.none"), [
    [t("suppliers.supplier"), (one) => h("strong", {}, one.name)],
    [t("suppliers.circuit"), (one) =>
      one.circuit_open ? badge("bad", t("suppliers.open")) : badge("good", t("suppliers.closed"))],
    [t("suppliers.account"), (one) =>
      one.account_refused ? badge("bad", t("suppliers.refused")) : badge("good", t("app.fine"))],
    [t("frequency.booking"), (one) => supplierBadge(one, beat)],
    ["", (one) => supplierPauseButton(one.name, beat, refresh)],
  ]);
}

/** @param {Api.Hold[]} holds @param {() => Promise<void>} refresh */
function holdTable(holds, refresh) {
  /** @param {Api.Hold} hold */
  const waiting = ({ waiting_since }) => {
    if (!waiting_since) return badge("plain", t("suppliers.awaitsDistributor"));
    const ms = Math.max(1000, Date.now() - Date.parse(waiting_since));
    const time = duration(ms - (ms % 1000));
    return ms < UNSETTLED_MS
      ? badge("info", t("suppliers.awaitsSupplier", { time }))
      : badge("bad", t("suppliers.unsettled", { time }));
  };
  return table(holds, t("suppliers.noHolds"), [
    [t("suppliers.hold"), (hold) => h("code", {}, hold.id)],
    [t("app.order"), ({ order_id, reference, distributor }) => [
      h("p", "reference", orderLink(order_id, reference ?? order_id)),
      h("small", "muted", distributor),
    ]],
    [t("suppliers.supplier"), (hold) => hold.supplier],
    [t("suppliers.stage"), ({ stage }) => (stage ? word("stage", stage) : "–")],
    [t("app.state"), waiting],
    ["", (hold) =>
      may("administer") && button(t("suppliers.resolve"), () => resolveHold(hold, refresh))],
  ], (hold) => hold.id);
}
