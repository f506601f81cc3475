// Reads an order's refunds: whose seats have gone back, and whose still can.

import { partsOf } from "./plan.js";

/** @param {Api.Order} order */
export const ticketsOf = (order) => partsOf(order).filter((part) => part.issued);

/**
 * The refund that has taken a passenger's seat back, or still may.
 * @param {Api.Order} order @param {Api.TicketPart} ticket @param {number} passenger
 */
export function refundOf({ refunds = [] }, ticket, passenger) {
  return refunds.find(({ state, hold_id, passengers }) =>
    state !== "refused" && hold_id === ticket.hold_id && passengers.includes(passenger),
  );
}

/**
 * A passenger's tickets for which no refund has been asked. A transfer gives each two.
 * @param {Api.Order} order @param {number} passenger
 */
export function ticketsToRefund(order, passenger) {
  return ticketsOf(order).filter(
    (ticket) => ticket.passengers.includes(passenger) && !refundOf(order, ticket, passenger),
  );
}

/** Those who have such a ticket, as indexes into the order's list. @param {Api.Order} order */
export function passengersToRefund(order) {
  return [...order.passengers.keys()].filter((one) => ticketsToRefund(order, one).length > 0);
}

/**
 * Those on a ticket whose money has not come back, though it may have been asked for.
 * @param {Api.Order} order @param {Api.TicketPart} ticket
 */
export function unrefunded(order, ticket) {
  return ticket.passengers.filter((one) => refundOf(order, ticket, one)?.state !== "refunded");
}

/** @param {Api.Order} order */
export function unrefundedTickets(order) {
  return ticketsOf(order).filter((ticket) => unrefunded(order, ticket).length > 0);
}
