// The form that amends a watching order.

import { changes } from "../changes.js";
import { h, patch } from "../dom.js";
import { t } from "../i18n.js";
import { amendAsSeen } from "../order-version.js";
import { hasTickets } from "../plan.js";
import { rest } from "../presses.js";
import { folded } from "../ui/controls.js";
import { dialog } from "../ui/dialog.js";
import { card, notice, status } from "../ui/panels.js";
import { buyingFields } from "./order-buying.js";
import { termFields } from "./order-fields.js";
import { optionFields, wishFields, withTelecodes } from "./order-options.js";
import {
  hasWish, metadataFacts, optionFacts, passengerList, requestFacts,
} from "./order-summary.js";
import { openEntry } from "./order-waitlist.js";

/**
 * Only what the operator changed, so that it can be laid over a newer version of the order.
 * @typedef {object} Edits
 * @property {Partial<Api.Terms> & Api.Options & Api.Buying} terms
 * @property {Api.Wish[]} wishes In the order of the passengers.
 */
/** @typedef {{ content: HTMLElement[], edits: () => Edits }} Draft */

/** @param {Api.Order} order @param {string[]} supplierNames @param {() => Promise<void>} refresh */
export function amendOrder(order, supplierNames, refresh) {
  const fields = h("div", "stack");
  const news = h("div", { class: "stack", role: "alert" });

  /** @param {Api.Order} seen @param {Edits} edits */
  function fill(seen, edits) {
    const filled = hasTickets(seen)
      ? draftBesideTickets(seen, edits)
      : fullDraft(seen, edits, supplierNames);
    fields.replaceChildren(...filled.content);
    return { seen, edits: filled.edits };
  }

  let draft = fill(order, { terms: {}, wishes: [] });
  const act = async () => {
    const changed = await amendAsSeen(draft.seen, await amendment(draft.seen, draft.edits()));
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
  );
}

/**
 * @param {Api.Order} seen @param {Edits} edits @param {string[]} supplierNames
 * @returns {Draft}
 */
function fullDraft(seen, edits, supplierNames) {
  const shown = { ...seen, ...edits.terms, passengers: withWishes(seen, edits) };
  const [before, now] = [seen, shown].map((order) => {
    const wishes = order.passengers.map((one) => wishFields(one.name, one));
    const options = optionFields(order, h("div", "wishes", wishes.map((one) => one.element)));
    options.followMode(order.mode);
    const buying = buyingFields(order, supplierNames);
    buying.followMode(order.mode);
    return { terms: termFields(order), options, buying, wishes };
  });
  const more = folded(t("order.more"), now.options.element, now.buying.more);
  more.open = [seen, shown].some(asksForOptions);
  return {
    content: [
      ...(openEntry(seen) ? [notice("info", t("waitlist.amendAbout"))] : []),
      h("div", "fields", now.terms.main, now.terms.limits, now.buying.waitlist),
      more,
    ],
    edits: () => ({
      terms: {
        ...changes(before.terms.values(), now.terms.read()),
        ...changes(before.options.values(), now.options.values()),
        ...changes(before.buying.values(), now.buying.values()),
      },
      wishes: now.wishes.map((one, index) => changes(before.wishes[index].value(), one.value())),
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
    edits: () => ({ terms: changes(before, terms.read()), wishes: [] }),
  };
}

/** @param {Api.Order} seen @param {Edits} edits @returns {Promise<Api.Amendment>} */
async function amendment(seen, edits) {
  const terms = await withTelecodes(edits.terms);
  const hasNewWish = edits.wishes.some((wish) => Object.keys(wish).length > 0);
  // The node keeps each id number that is sent back masked.
  return hasNewWish ? { ...terms, passengers: withWishes(seen, edits) } : terms;
}

/** @param {Api.Order} order @param {Edits} edits */
function withWishes({ passengers }, { wishes }) {
  return passengers.map((one, index) => ({ ...one, ...wishes[index] }));
}

/** @param {Api.Order} order */
function asksForOptions(order) {
  const hasOption = optionFacts(order).some(([, value]) => value);
  return hasOption || !!order.suppliers || !!order.metadata || order.passengers.some(hasWish);
}

/** @param {Api.Order} order */
function changeReport(order) {
  const canAmend = order.state === "watching";
  return [
    notice("warn", t(canAmend ? "order.amendChanged" : "order.amendTooLate")),
    card({ title: t("order.now"), action: status("state", order.state) },
      requestFacts(order),
      order.passengers.length > 0 && passengerList(order.passengers),
      order.metadata && [h("h3", {}, t("buying.metadata")), metadataFacts(order.metadata)],
    ),
  ];
}
