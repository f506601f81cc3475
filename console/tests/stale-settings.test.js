// A tab changes only the settings that it has shown, and leaves alone what others did since.

import assert from "node:assert/strict";
import { test } from "node:test";

import { NO_ANSWER, answer, field, press, row, see, settle } from "./browser.js";
import { suite } from "./suite.js";

const { system, visit, tune } = suite();

const frequency = () => system.admin("GET", "admin/frequency");

test("a tab that is out of date can pause, but lifts no pause", async (t) => {
  await tune(t, { paused: { polling: true } });
  const page = await visit(t, "frequency", { expected: [NO_ANSWER] });
  await see(row(page, "Polling"), "Resume");
  await page.route("**/v1/admin/overview", (call) => call.abort());
  await page.getByText("The node does not answer").waitFor();
  await page.clock.setFixedTime(Date.now() + 60_000);
  await system.admin("PUT", "admin/frequency", { paused: { booking: true } });

  await press(row(page, "Polling"), "Resume");
  await press(row(page, "Supplier east"), "Pause");
  await settle(page);
  assert.deepEqual((await frequency()).paused, {
    polling: true,
    booking: true,
    suppliers: ["east"],
  });
  await page.getByText("nothing was resumed").waitFor();
});

test("a node that stops answering is reported once, until it answers again", async (t) => {
  const page = await visit(t, "frequency", { expected: [NO_ANSWER] });
  const report = page.getByText("The node does not answer");
  await page.route("**/v1/**", (call) => call.abort());
  await page.waitForEvent("requestfailed", (request) => request.url().endsWith("/frequency"));
  await settle(page);
  assert.equal(await report.count(), 1);
  await page.unrouteAll();
  await report.waitFor({ state: "hidden" });
});

test("an override that someone else has changed is not overwritten", async (t) => {
  const override = { from: "北京", to: "上海", period_ms: 9000 };
  await tune(t, { overrides: [override] });
  const page = await visit(t, "frequency");
  await press(page, "Edit");
  await system.admin("PUT", "admin/frequency", { overrides: [{ ...override, period_ms: 2000 }] });
  await field(page.getByRole("dialog"), "Period in seconds").fill("30");
  await press(page.getByRole("dialog"), "Save");
  await settle(page);
  assert.equal((await frequency()).overrides[0].period_ms, 2000);
  await page.getByText("Someone has set 北京 → 上海 to 2 s").waitFor();
});

test("editing a distributor keeps what someone else changed in it", async (t) => {
  const page = await visit(t, "distributors");
  await press(page, "Edit");
  await system.admin("PATCH", "admin/distributors/agency", { max_live_orders: 500 });
  await field(page, "Highest priority").fill("3");
  await answer(page, "Save");
  const [agency] = (await system.admin("GET", "admin/distributors")).distributors;
  assert.deepEqual([agency.max_live_orders, agency.max_priority], [500, 3]);
});
