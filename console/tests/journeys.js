// Orders on the simulator's trains with stops, and the seats that answer each.

import { travelDate } from "./system.js";

const NAMES = ["测试甲", "测试乙", "测试丙"];

let documents = 0;

/** Each has a document of its own, so that no two orders are taken for one traveller's. */
export function party(size) {
  return NAMES.slice(0, size).map((name) => (
    { name, id_type: "passport", id_number: `E${String(++documents).padStart(8, "0")}` }
  ));
}

export const SPLIT = {
  size: 3,
  order: { from: "北京南", to: "苏州", trains: ["G103"], classes: ["second", "first"] },
  option: { split: "classes" },
  seats: [["G103", "VNP", "SZH", "second", 2], ["G103", "VNP", "SZH", "first", 1]],
};

export const ONE_BY_ONE = {
  ...SPLIT,
  option: { split: "one_by_one" },
  seats: SPLIT.seats.slice(0, 1),
};

export const TRANSFER = {
  size: 1,
  order: { from: "宿州", to: "杭州东", trains: ["G101", "G701"] },
  option: { transfer: { via: ["南京南"] } },
  seats: [["G101", "OXH", "NKH", "second", 1], ["G701", "NKH", "HGH", "second", 1]],
};

/** K599 leaves 北京西 the evening before it reaches 郑州. */
export const LONGER_RIDE = {
  size: 1,
  order: { from: "郑州", to: "武昌", trains: [], classes: ["hard_sleeper"] },
  option: { longer_ride: { before: 2, max_extra_fen: 50_000 } },
  seats: [["K599", "BXP", "WCN", "hard_sleeper", 1]],
  startsDaysBefore: 1,
};

/** Puts a journey's seats on sale, `days` from now, and places its order. */
export async function placeJourney(system, journey, days, fields) {
  await system.putOnSale(travelDate(days - (journey.startsDaysBefore ?? 0)), ...journey.seats);
  return system.order("agency", {
    reference: `journey-${documents}`,
    dates: [travelDate(days)],
    passengers: party(journey.size),
    ...journey.order,
    ...journey.option,
    ...fields,
  });
}
