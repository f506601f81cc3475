// The dialogs that settle a hold, or a waitlist entry, by hand.

import { path, send } from "../api.js";
import { h } from "../dom.js";
import { day } from "../format.js";
import { choices, t, word } from "../i18n.js";
import { trip } from "../stations.js";
import { field, input, integer, select } from "../ui/controls.js";
import { dialog } from "../ui/dialog.js";
import { facts, notice } from "../ui/panels.js";

/** @param {Api.Hold} hold @param {() => Promise<void>} refresh */
export function resolveHold(hold, refresh) {
  const outcome = outcomeFields(choices("outcome"));
  const act = async () => {
    /** @type {Api.Resolved} */
    const order = await send("POST", path`admin/holds/${hold.id}/resolve`, outcome.read());
    await refresh();
    if (!order) reportDamage(hold);
  };
  dialog({ title: t("suppliers.resolveTitle"), verb: t("suppliers.record"), act, danger: true },
    facts([
      [t("app.order"), h("span", "sentence", hold.reference ?? hold.order_id)],
      [t("suppliers.hold"), h("code", {}, hold.id)],
    ]),
    notice("warn", t("suppliers.resolveWarning", { name: hold.supplier })),
    outcome.elements,
  );
}

/** @param {Api.Entry} entry @param {() => Promise<void>} refresh */
export function resolveEntry(entry, refresh) {
  /** @type {[string, string][]} */
  const offers = entry.choices.map((one, index) => [String(index), offerText(one)]);
  const choice = requiredSelect("choice", offers);
  const outcome = outcomeFields(choices("entryOutcome"), field(t("followUps.choice"), choice));
  const act = async () => {
    const typed = outcome.read();
    const won = typed.state === "ticketed" && { choice: Number(choice.value) };
    await send("POST", path`admin/holds/${entry.id}/resolve`, { ...typed, ...won });
    await refresh();
  };
  dialog({ title: t("followUps.resolveTitle"), verb: t("suppliers.record"), act, danger: true },
    h("code", "muted", entry.id),
    notice("warn", t("followUps.resolveWarning", { name: entry.supplier })),
    outcome.elements,
  );
}

/** @param {Api.Offer} offer */
function offerText(offer) {
  return [offer.train, day(offer.date), trip(offer), word("class", offer.class)].join(" · ");
}

/**
 * Nothing is the default: a wrong answer can buy a second ticket.
 * @param {string} name @param {[value: string, label: string][]} options
 */
function requiredSelect(name, options) {
  return select([["", ""], ...options], "", { name, required: true });
}

/**
 * @param {[value: string, label: string][]} outcomes
 * @param {HTMLElement} [ofTicket] A further field that a ticket needs.
 */
function outcomeFields(outcomes, ofTicket) {
  const state = requiredSelect("state", outcomes);
  const reason = input({ name: "reason", required: true, maxlength: 1000 });
  const number = input({ name: "ticket_number", required: true, pattern: ".*\\S.*" });
  const total = input({ name: "total_fen", type: "number", min: 0, step: 0.01 });
  const ticket = h("fieldset", { class: "stack", hidden: true, disabled: true },
    ofTicket,
    h("div", "fields",
      field(t("order.ticketNumber"), number),
      field(t("suppliers.totalYuan"), total),
    ),
  );
  state.onchange = () => (ticket.hidden = ticket.disabled = state.value !== "ticketed");
  return {
    elements: [
      field(t("suppliers.outcome"), state),
      ticket,
      field(t("app.reason"), reason, t("suppliers.reasonHint")),
    ],
    read() {
      const issued = { ticket_number: number.value.trim(), total_fen: integer(total, 100) };
      return { state: state.value, reason: reason.value, ...(!ticket.hidden && issued) };
    },
  };
}

/** @param {Api.Hold} hold */
function reportDamage({ order_id: id }) {
  dialog({ title: t("suppliers.settled"), verb: t("app.done") },
    notice("warn", t("suppliers.settledDamaged", { id })),
  );
}
