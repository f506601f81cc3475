// What an order asks for, as its page and its dialogs show them.

import { h } from "../dom.js";
import { fullDay, list, moment, money } from "../format.js";
import { t, word } from "../i18n.js";
import { isDistributor } from "../session.js";
import { stationName, trip } from "../stations.js";
import { icon } from "../ui/icons.js";
import { facts } from "../ui/panels.js";
import { warnedFields } from "./order-warnings.js";

/** @typedef {[field: string, label: string, value: import("../dom.js").Child]} Fact */

/** The fields that the trip's own row stands for. */
const TRIP = ["from", "to", "same_city"];

/** One that a warning names is marked. @param {Api.OrderRequest & Partial<Api.Order>} order */
export function requestFacts(order) {
  const warned = warnedFields(order).map((name) => (TRIP.includes(name) ? "trip" : name));
  /** @param {import("../dom.js").Child} value */
  const marked = (value) => h("div", "warned", icon("warn"), h("div", {}, value));
  return facts(allFacts(order).map(([name, label, value]) =>
    [label, value && warned.includes(name) ? marked(value) : value],
  ));
}

/** @param {Api.OrderRequest & Partial<Api.Order>} order @returns {Fact[]} */
function allFacts(order) {
  const cap = order.max_fare_fen;
  const capText = cap == null ? t("order.noCap") : t("order.each", { fare: money(cap) });
  const widened = order.same_city && h("p", "muted", t("order.sameCity"));
  return [
    ["distributor", t("order.distributor"), !isDistributor() && order.distributor],
    ["mode", t("order.mode"), word("mode", order.mode)],
    ["trip", t("order.trip"), [trip(order), widened]],
    ["dates", t("order.dates"), order.dates.map((date) => h("p", {}, fullDay(date)))],
    ["classes", t("order.classes"), list(order.classes.map((one) => word("class", one)))],
    ["trains", t("order.trains"), list(order.trains) || t("app.any")],
    ["train_types", t("order.trainTypes"), list(order.train_types.map(trainType))],
    ["exclude_trains", t("order.excluded"), list(order.exclude_trains)],
    ["depart", t("order.departWindow"), order.depart],
    ["arrive_by", t("order.arriveBy"), order.arrive_by && moment(order.arrive_by)],
    ["max_fare_fen", t("order.maxFare"), capText],
    ["deadline", t("order.deadline"), order.deadline && moment(order.deadline)],
    ["seats", t("order.seatsWanted"), order.seats],
    ...optionFacts(order),
    ["waitlist", t("waitlist.title"), order.waitlist && t("buying.joins")],
    ["suppliers", t("buying.suppliers"), list(order.suppliers ?? [])],
    ["priority", t("order.priority"), order.priority],
    ["reason", t("order.lastReason"), order.reason],
  ];
}

/** @param {string} type A letter, or `other`. */
const trainType = (type) => (type === "other" ? t("order.otherTrains") : type);

/** Each has a value only if the order asks for it. @param {Api.Options} order @returns {Fact[]} */
export function optionFacts({ split, longer_ride: ride, transfer, places }) {
  return [
    ["split", t("options.split"), split !== "never" && split && word("split", split)],
    ["longer_ride", word("plan", "longer_ride"), ride && [
      h("p", {}, t("options.stops", { before: ride.before, after: ride.after })),
      h("p", "muted", t("options.maxExtra", { extra: money(ride.max_extra_fen) })),
    ]],
    ["transfer", word("plan", "transfer"), transfer && [
      h("p", {}, list(transfer.via.map(stationName)) || t("options.viaPicked")),
      h("p", "muted", t("options.waits", { least: transfer.min_wait, most: transfer.max_wait })),
    ]],
    ["places", t("options.places"), places !== "preferred" && places && word("places", places)],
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
