// Looks up the trains and seats between two stations.

import { keepInAddress } from "../address.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { dateIn, day, duration, moment, money } from "../format.js";
import { refuseFar } from "../horizon.js";
import { t, word } from "../i18n.js";
import { stationName, trip } from "../stations.js";
import { Answer } from "../ui/answer.js";
import { button, checkbox, field, form, input, submit } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { card, heading, notice, status, table } from "../ui/panels.js";
import { stationInput } from "../ui/station-input.js";

const DAY_MINUTES = 24 * 60;

/** @param {import("../main.js").Visit} visit */
export function seatsPage({ query }) {
  const [from, to] = ["from", "to"].map((name) =>
    stationInput(stationName(query.get(name) ?? ""), { name, required: true }),
  );
  const value = query.get("date") ?? dateIn(1);
  const date = input({ name: "date", type: "date", required: true, value });
  const sameCity = input({ type: "checkbox", checked: query.get("same_city") === "true" });

  const lookUp = () => {
    refuseFar("date", date.value);
    const asked = {
      from: from.box.value,
      to: to.box.value,
      date: date.value,
      same_city: String(sameCity.checked),
    };
    keepInAddress(asked);
    answer.show(async () => timetable(await get("seats", asked), widen));
  };
  const widen = () => {
    sameCity.checked = true;
    search.requestSubmit();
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
  const answer = new Answer(search, t("seats.prompt"));
  // Once it is on the page.
  if (query.has("from")) queueMicrotask(() => search.requestSubmit());
  return [heading(word("page", "seats"), t("seats.about")), search, answer.element];
}

/** @param {Api.Timetable} answer @param {() => void} widen Asks again, for the whole cities. */
function timetable({ date, observed_at, stale, trains, other_trains: others }, widen) {
  const time = moment(observed_at);
  const title = t("seats.found", { date: day(date), n: trains.length });
  const [opens] = trains.flatMap((train) => opening(train) ?? []).sort();
  return [
    stale && notice("warn", t("seats.stale", { time })),
    opens && notice("info", t("seats.firstOpens", { time: opens })),
    !!others && notice("info", t("seats.others", { n: others }), button(t("seats.widen"), widen)),
    card({ title, about: t("seats.observed", { time }) },
      table(trains, t("seats.none"), [
        [t("seats.train"), (train) => h("strong", {}, train.train)],
        [t("order.trip"), (train) => [runs(train) && times(train), h("p", "muted", trip(train))]],
        [t("seats.duration"), (train) =>
          runs(train) ? duration(train.duration_min * 60_000) : "–"],
        [t("app.state"), standing],
        [t("order.seats"), (train) =>
          runs(train) ? h("div", "offers", Object.entries(train.seats).map(offer)) : "–"],
      ]),
    ),
  ];
}

/** The railway gives a suspended one nonsense for times. @param {Api.Train} train */
const runs = (train) => train.status !== "suspended";

/** Nothing unless its sale is still to open. @param {Api.Train} train */
function opening({ status: state, sale_start: start }) {
  return state === "not_on_sale" && start && Date.parse(start) > Date.now() ? moment(start) : null;
}

/** @param {Api.Train} train */
function standing(train) {
  const time = opening(train);
  return [
    status("train", train.status),
    time && h("p", "muted detail", t("seats.opensAt", { time })),
  ];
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
