// What an order asks for and what it holds, as its page and its dialogs show them.

import { h } from "../dom.js";
import { day, fullDay, list, moment, money } from "../format.js";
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
    [t("order.priority"), order.priority],
  ]);
}

/** @param {Api.Passenger[]} passengers */
export function passengerList(passengers) {
  /** @param {Api.Passenger} one */
  const row = ({ name, ticket, id_type, id_number }) =>
    h("li", {},
      h("strong", {}, name),
      h("p", "muted", `${word("ticket", ticket)} · ${word("idType", id_type)} ${id_number}`),
    );
  return h("ul", "stack tight", passengers.map(row));
}

/** @param {Api.Ticket} ticket @param {string} state */
export function ticketCard(ticket, state) {
  const issued = state === "ticketed";
  const seats = ticket.seats.flatMap(({ coach, seat }) =>
    coach ? t("order.seat", { coach, seat: seat ?? "" }) : [],
  );
  return h("section", `card ticket ${issued ? "good" : "warn"}`,
    h("div", "journey",
      h("strong", {}, stationName(ticket.from)),
      h("span", {}, ticket.train),
      h("strong", {}, stationName(ticket.to)),
    ),
    facts([
      [t("order.departs"), `${day(ticket.date)} ${ticket.depart}`],
      [t("order.class"), word("class", ticket.class)],
      [t("order.seats"), list(seats)],
      [t("order.total"), money(ticket.total_fen)],
      [t("suppliers.supplier"), ticket.supplier],
      [t("order.ticketNumber"), ticket.ticket_number],
      [t("order.heldUntil"), !issued && ticket.expires_at && moment(ticket.expires_at)],
    ]),
  );
}
