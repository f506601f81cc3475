// A plan's changes, longer rides and gaps, in a traveller's words.

import { day, dayAndTime, duration, list } from "./format.js";
import { t, word } from "./i18n.js";
import { stationName, trip } from "./stations.js";

/** @typedef {import("./plan.js").Leg<Api.Ride>} Leg */

/** The railway counts to 20, and this stands for more. */
const PLENTY = 21;

/** @param {number} count */
export const seatsLeft = (count) => (count === PLENTY ? `${count}+` : count);

/** Its number where the party gets on. @param {Leg} leg */
export const trainOf = ({ parts: [first] }) => first.board_train ?? first.train;

/** @param {Leg} arriving @param {Leg} leaving */
export function changeText(arriving, leaving) {
  const [{ alight_at, train: arrivesOn }, { board_at, train }] = [arriving, leaving].map(
    (leg) => leg.parts[0],
  );
  const station = stationName(leaving.board);
  if (arrivesOn === train) return t("plan.changeSeats", { station, train });
  if (!alight_at) return t("plan.changeUntimed", { station, train });
  const wait = duration(Date.parse(board_at) - Date.parse(alight_at));
  return t("plan.change", { station, train, wait });
}

/** @param {Leg} leg */
export function legText(leg) {
  const [{ board_at, alight_at }] = leg.parts;
  /** @param {string} station @param {string | null} [time] */
  const stop = (station, time) => [stationName(station), time && dayAndTime(time)].join(" ");
  return `${stop(leg.board, board_at)} → ${stop(leg.alight, alight_at)}`;
}

/** What is printed on a longer ride's ticket. @param {Api.Ride} part */
export function ticketText(part) {
  const { train, date, depart } = part;
  return t("plan.ticketReads", { trip: trip(part), train, time: `${day(date)} ${depart}` });
}

/** @param {import("./plan.js").Gap} gap */
export function gapText(gap) {
  const values = { section: word("section", gap.section), trip: trip(gap), names: list(gap.names) };
  return t(gap.section === "whole" ? "plan.missing" : "plan.missingLeg", values);
}

/** A supplier may name any of a place's coach, number and berth, or none. */
export function placeText(/** @type {Api.Seat | undefined} */ place) {
  const { coach, seat, berth } = place ?? {};
  const names = [
    coach && t("plan.coach", { coach }),
    seat && t(berth ? "plan.berthNumber" : "plan.seat", { seat }),
    berth && word("berth", berth),
  ];
  return names.filter(Boolean).join(" · ") || t("plan.noPlace");
}
