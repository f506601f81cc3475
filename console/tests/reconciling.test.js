// Reconciling with suppliers, on request and after a loss in the database.

import assert from "node:assert/strict";
import { test } from "node:test";

import { answer, bodies, field, press, row, see, watchWrites } from "./browser.js";
import { suite } from "./suite.js";
import { FULL_SERVICE, travelDate } from "./system.js";

// Booking resumes by itself only after twice this time-out, so never in the middle of a test.
const { system, visit } = suite({ east: { ...FULL_SERVICE, timeout: "60s" } });

const follow = (page, name) => page.getByRole("main").getByRole("link", { name }).click();

test("a ticket that no order has is found, alerted and dismissed", async (t) => {
  const page = await visit(t, "reconciling");
  await system.issueStrayTicket("stray-1", travelDate(3));
  await press(page, "Reconcile");
  await see(page, "This run left something unexplained, or failed for a supplier.");
  await page.getByRole("link", { name: "Overview" }).click();
  await follow(page, "Reconciling");
  await press(row(page, "stray-1"), "Dismiss");
  await field(page, "Reason").fill("refunded by telephone");
  await answer(page, "Dismiss");
  await see(page, "Nothing is unexplained.");
  await page.getByRole("link", { name: "Audit trail" }).click();
  await see(page, "Finding dismissed");
});

test("after a loss, booking is set to resume by itself until it is kept paused", async (t) => {
  const dates = [travelDate(4)];
  const { id } = await system.order("agency", { reference: "forgotten", dates });
  await system.rollBackAfter(async () => {
    await system.releaseSeat(dates[0]);
    await system.orderWhen(id, ({ state }) => state === "ticketed");
  });
  const page = await visit(t, "frequency");
  const writes = watchWrites(page);
  await press(row(page, "Supplier east"), "Pause");
  await see(row(page, "Supplier east"), "Paused");
  await follow(page, "Reconciling");
  await page.getByText("Booking resumes by itself once").waitFor();
  await page.getByText("Orders, cancels and amendments that you sent in that span").waitFor();
  await page.getByRole("link", { name: id }).waitFor();

  await press(page, "Keep paused");
  await answer(page, "Keep paused");
  await see(page, "Booking does not resume by itself. An operator must resume it.");
  await press(page, "Resume now");
  await answer(page, "Resume booking");
  await see(page, "The last loss of data");
  const sent = bodies(writes).map(({ paused }) => paused);
  assert.deepEqual(sent, [{ suppliers: ["east"] }, { booking: true }, { booking: false }]);
});
