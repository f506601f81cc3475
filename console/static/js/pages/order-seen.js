// The seats that were on sale while an ended order watched, and why it took none of them.

import { h } from "../dom.js";
import { day, moment, money } from "../format.js";
import { t, word } from "../i18n.js";
import { seatsLeft } from "../plan-text.js";
import { trip } from "../stations.js";
import { badge, table } from "../ui/panels.js";

/** Nothing if there were none. @param {Api.Sighting[]} seen */
export function sightings(seen) {
  return seen.length > 0 && h("div", "route stack tight",
    h("h3", {}, t("seen.title")),
    table(seen, "", [
      [t("seats.train"), (one) => [
        h("strong", {}, one.train),
        h("p", {}, h("time", {}, `${day(one.date)} ${one.depart}`)),
        h("p", "muted", trip(one)),
      ]],
      [t("order.seats"), (one) => [
        `${word("class", one.class)} × ${seatsLeft(one.count)}`,
        h("p", "muted", money(one.fare_fen)),
      ]],
      [t("seen.at"), (one) => h("time", "muted", moment(one.at))],
      [t("app.reason"), ({ mismatch }) =>
        mismatch ? badge("plain", word("mismatch", mismatch)) : badge("warn", t("seen.missed"))],
    ]),
  );
}
