// Acts on an order only if it is still the version that the operator was looking at.

import { Problem, get, path, send } from "./api.js";
import { hasStatus } from "./problems.js";

/**
 * Each gives nothing once it is done, or the order as it is now if it changed first.
 * @typedef {Promise<Api.Order | undefined>} Outcome
 */

/** @param {Api.Order} seen @returns {Outcome} */
export function confirmAsSeen(seen) {
  const body = { version: seen.version };
  return unlessChanged(seen, () => send("POST", path`orders/${seen.id}/confirm`, body));
}

/** @param {Api.Order} seen @param {Api.Amendment} terms @returns {Outcome} */
export function amendAsSeen(seen, terms) {
  const route = path`orders/${seen.id}`;
  return unlessChanged(seen, async () => {
    try {
      await send("PATCH", route, { ...terms, version: seen.version });
    } catch (error) {
      // A node of the first release gives no code, and refuses `version` as an unknown field.
      const mayBeThat = error instanceof Problem && error.status === 422 && !error.code;
      if (!mayBeThat) throw error;
      await send("PATCH", route, terms);
    }
  });
}

/** @param {Api.Order} seen @param {() => Promise<unknown>} act @returns {Outcome} */
async function unlessChanged(seen, act) {
  const read = () => get(path`orders/${seen.id}`);
  // A node of the first release checks no version, so the console looks first.
  const before = await read();
  if (before.version !== seen.version) return before;
  try {
    await act();
    return undefined;
  } catch (error) {
    const after = hasStatus(error, 409) ? await read() : seen;
    if (after.version !== seen.version) return after;
    throw error;
  }
}
