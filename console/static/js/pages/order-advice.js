// The other ways home for a watching order: what is on sale now, and the routes watched for it.

import { h } from "../dom.js";
import { clock, day, money } from "../format.js";
import { t, word } from "../i18n.js";
import { changeText, legText, seatsLeft, ticketText, trainOf } from "../plan-text.js";
import { isLonger, legsOf } from "../plan.js";
import { cities } from "../stations.js";
import { badge, card, table } from "../ui/panels.js";

/** @param {Api.Order} order @param {Api.Explanation} explanation */
export function advice(order, { alternatives = [], fallback_routes: fallbacks = [] }) {
  const party = order.passengers.length || (order.seats ?? 1);
  return [
    alternatives.length > 0 &&
      card({ title: t("advice.title"), about: t("advice.about") },
        alternatives.map((plan) => alternative(plan, party)),
      ),
    fallbacks.length > 0 &&
      card({ title: t("advice.fallbacks"), about: t("advice.fallbacksAbout") },
        table(fallbacks, "", [
          [t("frequency.cities"), cities],
          [t("app.date"), ({ date }) => day(date)],
          [t("advice.lastPoll"), ({ observed_at: time }) =>
            time ? clock(time) : word("route", "not_yet_polled")],
        ]),
      ),
  ];
}

/** @param {Api.Alternative} plan @param {number} party */
function alternative({ kind, asked, parts, total_fen, extra_fen }, party) {
  const legs = legsOf(parts);
  const seated = legs[0].parts.reduce((sum, part) => sum + part.seats, 0);
  const costs = [
    total_fen == null ? t("advice.noTotal") : t("advice.total", { total: money(total_fen) }),
    extra_fen > 0 && t("advice.extra", { extra: money(extra_fen) }),
    seated < party && t("advice.someOfParty", { n: seated, party }),
  ];
  return h("div", "route alternative stack tight",
    h("header", {},
      h("h3", {}, word("plan", kind)),
      asked ? badge("good", t("advice.asked")) : badge("plain", t("advice.notAsked")),
      h("small", "muted", costs.filter(Boolean).join(" · ")),
    ),
    legs.map((leg, index) => [
      index > 0 && h("p", "muted", changeText(legs[index - 1], leg)),
      h("div", {},
        h("p", {}, h("strong", {}, trainOf(leg)), " ", legText(leg)),
        leg.parts.map(offer),
      ),
    ]),
  );
}

/** @param {Api.PlanPart} part */
function offer(part) {
  const terms = [
    `${word("class", part.class)} × ${part.seats}`,
    part.fare_fen != null && t("order.each", { fare: money(part.fare_fen) }),
    t("advice.left", { n: seatsLeft(part.count) }),
  ];
  return [
    h("p", "muted", terms.filter(Boolean).join(" · ")),
    isLonger(part) && h("p", "muted", ticketText(part)),
  ];
}
