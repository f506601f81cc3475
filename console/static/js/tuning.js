// Changes to the pauses and overrides. The API replaces a whole list, so each change starts from
// the list as it is now, and not as this tab last showed it.

import { get, send } from "./api.js";
import { duration } from "./format.js";
import { t } from "./i18n.js";
import { cities, routeKey } from "./stations.js";

export const FREQUENCY = "admin/frequency";

/** @type {Promise<unknown>} */
let lastRevision = Promise.resolve();

/**
 * One at a time, so that two quick presses do not both start from the same list.
 * @param {(now: Api.Frequency) => object} change
 */
function revise(change) {
  const revision = Promise.allSettled([lastRevision])
    .then(() => get(FREQUENCY))
    .then((now) => send("PUT", FREQUENCY, change(now)));
  lastRevision = revision;
  return revision;
}

/** @param {"polling" | "booking"} work @param {boolean} paused */
export const setPaused = (work, paused) => send("PUT", FREQUENCY, { paused: { [work]: paused } });

/** @param {string} name @param {boolean} isPaused */
export function setSupplierPaused(name, isPaused) {
  return revise(({ paused }) => {
    const others = paused.suppliers.filter((other) => other !== name);
    const suppliers = isPaused ? [...others, name] : others;
    return { paused: { suppliers }, expected: { paused } };
  });
}

/**
 * Refuses to replace or remove an override other than the one that the operator saw.
 * @param {Api.Override | undefined} seen @param {Api.Override | undefined} wanted
 */
export function replaceOverride(seen, wanted) {
  return revise(({ overrides }) => {
    const stored = overrides.find((one) => isSameRoute(one, seen));
    if (stored && stored.period_ms !== seen?.period_ms) {
      throw new Error(t("frequency.changedMeanwhile", describe(stored)));
    }
    if (seen && wanted && !stored) throw new Error(t("frequency.removedMeanwhile"));
    const kept = overrides.filter((one) => one !== stored);
    const rival = kept.find((one) => isSameRoute(one, wanted));
    if (rival) throw new Error(t("frequency.overrideExists", describe(rival)));
    return { overrides: wanted ? [...kept, wanted] : kept, expected: { overrides } };
  });
}

/** @param {Api.Override} one @param {Api.Override | undefined} other */
const isSameRoute = (one, other) => !!other && routeKey(one) === routeKey(other);

/** @param {Api.Override} override */
const describe = (override) => ({ cities: cities(override), period: duration(override.period_ms) });
