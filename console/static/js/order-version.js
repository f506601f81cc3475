// Acts on an order only if it is still the version that the operator was looking at.

import { Problem, get, path, send } from "./api.js";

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
      // A node of the first release refuses `version` as a field that it does not know.
      if (!isRefusal(error, 422, /^version: unknown field/)) throw error;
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
    if (isRefusal(error, 409, /^version:/)) return read();
    throw error;
  }
}

/** @param {unknown} error @param {number} status @param {RegExp} detail */
function isRefusal(error, status, detail) {
  return error instanceof Problem && error.status === status && detail.test(error.message);
}
