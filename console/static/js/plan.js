// Reads an order's plan: its parts, the legs that they make, and what is still missing.

import { cityName } from "./stations.js";

/**
 * The parts that share a stretch. A transfer has two, and any other plan has one.
 * @template {Api.Ride} Part
 * @typedef {{ board: string, alight: string, parts: Part[] }} Leg
 */

/**
 * Some passengers who have no seat on a stretch.
 * @typedef {object} Gap
 * @property {"whole" | "first" | "second"} section
 * @property {string[]} from
 * @property {string[]} to
 * @property {string[]} names
 */

/**
 * Those that are held or issued, in travel order.
 * @param {Api.Order} order @returns {Api.TicketPart[]}
 */
export function partsOf({ tickets, ticket, state, passengers }) {
  if (tickets) return tickets;
  if (!ticket) return [];
  // A node of an older release buys for the whole party on one offer.
  return [{
    ...ticket,
    issued: state === "ticketed",
    passengers: passengers.map((_, index) => index),
    board: ticket.from,
    alight: ticket.to,
    board_at: `${ticket.date}T${ticket.depart}:00+08:00`,
    extra_fen: 0,
  }];
}

/** @param {Api.Order} order */
export const hasTickets = (order) => partsOf(order).some((part) => part.issued);

/** @template {Api.Ride} Part @param {Part[]} parts @returns {Leg<Part>[]} */
export function legsOf(parts) {
  /** @type {Leg<Part>[]} */
  const legs = [];
  for (const part of parts) {
    const { board, alight } = part;
    const leg = legs.find((one) => one.board === board && one.alight === alight);
    if (leg) leg.parts.push(part);
    else legs.push({ board, alight, parts: [part] });
  }
  return legs;
}

/** Whether its ticket names other stations than those that are travelled between. */
export function isLonger(/** @type {Api.Ride} */ { from, to, board, alight }) {
  return from !== board || to !== alight;
}

/** Nothing if a supplier has named no total. @param {Api.TicketPart[]} parts */
export function totalOf(parts) {
  if (parts.some((part) => part.total_fen == null)) return null;
  return parts.reduce((sum, part) => sum + (part.total_fen ?? 0), 0);
}

/**
 * Where the party gets on and off. With `same_city`, its tickets may name other stations than
 * it asked for.
 * @param {Api.Order} order
 */
export function endsOf(order) {
  const legs = legsOf(partsOf(order));
  const sections = legs.length ? sectionsOf(order, legs) : [order];
  return { from: sections[0].from, to: sections[sections.length - 1].to };
}

/** None unless the order has only some of its tickets. @param {Api.Order} order */
export function gapsOf(order) {
  if (order.state === "ticketed" || !hasTickets(order)) return [];
  const parts = partsOf(order);
  const gaps = sectionsOf(order, legsOf(parts)).map(({ leg, ...section }) => {
    const seated = leg?.parts.flatMap((part) => part.passengers) ?? [];
    const unseated = order.passengers.filter((_, index) => !seated.includes(index));
    return { ...section, names: unseated.map((one) => one.name) };
  });
  return gaps.filter((gap) => gap.names.length > 0);
}

/**
 * The stretches that the party needs, each with the leg that it has there. A part does not say
 * which of a transfer it is for, so a lone leg is told by the end of the trip that it lacks.
 * @param {Api.Order} order @param {Leg<Api.TicketPart>[]} legs At least one.
 * @returns {(Omit<Gap, "names"> & { leg?: Leg<Api.TicketPart> })[]}
 */
function sectionsOf(order, [leg, next]) {
  const own = { from: [leg.board], to: [leg.alight], leg };
  if (next) {
    const second = { from: [next.board], to: [next.alight], leg: next };
    return [{ section: "first", ...own }, { section: "second", ...second }];
  }
  if (order.transfer && !isAmong(order.to, leg.alight, order)) {
    return [{ section: "first", ...own }, { section: "second", from: own.to, to: order.to }];
  }
  if (order.transfer && !isAmong(order.from, leg.board, order)) {
    return [{ section: "first", from: order.from, to: own.from }, { section: "second", ...own }];
  }
  return [{ section: "whole", ...own }];
}

/** @param {string[]} ends @param {string} station @param {Api.Order} order */
function isAmong(ends, station, { same_city, transfer }) {
  if (!same_city || transfer?.via.includes(station)) return ends.includes(station);
  return ends.map(cityName).includes(cityName(station));
}
