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

test("in the order form, a double click adds, removes or chooses one thing", async (t) => {
  const page = await visit(t, "orders", { viewport: { width: 1280, height: 1400 } });
  await press(page, "New order");
  const names = field(page, "Name");
  await press(page, "Add passenger");
  await clickTwice(button(page, "Add passenger"));
  assert.equal(await names.count(), 3);
  for (const [index, name] of ["甲", "乙", "丙"].entries()) await names.nth(index).fill(name);

  // Short enough that the dialog scrolls, so that it stays put and the next row moves up.
  await page.setViewportSize({ width: 1280, height: 500 });
  await button(page, "Remove").first().evaluate((first) => first.scrollIntoView({ block: "end" }));
  await clickTwice(button(page, "Remove").first());
  assert.deepEqual(await names.evaluateAll((all) => all.map((one) => one.value)), ["乙", "丙"]);

  await clickTwice(button(page, "Business"));
  assert.equal(await page.getByRole("button", { name: "Business", pressed: true }).count(), 1);
});

test("a double click on Save saves once", async (t) => {
  const page = await visit(t, "frequency");
  const writes = watchWrites(page);
  await field(page, "Period in seconds").fill("0.6");
  await clickTwice(button(page, "Save"), { between: () => settle(page) });
  await settle(page);
  assert.equal(writes.length, 1);
});

test("a second Enter does not close the keys that are shown only once", async (t) => {
  const page = await visit(t, "distributors");
  await press(page, "Rotate keys");
  await press(page.getByRole("dialog"), "Rotate keys");
  await field(page, "API key").waitFor();
  await page.keyboard.press("Enter");
  await settle(page);
  assert.ok(await field(page, "API key").isVisible());
});
