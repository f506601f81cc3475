// The form that amends a watching order.

import { changes } from "../changes.js";
import { h, patch } from "../dom.js";
import { t } from "../i18n.js";
import { amendAsSeen } from "../order-version.js";
import { hasTickets } from "../plan.js";
import { rest } from "../presses.js";
import { me } from "../session.js";
import { folded } from "../ui/controls.js";
import { dialog } from "../ui/dialog.js";
import { card, notice, status } from "../ui/panels.js";
import { buyingFields } from "./order-buying.js";
import { canAmend, reasonField } from "./order-change.js";
import { termFields } from "./order-fields.js";
import { optionFields } from "./order-options.js";
import { partyFields } from "./order-passengers.js";
import { stationFields, withTelecodes } from "./order-stations.js";
import {
  hasWish, metadataFacts, optionFacts, passengerList, requestFacts,
} from "./order-summary.js";
import { openEntry } from "./order-waitlist.js";

/**
 * Only what the operator changed, so that it can be laid over a newer version of the order.
 * @typedef {object} Edits
 * @property {Partial<Api.Terms & Api.Stations> & Api.Options & Api.Buying} terms
 * @property {Partial<Api.Passenger>[]} passengers In the order of the party.
 */
/** @typedef {{ content: HTMLElement[], edits: () => Edits }} Draft */

/**
 * @param {Api.Order} order @param {() => Promise<void>} refresh
 * @param {Edits["terms"]} [suggested] Filled in beforehand.
 */
export function amendOrder(order, refresh, suggested = {}) {
  const reason = reasonField({ required: false });
  const fields = h("div", "stack");
  const news = h("div", { class: "stack", role: "alert" });

  /** @param {Api.Order} seen @param {Edits} edits */
  function fill(seen, edits) {
    const filled = hasTickets(seen) ? draftBesideTickets(seen, edits) : fullDraft(seen, edits);
    fields.replaceChildren(...filled.content);
    return { seen, edits: filled.edits };
  }

  let draft = fill(order, { terms: suggested, passengers: [] });
  const act = async () => {
    const terms = await amendment(draft.seen, draft.edits());
    if (!Object.keys(terms).length) throw new Error(t("order.amendNothing"));
    const changed = await amendAsSeen(draft.seen, { ...terms, reason: reason.value() });
    if (changed) {
      draft = fill(changed, draft.edits());
      patch(news, changeReport(changed));
      news.scrollIntoView({ block: "center" });
      form.querySelectorAll("footer button").forEach(rest);
    }
    await refresh();
    if (!changed) form.close();
  };
  const title = t("order.amendTitle", { name: order.reference });
  const form = dialog({ title, verb: t("app.save"), act, staysOpen: true, wide: true },
    h("p", "muted", t("order.amendAbout")),
    news,
    fields,
    reason.element,
  );
}

/** @param {Api.Order} seen @param {Edits} edits @returns {Draft} */
function fullDraft(seen, edits) {
  const shown = { ...seen, ...edits.terms, passengers: corrected(seen, edits) };
  const [before, now] = [seen, shown].map((order) => {
    const party = partyFields(order.passengers);
    const options = optionFields(order, party.wishes);
    options.followMode(order.mode);
    const buying = buyingFields(order, me().suppliers);
    buying.followMode(order.mode);
    return { stations: stationFields(order), terms: termFields(order), party, options, buying };
  });
  const more = folded(t("order.more"), now.options.element, now.buying.more);
  more.open = [seen, shown].some(asksForOptions);
  return {
    content: [
      ...(openEntry(seen) ? [notice("info", t("waitlist.amendAbout"))] : []),
      h("div", "fields",
        now.stations.elements,
        now.terms.main,
        now.terms.limits,
        now.buying.waitlist,
        now.party.element,
      ),
      more,
    ],
    edits: () => ({
      terms: {
        ...changes(before.stations.values(), now.stations.values()),
        ...changes(before.terms.values(), now.terms.read()),
        ...changes(before.options.values(), now.options.values()),
        ...changes(before.buying.values(), now.buying.values()),
      },
      passengers: now.party.read().map((one, index) => changes(before.party.read()[index], one)),
    }),
  };
}

/**
 * A ticket fixes the trip, so edits to anything else that were typed before it are dropped.
 * @param {Api.Order} seen @param {Edits} edits @returns {Draft}
 */
function draftBesideTickets(seen, edits) {
  const { classes, max_fare_fen, deadline } = { ...seen, ...edits.terms };
  const before = termFields(seen).values();
  const terms = termFields({ ...seen, classes, max_fare_fen, deadline });
  return {
    content: [notice("info", t("order.amendFixed")), h("div", "fields", terms.besideTickets)],
    edits: () => ({ terms: changes(before, terms.read()), passengers: [] }),
  };
}

/** @param {Api.Order} seen @param {Edits} edits @returns {Promise<Api.Amendment>} */
async function amendment(seen, edits) {
  const terms = await withTelecodes(edits.terms);
  const isCorrected = edits.passengers.some((one) => Object.keys(one).length > 0);
  // The node keeps each id number that is sent back masked.
  return isCorrected ? { ...terms, passengers: corrected(seen, edits) } : terms;
}

/** @param {Api.Order} order @param {Edits} edits */
function corrected(order, edits) {
  return order.passengers.map((one, index) => ({ ...one, ...edits.passengers[index] }));
}

/** @param {Api.Order} order */
function asksForOptions(order) {
  const hasOption = optionFacts(order).some(([, , value]) => value);
  return hasOption || !!order.suppliers || !!order.metadata || order.passengers.some(hasWish);
}

/** @param {Api.Order} order */
function changeReport(order) {
  return [
    notice("warn", t(canAmend(order) ? "order.amendChanged" : "order.amendTooLate")),
    card({ title: t("order.now"), action: status("state", order.state) },
      requestFacts(order),
      order.passengers.length > 0 && passengerList(order.passengers),
      order.metadata && [h("h3", {}, t("buying.metadata")), metadataFacts(order.metadata)],
    ),
  ];
}
