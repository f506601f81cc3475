// One gesture does one thing, though the page changes between its two clicks.

import assert from "node:assert/strict";
import { test } from "node:test";

import { button, clickTwice, field, press } from "./browser.js";
import { suite } from "./suite.js";

const { visit } = suite();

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
