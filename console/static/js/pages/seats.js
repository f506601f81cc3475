// Looks up the trains and seats between two stations.

import { get } from "../api.js";
import { h, patch } from "../dom.js";
import { dateIn, day, duration, moment, money } from "../format.js";
import { t, word } from "../i18n.js";
import { trip } from "../stations.js";
import { checkbox, field, form, input, submit } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { card, empty, heading, notice, status, table } from "../ui/panels.js";
import { stationInput } from "../ui/station-input.js";

const DAY_MINUTES = 24 * 60;

/** @param {import("../main.js").Visit} visit */
export function seatsPage({ query }) {
  const [from, to] = ["from", "to"].map((end) => stationInput(query.get(end) ?? ""));
  const date = input({ type: "date", required: true, value: query.get("date") ?? dateIn(1) });
  const sameCity = input({ type: "checkbox", checked: query.get("same_city") === "true" });
  const results = h("div", "stack", h("section", "card", empty(t("seats.prompt"))));

  const lookUp = async () => {
    const asked = {
      from: from.box.value,
      to: to.box.value,
      date: date.value,
      same_city: String(sameCity.checked),
    };
    history.replaceState(null, "", `#/seats?${new URLSearchParams(asked)}`);
    // An earlier answer must not stand under a question that has failed.
    patch(results);
    patch(results, timetable(await get("seats", asked)));
  };
  const onclick = () => ([from.box.value, to.box.value] = [to.box.value, from.box.value]);
  const swap = { type: "button", class: "button swap", "aria-label": t("seats.swap"), onclick };
  const search = form("card bar", lookUp,
    field(t("app.from"), from.element),
    h("button", swap, icon("swap")),
    field(t("app.to"), to.element),
    field(t("app.date"), date),
    checkbox(t("order.sameCity"), sameCity),
    submit(t("app.search")),
  );
  if (query.has("from")) search.dispatchEvent(new Event("submit", { cancelable: true }));
  return [heading(word("page", "seats"), t("seats.about")), search, results];
}

/** @param {Api.Timetable} answer */
function timetable({ date, observed_at, stale, trains }) {
  const time = moment(observed_at);
  const title = t("seats.found", { date: day(date), n: trains.length });
  return [
    stale && notice("warn", t("seats.stale", { time })),
    card({ title, about: t("seats.observed", { time }) },
      table(trains, t("seats.none"), [
        [t("seats.train"), (train) => h("strong", {}, train.train)],
        [t("order.trip"), (train) => [times(train), h("p", "muted", trip(train))]],
        [t("seats.duration"), (train) => duration(train.duration_min * 60_000)],
        [t("app.state"), (train) => [
          status("train", train.status),
          train.status === "not_on_sale" && opening(train),
        ]],
        [t("order.seats"), (train) => h("div", "offers", Object.entries(train.seats).map(offer))],
      ]),
    ),
  ];
}

/** @param {Api.Train} train */
function opening({ sale_start: start }) {
  return start && Date.parse(start) > Date.now() && h("p", "muted", moment(start));
}

/** @param {Api.Train} train */
function times({ depart, arrive, duration_min }) {
  const [hours, minutes] = depart.split(":").map(Number);
  const nights = Math.floor((hours * 60 + minutes + duration_min) / DAY_MINUTES);
  return h("strong", {}, `${depart} – ${arrive}`, nights > 0 && h("sup", {}, ` +${nights}`));
}

/** @param {[string, Api.Train["seats"][string]]} entry */
function offer([name, { count, more, fare_fen, berth_fares_fen = {} }]) {
  const berths = Object.entries(berth_fares_fen).map(([berth, fen]) =>
    h("small", "berth", `${word("berth", berth)} ${money(fen)}`),
  );
  return h("div", `offer ${count ? "good" : "plain"}`,
    h("span", {}, word("class", name)),
    h("strong", {}, more ? `${count}+` : count),
    h("small", {}, money(fare_fen)),
    berths,
  );
}
