// Names for the telecodes in the API's answers.

import { get } from "./api.js";
import { list } from "./format.js";

/** @type {Map<string, Api.Station>} */
let table = new Map();

/** Never fails: until a node has its station table, telecodes stand in for names. */
export async function loadStations() {
  if (table.size) return;
  /** @type {{ stations: Api.Station[] }} */
  const { stations } = await get("stations").catch(() => ({ stations: [] }));
  table = new Map(stations.map((station) => [station.code, station]));
}

/** @param {string} code */
export const stationName = (code) => table.get(code)?.name ?? code;

/** @param {{ from: string | string[], to: string | string[] }} ends */
export function trip({ from, to }) {
  return [from, to].map((end) => list([end].flat().map(stationName))).join(" → ");
}

/** @param {{ from: string, to: string }} ends */
export function cities({ from, to }) {
  return [from, to].map((code) => table.get(code)?.city ?? code).join(" → ");
}
