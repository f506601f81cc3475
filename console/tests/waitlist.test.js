// The railway's waitlist, an order's suppliers and metadata, and a supplier's refusal.

import assert from "node:assert/strict";
import { test } from "node:test";

import { answer, bodies, field, press, row, see, watchWrites } from "./browser.js";
import { party } from "./journeys.js";
import { suite } from "./suite.js";
import { FULL_SERVICE, travelDate } from "./system.js";

const { system, visit, fault } = suite({ east: FULL_SERVICE, west: {} });

const MARKUP = "<img src=x onerror=alert(1)>";

test("an order is placed on the waitlist, amended, and wins its ticket there", async (t) => {
  const date = travelDate(3);
  const page = await visit(t, "orders");
  await press(page, "New order");
  await field(page, "From").fill("北京南");
  await field(page, "To").fill("上海虹桥");
  await field(page, "Trains").fill("G1");
  await press(page, "Second");
  await field(page, "Also join the railway's waitlist").check();
  await field(page, "Name").fill("测试甲");
  await field(page, "Document").selectOption("Passport");
  await field(page, "Document number").fill("E10000001");
  await page.getByText("More options").click();
  await field(page, "Later dates").fill(date);
  await press(page, "east");
  for (const value of [MARKUP, "again"]) {
    await press(page, "Add metadata");
    await field(page, "Key").last().fill("desk");
    await field(page, "Value").last().fill(value);
  }
  await press(page, "Review order");
  await see(page, "The metadata has the key “desk” twice.");
  await field(page, "Key").last().fill("note");
  await press(page, "Review order");
  await press(page, "Place order");
  await see(page.getByRole("heading", { level: 1 }), "Waitlisted");
  await see(page, MARKUP);

  const writes = watchWrites(page);
  await press(page, "Amend");
  await press(page.getByRole("dialog").locator(".bar.passenger").last(), "Remove");
  await answer(page, "Save");
  const { version } = bodies(writes)[0];
  assert.deepEqual(bodies(writes), [{ metadata: { desk: MARKUP }, version }]);

  const offer = { date, train: "G1", from: "VNP", to: "AOH", class: "second" };
  await system.sim("POST", "seats", [{ ...offer, seats: 1, waitlist_first: true }]);
  await see(page, "Waitlist won a ticket");
  await see(page, "Issued at");
  const order = await system.admin("GET", new URL(page.url()).hash.slice(2));
  assert.deepEqual(order.suppliers, ["east"]);
  await see(page, `Ticket ${order.tickets[0].seats[0].ticket_number}`);
});

test("an entry whose withdrawal goes unanswered is settled by hand", async (t) => {
  const { id } = await system.order("agency", {
    reference: "stuck",
    dates: [travelDate(4)],
    classes: ["second", "first"],
    waitlist: true,
  });
  await system.orderWhen(id, ({ waitlisted }) => waitlisted?.state === "queued");
  await fault(t, "supplier", { refuse_releases: true });
  const page = await visit(t, `orders/${id}`);
  await press(page, "Cancel order");
  await answer(page, "Cancel order");
  await see(page, "The order ends once its waitlist entry is proven closed without a ticket.");

  await page.getByRole("link", { name: "Suppliers" }).click();
  await press(row(page, id), "Resolve");
  await field(page, "Outcome").selectOption("Ticketed");
  await field(page, "Choice that was ticketed").selectOption("1");
  await field(page, "Ticket number").fill("E123");
  await field(page, "Reason").fill("by telephone");
  await answer(page, "Record outcome");
  await see(page, "No withdrawal or refund is unanswered.");
  const { ticket } = await system.admin("GET", `orders/${id}`);
  assert.deepEqual([ticket.class, ticket.ticket_number], ["first", "E123"]);
});

test("a refusal names its passenger, and quotes the supplier as text", async (t) => {
  await fault(t, "supplier", { refuse: "passenger", refuse_passenger: 1, refuse_message: MARKUP });
  const dates = [travelDate(5)];
  await system.putOnSale(dates[0], ["G1", "VNP", "AOH", "second", 2]);
  const asked = { reference: "refused", dates, passengers: party(2) };
  const { id } = await system.order("agency", asked);
  const page = await visit(t, `orders/${id}`, { locale: "zh-CN" });
  await page.getByText("供应商 east 最近一次因乘客 测试乙 拒单").waitFor();
  await see(page, `供应商说明：“${MARKUP}”`);
});
