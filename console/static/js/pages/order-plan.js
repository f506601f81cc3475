// What an order holds or has bought, as a traveller needs it: a card for each leg.

import { h } from "../dom.js";
import { dayAndTime, moment, money } from "../format.js";
import { t, word } from "../i18n.js";
import { changeText, gapText, placeText, ticketText, trainOf } from "../plan-text.js";
import { gapsOf, isLonger, legsOf, partsOf, totalOf } from "../plan.js";
import { refundOf } from "../refunds.js";
import { stationName, trip } from "../stations.js";
import { badge, facts, notice, status } from "../ui/panels.js";

/** @typedef {import("../plan.js").Leg<Api.TicketPart>} Leg */

/** Nothing if no part is held or issued. @param {Api.Order} order */
export function planCards(order) {
  const parts = partsOf(order);
  const legs = legsOf(parts);
  return parts.length > 0 && h("div", "stack tight plan",
    gapsOf(order).map((gap) => notice("warn", gapText(gap))),
    legs.map((leg, index) => [
      index > 0 && notice("info", changeText(legs[index - 1], leg)),
      legCard(leg, order),
    ]),
    parts.length > 1 && h("p", "plan-total",
      t("plan.totalOfAll", { n: parts.length }),
      h("strong", {}, money(totalOf(parts))),
    ),
  );
}

/** A line for each thing that sets the plan apart from a plain ticket. @param {Api.Order} order */
export function planLines(order) {
  const parts = partsOf(order);
  const legs = legsOf(parts);
  const issued = parts.filter((part) => part.issued).length;
  const longer = parts.filter(isLonger).map((part) => t("plan.ticketFor", { trip: trip(part) }));
  const lines = [
    ...legs.slice(1).map((leg, index) => changeText(legs[index], leg)),
    ...new Set(longer),
    parts.length > 1 && t("plan.partsIssued", { issued, n: parts.length }),
  ];
  return [
    ...lines.map((line) => line && h("p", "plan-line muted", line)),
    ...gapsOf(order).map((gap) => h("p", "plan-line gap", gapText(gap))),
  ];
}

/** @param {Leg} leg @param {Api.Order} order */
function legCard(leg, order) {
  const [{ board_at, alight_at }] = leg.parts;
  return h("section", `card ticket ${leg.parts.every((part) => part.issued) ? "good" : "warn"}`,
    h("h2", "journey",
      h("strong", {}, stationName(leg.board)),
      h("span", {}, trainOf(leg)),
      h("strong", {}, stationName(leg.alight)),
    ),
    facts([
      [t("order.departs"), dayAndTime(board_at)],
      [t("plan.arrives"), alight_at && dayAndTime(alight_at)],
    ]),
    leg.parts.map((part) => partDetails(part, order)),
  );
}

/** @param {Api.TicketPart} part @param {Api.Order} order */
function partDetails(part, order) {
  const { issued, issued_at, expires_at, extra_fen } = part;
  const ends = { board: stationName(part.board), alight: stationName(part.alight) };
  /** @param {number} passenger @param {number} index */
  const rider = (passenger, index) => {
    const [seat, refund] = [part.seats[index], refundOf(order, part, passenger)];
    return h("li", {},
      h("p", {},
        h("strong", {}, order.passengers[passenger]?.name),
        " ",
        placeText(seat),
        refund && [" ", status("refund", refund.state)],
      ),
      seat?.ticket_number && h("p", "muted", t("plan.ownNumber", { number: seat.ticket_number })),
    );
  };
  return h("div", "part stack tight",
    h("header", {},
      h("h3", {}, word("class", part.class)),
      issued ? badge("good", t("plan.issued")) : badge("warn", t("plan.onlyHeld")),
    ),
    isLonger(part) && notice("info", [
      h("span", "line", ticketText(part)),
      h("span", "line", t("plan.rideOnly", ends)),
    ]),
    facts([
      [t("order.seats"), h("ul", {}, part.passengers.map(rider))],
      [t("order.total"), money(part.total_fen)],
      [t("plan.extra"), isLonger(part) && t("plan.extraIncluded", { extra: money(extra_fen) })],
      [t("suppliers.supplier"), part.supplier],
      [t("order.ticketNumber"), part.ticket_number],
      [t("plan.issuedAt"), issued_at && moment(issued_at)],
      [t("order.heldUntil"), !issued && expires_at && moment(expires_at)],
    ]),
  );
}
