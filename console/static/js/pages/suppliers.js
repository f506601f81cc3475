// Suppliers' circuits, their open and abandoned holds, and settling a hold by hand.

import { get, path, send } from "../api.js";
import { h, patch } from "../dom.js";
import { duration } from "../format.js";
import { choices, t, word } from "../i18n.js";
import { button, field, input, integer, select } from "../ui/controls.js";
import { dialog } from "../ui/dialog.js";
import { badge, card, heading, notice, orderLink, table } from "../ui/panels.js";
import { abandonedHolds } from "./abandoned-holds.js";
import { supplierPauseButton } from "./pauses.js";

const REFRESH_MS = 2000;
/** When a node raises its own alert. */
const UNSETTLED_MS = 120_000;

/** @param {import("../main.js").Visit} visit */
export function suppliersPage({ scope, pulse }) {
  const [suppliers, open, givenUp] = [h("div"), h("div"), h("div", "stack")];
  pulse.follow(scope, (beat) => patch(suppliers, supplierTable(beat, pulse.refresh)));
  /** @type {() => Promise<Api.Holds>} */
  const load = () => get("admin/holds");
  const refresh = scope.every(REFRESH_MS, load, (all) => {
    patch(open, holdTable(all.holds, refresh));
    // A node of an older release does not list them, so what a newer one listed stays.
    if (all.abandoned) patch(givenUp, abandonedHolds(all.abandoned, refresh));
  });
  return [
    heading(word("page", "suppliers"), t("suppliers.about")),
    h("section", "card", suppliers),
    card({ title: t("suppliers.holds"), about: t("suppliers.holdsAbout") }, open),
    givenUp,
  ];
}

/** @param {import("../pulse.js").Beat} beat @param {() => Promise<void>} refresh */
function supplierTable(beat, refresh) {
  const { suppliers, paused, incidents } = beat.overview;
  /** @param {Api.Supplier} supplier */
  const booking = ({ name }) => {
    if (paused.booking || paused.suppliers.includes(name)) return badge("warn", t("app.paused"));
    if (`supplier_busy:${name}` in incidents) return badge("bad", t("suppliers.busy"));
    return badge("good", t("app.running"));
  };
  return table(suppliers, t("suppliers.none"), [
    [t("suppliers.supplier"), (one) => h("strong", {}, one.name)],
    [t("suppliers.circuit"), (one) =>
      one.circuit_open ? badge("bad", t("suppliers.open")) : badge("good", t("suppliers.closed"))],
    [t("suppliers.account"), (one) =>
      one.account_refused ? badge("bad", t("suppliers.refused")) : badge("good", t("app.fine"))],
    [t("frequency.booking"), booking],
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
    [t("app.order"), (hold) => orderLink(hold.order_id)],
    [t("suppliers.supplier"), (hold) => hold.supplier],
    [t("app.state"), waiting],
    ["", (hold) => button(t("suppliers.resolve"), () => resolve(hold, refresh))],
  ]);
}

/** @param {Api.Hold} hold @param {() => Promise<void>} refresh */
function resolve(hold, refresh) {
  // No outcome is the default: a wrong one can buy a second ticket.
  const state = select([["", ""], ...choices("outcome")]);
  state.required = true;
  const reason = input({ required: true, maxlength: 1000 });
  const number = input({ required: true, pattern: ".*\\S.*" });
  const total = input({ type: "number", min: 0, step: 0.01 });
  const ticket = h("fieldset", { class: "fields", hidden: true, disabled: true },
    field(t("order.ticketNumber"), number),
    field(t("suppliers.totalYuan"), total),
  );
  state.onchange = () => (ticket.hidden = ticket.disabled = state.value !== "ticketed");
  const act = async () => {
    const issued = { ticket_number: number.value.trim(), total_fen: integer(total, 100) };
    const outcome = { state: state.value, reason: reason.value, ...(!ticket.hidden && issued) };
    /** @type {Api.Resolved} */
    const order = await send("POST", path`admin/holds/${hold.id}/resolve`, outcome);
    await refresh();
    if (!order) reportDamage(hold);
  };
  dialog({ title: t("suppliers.resolveTitle"), verb: t("suppliers.record"), act, danger: true },
    h("code", "muted", hold.id),
    notice("warn", t("suppliers.resolveWarning", { name: hold.supplier })),
    field(t("suppliers.outcome"), state),
    ticket,
    field(t("app.reason"), reason, t("suppliers.reasonHint")),
  );
}

/** @param {Api.Hold} hold */
function reportDamage({ order_id: id }) {
  dialog({ title: t("suppliers.settled"), verb: t("app.done") },
    notice("warn", t("suppliers.settledDamaged", { id })),
  );
}
