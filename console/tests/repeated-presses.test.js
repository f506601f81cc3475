// One gesture does one thing, though the page changes between its two clicks.

import assert from "node:assert/strict";
import { test } from "node:test";

import { button, clickTwice, field, press, row, see, settle, watchWrites } from "./browser.js";
import { suite } from "./suite.js";
import { until } from "./system.js";

const { system, visit, tune } = suite();

const frequency = () => system.admin("GET", "admin/frequency");

for (const [route, label] of [
  ["frequency", "Polling"],
  ["frequency", "Booking"],
  ["frequency", "Supplier east"],
  ["suppliers", "east"],
]) {
  test(`a double click on Pause leaves ${label} paused, on the ${route} page`, async (t) => {
    await tune(t, {});
    const page = await visit(t, route);
    const [writes, line] = [watchWrites(page), row(page, label)];
    await clickTwice(button(line, "Pause"), { between: () => see(line, "Resume") });
    await settle(page);
    assert.equal(writes.length, 1);
    await see(line, "Paused");
  });
}

test("a press just as Pause turns into Resume does nothing", async (t) => {
  await tune(t, {});
  const page = await visit(t, "frequency");
  const writes = watchWrites(page);
  await button(row(page, "Booking"), "Pause").evaluate((pause) => {
    const watcher = new globalThis.MutationObserver(() => {
      watcher.disconnect();
      pause.click();
    });
    watcher.observe(pause, { characterData: true, subtree: true });
  });
  await system.admin("PUT", "admin/frequency", { paused: { booking: true } });
  await see(row(page, "Booking"), "Resume");
  await settle(page);
  assert.equal(writes.length, 0);
});

test("a key held down on Pause presses it once", async (t) => {
  await tune(t, {});
  const page = await visit(t, "frequency");
  const writes = watchWrites(page);
  await button(row(page, "Booking"), "Pause").focus();
  await page.keyboard.down("Enter");
  await settle(page);
  await page.keyboard.down("Enter");
  await settle(page);
  assert.equal(writes.length, 1);
});

test("a double click on Remove takes one override", async (t) => {
  const overrides = ["上海", "武汉", "广州"].map((to) => ({ from: "北京", to, period_ms: 9000 }));
  await tune(t, { overrides });
  const page = await visit(t, "frequency");
  const between = () => until("two rows", async () => (await button(page, "Remove").count()) === 2);
  await clickTwice(button(page, "Remove").first(), { between });
  await settle(page);
  assert.equal((await frequency()).overrides.length, 2);
});

test("a double click on Save saves once", async (t) => {
  const page = await visit(t, "frequency");
  const writes = watchWrites(page);
  await field(page, "Period in seconds").fill("0.6");
  await clickTwice(button(page, "Save"), { between: () => settle(page) });
  await settle(page);
  assert.equal(writes.length, 1);
});

test("neither Enter nor Escape closes the keys that are shown only once", async (t) => {
  const page = await visit(t, "distributors");
  await press(page, "Rotate keys");
  await press(page.getByRole("dialog"), "Rotate keys");
  await field(page, "API key").waitFor();
  await page.keyboard.press("Enter");
  await settle(page);
  for (const key of ["Enter", "Escape", "Escape"]) await page.keyboard.press(key);
  await button(page, "Done").press("Enter");
  await see(page, "I have kept a copy: tick this first");
  assert.ok(await field(page, "API key").isVisible());
});
