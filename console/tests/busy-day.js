// Gives a node something to show on every page.

import { party } from "./journeys.js";
import { travelDate, until } from "./system.js";

/** Its supplier must have `FULL_SERVICE`. @returns An order in each of three states. */
export async function busyDay(system) {
  const place = (reference, days, fields) => {
    const dates = [travelDate(days)];
    return system.order("agency", { reference, dates, passengers: party(1), ...fields });
  };
  const orders = {
    waiting: await place("waiting", 2, { dates: [travelDate(2), travelDate(40)] }),
    held: await place("held", 3, { mode: "hold" }),
    ticketed: await place("ticketed", 4),
  };
  for (const days of [3, 4]) await system.releaseSeat(travelDate(days));
  for (const state of ["held", "ticketed"]) {
    await system.orderWhen(orders[state].id, (order) => order.state === state);
  }

  await system.sim("PUT", "inbox/deaf", { status: 500 });
  await system.distributor("deaf", { webhook_url: system.inbox("deaf"), daily_limit_fen: 900_000 });
  const unheard = await system.order("deaf", { reference: "unheard", dates: [travelDate(5)] });
  await system.admin("POST", `orders/${unheard.id}/cancel`, { reason: "行程有变" });
  await system.admin("POST", "admin/distributors/deaf/rotate-key");
  await system.admin("PATCH", "admin/distributors/deaf", { max_live_orders: 500 });

  await system.issueStrayTicket("0001", travelDate(6));
  await system.admin("POST", "admin/reconcile", { since: new Date(Date.now() - 3_600_000) });
  const overrides = [{ from: "广州南", to: "成都东", period_ms: 9000 }];
  await system.admin("PUT", "admin/frequency", { overrides });
  await system.operator("王芳", "agent");
  await until("the failures to be reported", async () => {
    const { failing_webhooks, incidents } = await system.admin("GET", "admin/overview");
    return failing_webhooks.length && incidents.unexplained;
  });
  return orders;
}
