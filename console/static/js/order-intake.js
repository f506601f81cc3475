// Places orders, as a distributor or as an operator for one.

import { path, sendSlow } from "./api.js";
import { isDistributor } from "./session.js";

/**
 * Even one order goes as a batch, whose result tells a new order (201) from a repeat (200).
 * @param {string} distributor @param {Api.OrderRequest[]} orders
 * @param {{ dryRun?: boolean }} [how]
 * @returns {Promise<Api.BatchResult[]>}
 */
export async function placeOrders(distributor, orders, { dryRun } = {}) {
  const owner = isDistributor() ? "" : path`admin/distributors/${distributor}/`;
  const route = `${owner}orders/batch${dryRun ? "?dry_run=true" : ""}`;
  return (await sendSlow("POST", route, { orders })).results;
}

/** Its reference was there already, with the same content. @param {Api.BatchResult} result */
export const isRepeat = ({ status }) => status === 200;
