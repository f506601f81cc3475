// What an operator sees and does after lost data, a stuck hold, or half an upgrade.

import assert from "node:assert/strict";
import { test } from "node:test";

import { alter, answer, button, field, press, row, see, settle, watchWrites } from "./browser.js";
import { suite } from "./suite.js";
import { travelDate } from "./system.js";

const { system, visit, fault, tune } = suite();

const LOSS = {
  from: "2027-01-20T03:04:05Z",
  to: "2027-01-20T03:04:09Z",
  noticed_at: "2027-01-20T03:05:00Z",
};
const LOSS_TEXT = "from 2027-01-20 11:04:05 to 2027-01-20 11:04:09";

const isBookingPaused = async () => (await system.admin("GET", "admin/frequency")).paused.booking;

/** A tab with booking paused, and a function that sets fields of the overview that it reads. */
async function pausedTab(t) {
  await tune(t, { paused: { booking: true } });
  const page = await visit(t, "frequency");
  let fields = {};
  await alter(page, "admin/overview", (overview) => ({ ...overview, ...fields }));
  return { page, report: (next) => (fields = next) };
}

test("lost data is stated, and booking resumes only once that span is confirmed", async (t) => {
  const { page, report } = await pausedTab(t);
  report({ lost: LOSS });
  await page.getByRole("alert").getByText(LOSS_TEXT).waitFor();
  await press(row(page, "Booking"), "Resume");
  await page.getByRole("dialog").getByText(LOSS_TEXT).waitFor();

  report({ lost: { ...LOSS, from: null } });
  await press(page, "Resume booking");
  await page.getByRole("dialog").getByText("from an unknown start").waitFor();
  assert.ok(await isBookingPaused());
  await answer(page, "Resume booking");
  assert.ok(!(await isBookingPaused()));
});

test("Resume asks about a loss that the tab has not shown yet", async (t) => {
  const { page, report } = await pausedTab(t);
  await see(row(page, "Booking"), "Resume");
  // The page shows an overview only together with the cluster.
  await page.route("**/v1/admin/cluster", () => {});
  await page.waitForRequest("**/v1/admin/cluster");
  report({ lost: LOSS });
  await press(row(page, "Booking"), "Resume");
  await page.getByRole("dialog").getByText(LOSS_TEXT).waitFor();
  assert.ok(await isBookingPaused());
});

test("a loss is not forgotten when a node of an older release answers", async (t) => {
  const { page, report } = await pausedTab(t);
  report({ lost: LOSS });
  await page.getByText(LOSS_TEXT).waitFor();
  report({ lost: undefined });
  await settle(page);
  assert.ok(await page.getByText(LOSS_TEXT).isVisible());
  await press(row(page, "Booking"), "Resume");
  await page.getByRole("dialog").getByText(LOSS_TEXT).waitFor();
});

test("incidents about lost data and late tickets are told in Chinese", async (t) => {
  const page = await visit(t, "overview", { locale: "zh-CN" });
  const keys = ["database_went_back", "no_high_water_mark:<b>", "unwanted_ticket:h:1"];
  const incidents = Object.fromEntries(keys.map((key) => [key, "the node's own words"]));
  await alter(page, "admin/overview", (overview) => ({ ...overview, incidents }));
  for (const text of ["数据库发生回退", "节点 <b> 无法连接", "占座 h:1 "]) {
    await page.getByText(text).waitFor();
  }
});

test("a stopped node of an older release can be forgotten, and a running one cannot", async (t) => {
  const page = await visit(t, "cluster");
  let outdated = ["a", "b/1"];
  await alter(page, "admin/cluster", (cluster) => ({ ...cluster, outdated_nodes: outdated }));
  await page.route("**/v1/admin/nodes/b%2F1", (call) => {
    outdated = ["a"];
    return call.fulfill({ status: 204 });
  });
  const writes = watchWrites(page);
  await page.getByText("Node a runs an older release").waitFor();
  await press(page, "Forget");
  await answer(page, "Forget");
  await button(page, "Forget").waitFor({ state: "hidden" });
  assert.deepEqual(writes.map((one) => one.method()), ["DELETE"]);
});

test("a hold is settled as ticketed only with a ticket number", async (t) => {
  await fault(t, "supplier", { pending_ms: 600_000 });
  const dates = [travelDate(2)];
  const { id } = await system.order("agency", { reference: "numberless", dates });
  await system.releaseSeat(dates[0]);
  await system.openHold(id);
  const page = await visit(t, "suppliers");
  const writes = watchWrites(page);
  await press(page, "Resolve");
  await field(page, "Outcome").selectOption("Ticketed");
  await field(page, "Reason").fill("by telephone");
  for (const blank of ["", "  "]) {
    await field(page, "Ticket number").fill(blank);
    await press(page, "Record outcome");
  }
  await settle(page);
  assert.equal(writes.length, 0);

  await field(page, "Outcome").selectOption("Released");
  await answer(page, "Record outcome");
  await system.admin("POST", `orders/${id}/cancel`);
});

test("a ticket issued for an abandoned hold is listed until it is dismissed", async (t) => {
  const dates = [travelDate(3)];
  const { id } = await system.order("agency", { reference: "late", mode: "hold", dates });
  await system.releaseSeat(dates[0]);
  await system.orderWhen(id, ({ state }) => state === "held");
  const hold = await system.openHold(id);
  await fault(t, "supplier", { refuse_releases: true });
  await system.admin("POST", `admin/holds/${hold.id}/resolve`, { state: "released", reason: "-" });
  await system.admin("POST", `orders/${id}/cancel`);
  const page = await visit(t, "suppliers");
  await see(row(page, hold.id), "Releasing");

  const { ticket_number } = await system.issueTicket(hold.id);
  await see(row(page, hold.id), ticket_number);
  await page.getByRole("link", { name: "Overview" }).click();
  await page.getByText(`Hold ${hold.id} was ticketed`).waitFor();
  await page.getByRole("main").getByRole("link", { name: "Suppliers" }).click();
  await press(row(page, hold.id), "Dismiss");
  await field(page, "Reason").fill("refunded");
  await answer(page, "Dismiss");
  await row(page, hold.id).waitFor({ state: "hidden" });

  await page.getByRole("link", { name: "Audit trail" }).click();
  await see(page, "Unwanted ticket dismissed");
  await page.goto(`${system.url}/#/orders/${id}`);
  await see(page, "Unwanted ticket issued");
});

test("a database that is put back from a copy is reported until booking is resumed", async (t) => {
  const dates = [travelDate(5)];
  const { id } = await system.order("agency", { reference: "forgotten", dates });
  await system.rollBackAfter(async () => {
    await system.releaseSeat(dates[0]);
    await system.orderWhen(id, ({ state }) => state === "ticketed");
  });
  const page = await visit(t, "overview");
  const report = page.getByText("The database went back");
  await report.waitFor();
  await page.getByRole("main").getByRole("link", { name: "Reconciling" }).click();
  await see(page, "Booking does not resume by itself. An operator must resume it.");
  await page.getByText("check the span with them by hand: east").waitFor();
  await press(page, "Resume now");
  await answer(page, "Resume booking");
  await report.waitFor({ state: "hidden" });
  assert.ok(!(await isBookingPaused()));
  await page.getByRole("link", { name: "Audit trail" }).click();
  await see(page, "Database went back");
});
