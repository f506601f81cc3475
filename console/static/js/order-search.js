// Finds orders. A node does bounded work for each call, so one page can take several.

import { send } from "./api.js";

/** The most that the console acts on at once. */
export const MAX_MATCHES = 10_000;
const MAX_PAGE = 1000;
/** A page is read again every few seconds, so it must not walk the whole table. */
const CALLS_FOR_A_PAGE = 20;
const CALLS_FOR_ALL = 500;
/** Within 63 bits. */
const ORDER_ID = /^(\d{1,18}|[1-8]\d{18})$/;

/**
 * Digits that start no reference are tried as an id.
 * @param {Api.OrderSearch} search @param {{ limit: string, cursor: string }} paging
 * @returns {Promise<Api.OrderPage & { search: Api.OrderSearch }>} With the search that found it.
 */
export async function findPage(search, { limit, cursor }) {
  const page = await gather(search, Number(limit), cursor, CALLS_FOR_A_PAGE);
  const { reference_prefix: typed, ...others } = search;
  if (page.orders.length || cursor || !ORDER_ID.test(String(typed))) return { ...page, search };
  const byId = { ...others, ids: [String(typed)] };
  const found = await gather(byId, 1, "", 1);
  return found.orders.length ? { ...found, next_cursor: null, search: byId } : { ...page, search };
}

/** @param {Api.OrderSearch} search */
export async function findAll(search) {
  const all = await gather(search, MAX_MATCHES + 1, "", CALLS_FOR_ALL);
  return { ...all, isTooWide: !!all.next_cursor || all.orders.length > MAX_MATCHES };
}

/**
 * @param {Api.OrderSearch} search @param {number} wanted @param {string} start A cursor, or empty.
 * @param {number} calls At most.
 * @returns {Promise<Api.OrderPage>}
 */
async function gather(search, wanted, start, calls) {
  /** @type {Api.OrderPage} */
  const all = { orders: [], next_cursor: start || null, complete: true };
  for (let call = 0; call < calls; call++) {
    const limit = Math.min(wanted - all.orders.length, MAX_PAGE);
    const paging = { limit, cursor: all.next_cursor ?? undefined, newest_first: true };
    /** @type {Api.OrderPage} */
    const page = await send("POST", "orders/search", { ...search, ...paging });
    all.orders.push(...page.orders);
    all.next_cursor = page.next_cursor;
    all.complete &&= page.complete;
    if (!page.next_cursor || all.orders.length >= wanted) break;
  }
  return all;
}
