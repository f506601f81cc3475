// The audit trail: its sentences, its filters, and keeping one's place in it.

import assert from "node:assert/strict";
import { test } from "node:test";

import { answer, field, open, press, row, see } from "./browser.js";
import { suite } from "./suite.js";
import { travelDate, until } from "./system.js";

const { system, visit } = suite(undefined, prepare);

let key;

async function prepare() {
  key = await system.operator("王芳", "admin");
  for (let number = 1; number <= 30; number++) await system.distributor(`shop-${number}`);
}

const rows = (page, count) =>
  until(`${count} rows`, async () => (await page.locator("tbody tr").count()) === count);

test("a change reads as a sentence, with its old and new values, in either language", async (t) => {
  const page = await visit(t, "distributors", { key });
  await press(row(page, "agency"), "Edit");
  await field(page, "Highest priority").fill("3");
  await answer(page, "Save");
  await open(page, "Audit trail");
  await see(row(page, "王芳 changed the distributor agency"), "Highest priority: 0 → 3");
  await press(page, "中文");
  await see(row(page, "王芳 修改了分销商 agency"), "最高优先级：0 → 3");
});

test("entries are filtered by operator, action, text and day", async (t) => {
  const page = await visit(t, "audit");
  const search = async (label, text) => {
    await field(page, label).fill(text);
    await press(page, "Search");
  };
  await search("Operator", "王芳");
  await rows(page, 1);
  await search("Operator", "");
  await rows(page, 25);
  await search("Mentions", "shop-2");
  await rows(page, 11);
  await search("Mentions", "");
  await rows(page, 25);
  await field(page, "Action").selectOption("Operators");
  await rows(page, 1);
  await see(page, "The admin key added the operator 王芳, as admin");
  await search("Last day", travelDate(-2));
  await see(page, "No entry matches.");
});

test("the filter and the page are still there after Back", async (t) => {
  const page = await visit(t, "audit");
  await field(page, "Action").selectOption("Distributors");
  await page.getByText("added the operator").waitFor({ state: "hidden" });
  await page.waitForResponse(/action=distributor/);
  await press(page, "Older");
  await page.getByText("created the distributor agency").waitFor();
  await open(page, "Cluster");
  await page.goBack();
  await page.getByText("created the distributor agency").waitFor();
  assert.equal(await field(page, "Action").inputValue(), "distributor.");
});

test("the focus stays with its row when another arrives above it, and after Back", async (t) => {
  const page = await visit(t, "distributors");
  const link = page.getByRole("link", { name: "shop-9", exact: true });
  const hasFocus = () => link.and(page.locator(":focus")).waitFor();
  await link.focus();
  await system.distributor("a newcomer");
  await see(page, "a newcomer");
  await hasFocus();

  await page.keyboard.press("Enter");
  await page.getByRole("heading", { level: 1, name: "Orders" }).waitFor();
  await page.goBack();
  await hasFocus();
  assert.ok(await page.evaluate("scrollY > 0"));
});
