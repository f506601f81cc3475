// A tab changes only the settings that it has shown, and leaves alone what others did since.

import assert from "node:assert/strict";
import { test } from "node:test";

import { NO_ANSWER, answer, field, press, row, see, settle } from "./browser.js";
import { suite } from "./suite.js";
import { travelDate } from "./system.js";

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

test("a period that someone else has set is replaced only once it has been shown", async (t) => {
  const page = await visit(t, "frequency", { expected: [409] });
  await see(page, "500 ms");
  await field(page, "Period in seconds").fill("3");
  await system.admin("PUT", "admin/frequency", { period_ms: 2000 });
  await see(page, "2 s");
  await press(page, "Save");
  await page.getByText("nothing was saved. It is now: 2 s.").waitFor();
  assert.equal((await frequency()).period_ms, 2000);
  await press(page, "Save");
  await see(page, "The period is saved.");
  assert.equal((await frequency()).period_ms, 3000);
});

test("someone else's webhook URL is replaced only once it has been shown", async (t) => {
  const page = await visit(t, "distributors", { expected: [409] });
  await press(page, "Edit");
  const theirs = system.inbox("theirs");
  await system.admin("PATCH", "admin/distributors/agency", { webhook_url: theirs });
  await field(page, "Webhook URL").fill(system.inbox("mine"));
  await press(page, "Save");
  await page.getByText(`nothing was saved. It is now: ${theirs}.`).waitFor();
  await see(row(page, "agency"), theirs);
  await answer(page, "Save");
  await see(row(page, "agency"), system.inbox("mine"));
});

test("a role that someone else has given is replaced only once it has been shown", async (t) => {
  await system.operator("王芳", "agent");
  const page = await visit(t, "operators", { expected: [409] });
  await press(page, "Change role");
  await system.admin("PATCH", "admin/operators/王芳", { role: "viewer" });
  await field(page, "Role").selectOption("Admin");
  await press(page, "Save");
  await page.getByText("nothing was saved. It is now: Viewer.").waitFor();
  await see(row(page, "王芳"), "Viewer");
  await answer(page, "Save");
  await see(row(page, "王芳"), "Admin");
});

test("every setting of a distributor is saved when nobody else has touched it", async (t) => {
  const page = await visit(t, "distributors");
  for (const amount of ["100", "200", ""]) {
    await press(page, "Edit");
    await field(page, "Daily spending limit in yuan").fill(amount);
    await field(page, "Live order quota").fill(amount);
    await field(page, "A train of its orders is suspended").click();
    await press(page, "east");
    await answer(page, "Save");
  }
  const [agency] = (await system.admin("GET", "admin/distributors")).distributors;
  assert.deepEqual([agency.extra_events, agency.suppliers], [["train.suspended"], ["east"]]);
});

test("a new override neither replaces another nor takes a date years away", async (t) => {
  await tune(t, { overrides: [{ from: "北京", to: "上海", period_ms: 9000 }] });
  const page = await visit(t, "frequency");
  await press(page, "Add override");
  const form = page.getByRole("dialog");
  await field(form, "From").fill("北京南");
  await field(form, "To").fill("上海虹桥");
  await field(form, "Period in seconds").fill("30");
  await field(form, "Date").fill(travelDate(3650));
  await press(form, "Save");
  await form.getByText("Date: must not be after").waitFor();
  await field(form, "Date").fill("");
  await press(form, "Save");
  await form.getByText("北京 → 上海 already has an override of 9 s").waitFor();
  assert.deepEqual((await frequency()).overrides.map((one) => one.period_ms), [9000]);
});

test("Escape closes an untouched dialog, and keeps one that has been typed in", async (t) => {
  const page = await visit(t, "distributors");
  await press(page, "New distributor");
  await page.keyboard.press("Escape");
  await page.getByRole("dialog").waitFor({ state: "hidden" });
  await press(page, "New distributor");
  await field(page, "Name").fill("half a name");
  for (let times = 0; times < 3; times++) await page.keyboard.press("Escape");
  await page.getByText("What you typed is kept").waitFor();
  assert.equal(await field(page, "Name").inputValue(), "half a name");
});
