// The routes that most orders wait on, and those whose sale is about to open.

import { get } from "../api.js";
import { h, patch } from "../dom.js";
import { beijing, day, dayAndTime, duration, number } from "../format.js";
import { t, word } from "../i18n.js";
import { say } from "../messages.js";
import { cities } from "../stations.js";
import { card, heading, table, unread } from "../ui/panels.js";

/** @typedef {import("../ui/panels.js").Column<Api.RouteFigures>} Column */

const REFRESH_MS = 5000;

/** @param {import("../main.js").Visit} visit */
export function routesPage({ scope }) {
  const content = h("div", "routes stack", unread());
  /** @type {() => Promise<Api.Routes>} */
  const load = () => get("admin/routes");
  scope.every(REFRESH_MS, load, ({ routes, openings }) =>
    patch(content,
      card({ title: t("routes.busiest"), about: t("routes.busiestAbout") },
        table(routes, t("routes.none"), [...demand(), ...supply(), period()], ordersOn),
      ),
      card({ title: t("routes.openings"), about: t("routes.openingsAbout") },
        table(openings, t("routes.noOpenings"), [...demand(), opening()], ordersOn),
      ),
    ),
  );
  return [heading(word("page", "routes"), t("routes.about")), content];
}

/** @param {Api.RouteFigures} route */
const ordersOn = ({ from, to, date }) => `#/orders?${new URLSearchParams({ from, to, date })}`;

/** @returns {Column[]} */
function demand() {
  return [
    [t("routes.route"), (one) =>
      h("strong", "place", h("a", { href: ordersOn(one) }, cities(one)))],
    [t("app.date"), (one) => h("span", "place", day(one.date))],
    [t("routes.waiting"), (one) => number(one.orders), "numeric"],
  ];
}

/** @returns {Column[]} */
function supply() {
  return [
    [t("routes.seatsNow"), ({ seats_now: seats }) =>
      seats == null ? t("routes.notPolled") : number(seats), "numeric"],
    [t("routes.seatsSeen"), (one) => number(one.seats_seen), "numeric"],
    [t("routes.lastSeen"), (one) => timeOrDash(one.seats_last_seen_at), "numeric"],
    [t("routes.tickets"), (one) => number(one.tickets), "numeric"],
  ];
}

/** @returns {Column} */
const period = () => [t("routes.period"), ({ period_ms: millis, period_message: why }) =>
  millis == null ? "–" : h("div", {}, duration(millis), h("p", "muted sentence", say(why)))];

/** @returns {Column} */
const opening = () => [t("routes.opens"), (one) => opens(one.opens_at), "numeric"];

/** Before presale only the day is known, and a node gives its start. @param {string | null} time */
function opens(time) {
  const [date, hour] = time ? beijing(time).split("T") : [];
  return hour === "00:00:00" ? h("time", {}, day(date)) : timeOrDash(time);
}

/** @param {string | null} time */
const timeOrDash = (time) => (time ? h("time", {}, dayAndTime(time)) : "–");
