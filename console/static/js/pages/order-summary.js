// What an order asks for, as its page and its dialogs show them.

import { h } from "../dom.js";
import { fullDay, list, moment, money } from "../format.js";
import { t, word } from "../i18n.js";
import { stationName, trip } from "../stations.js";
import { facts } from "../ui/panels.js";

/** @param {Api.OrderRequest & { distributor?: string }} order */
export function requestFacts(order) {
  const cap = order.max_fare_fen;
  return facts([
    [t("order.distributor"), order.distributor],
    [t("order.mode"), word("mode", order.mode)],
    [t("order.trip"), [trip(order), order.same_city && h("p", "muted", t("order.sameCity"))]],
    [t("order.dates"), order.dates.map((date) => h("p", {}, fullDay(date)))],
    [t("order.classes"), list(order.classes.map((one) => word("class", one)))],
    [t("order.trains"), list(order.trains) || t("app.any")],
    [t("order.trainTypes"), list(order.train_types)],
    [t("order.excluded"), list(order.exclude_trains)],
    [t("order.departWindow"), order.depart],
    [t("order.arriveBy"), order.arrive_by && moment(order.arrive_by)],
    [t("order.maxFare"), cap == null ? t("order.noCap") : t("order.each", { fare: money(cap) })],
    [t("order.deadline"), order.deadline && moment(order.deadline)],
    [t("order.seatsWanted"), order.seats],
    ...optionFacts(order),
    [t("waitlist.title"), order.waitlist && t("buying.joins")],
    [t("buying.suppliers"), list(order.suppliers ?? [])],
    [t("order.priority"), order.priority],
  ]);
}

/**
 * Each has a value only if the order asks for it.
 * @param {Api.Options} order @returns {[label: string, value: import("../dom.js").Child][]}
 */
export function optionFacts({ split, longer_ride: ride, transfer, places }) {
  return [
    [t("options.split"), split !== "never" && split && word("split", split)],
    [word("plan", "longer_ride"), ride && [
      h("p", {}, t("options.stops", { before: ride.before, after: ride.after })),
      h("p", "muted", t("options.maxExtra", { extra: money(ride.max_extra_fen) })),
    ]],
    [word("plan", "transfer"), transfer && [
      h("p", {}, list(transfer.via.map(stationName)) || t("options.viaPicked")),
      h("p", "muted", t("options.waits", { least: transfer.min_wait, most: transfer.max_wait })),
    ]],
    [t("options.places"), places !== "preferred" && places && word("places", places)],
  ];
}

/** @param {Record<string, string>} metadata */
export function metadataFacts(metadata) {
  const pairs = Object.entries(metadata);
  return h("div", "metadata", facts(pairs.map(([key, value]) => [key, value || "–"])));
}

/** @param {Api.Wish} wish */
export const hasWish = ({ berth, seat }) => Boolean(berth || seat);

/** @param {Api.Passenger[]} passengers */
export function passengerList(passengers) {
  /** @param {Api.Passenger} one */
  const row = ({ name, ticket, id_type, id_number, ...wish }) =>
    h("li", {},
      h("strong", {}, name),
      h("p", "muted", `${word("ticket", ticket)} · ${word("idType", id_type)} ${id_number}`),
      hasWish(wish) && h("p", "muted", wishText(wish)),
    );
  return h("ul", "stack tight", passengers.map(row));
}

/** @param {Api.Wish} wish */
function wishText({ berth, seat }) {
  const named = [berth ? word("berth", berth) : [], seat ? word("seat", seat) : []].flat();
  return t("options.wishes", { places: list(named) });
}
