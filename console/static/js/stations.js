// Names for the telecodes in the API's answers, and telecodes for what an operator types.

import { get } from "./api.js";
import { list } from "./format.js";
import { t } from "./i18n.js";

const CANDIDATES_SHOWN = 8;

/** @type {Map<string, Api.Station>} */
let table = new Map();

/** Never fails: until a node has its station table, telecodes stand in for names. */
export async function loadStations() {
  if (table.size) return;
  /** @type {{ stations: Api.Station[] }} */
  const { stations } = await get("stations").catch(() => ({ stations: [] }));
  table = new Map(stations.map((station) => [station.code, station]));
}

/**
 * The telecode of the one station that the text can mean.
 * @param {string} typed A name, a telecode, or pinyin.
 */
export async function findStation(typed) {
  const q = typed.normalize("NFKC").trim().toUpperCase().replace(/(?<=.)站$/, "");
  /** @type {{ stations: Api.Station[] }} */
  const { stations } = q ? await get("stations", { q }) : { stations: [] };
  if (!stations.length) throw new Error(t("station.unknown", { typed }));
  const exact = stations.find(({ name, code }) => [q, `${q}站`].includes(name) || code === q);
  if (!exact && stations.length > 1) {
    const names = list(stations.slice(0, CANDIDATES_SHOWN).map((one) => one.name));
    throw new Error(t("station.ambiguous", { typed, names }));
  }
  const station = exact ?? stations[0];
  await loadStations();
  // It may have opened since the table was loaded.
  table.set(station.code, station);
  return station.code;
}

/** @param {string} code */
export const stationName = (code) => table.get(code)?.name ?? code;

/** @param {{ from: string | string[], to: string | string[] }} ends */
export function trip({ from, to }) {
  return [from, to].map((end) => list([end].flat().map(stationName))).join(" → ");
}

/** @param {{ from: string, to: string }} ends */
export function cities({ from, to }) {
  return [from, to].map(cityName).join(" → ");
}

/**
 * Equal for trips that a node polls as one route. Within one city, the stations count.
 * @param {{ from: string, to: string, date?: string }} route
 */
export function routeKey({ from, to, date }) {
  const ends = cityName(from) === cityName(to) ? [from, to] : [from, to].map(cityName);
  return [...ends, date].join(" ");
}

/** @param {string} code */
export const cityName = (code) => table.get(code)?.city ?? code;
