// What each role is offered at the desk. A request that is refused fails the test that made it.

import assert from "node:assert/strict";
import { test } from "node:test";

import {
  NODE_DOWN, answer, button, clickTwice, field, press, row, see, settle, watchWrites,
} from "./browser.js";
import { dialog, download, listed, placeMany, read, ticketed } from "./desk.js";
import { party } from "./journeys.js";
import { suite } from "./suite.js";
import { FULL_SERVICE, travelDate, until } from "./system.js";

const { system, visit } = suite({ east: FULL_SERVICE });

const buttons = (page) => page.getByRole("main").getByRole("button").allInnerTexts();

async function placeThroughForm(page, distributor) {
  await press(page, "New order");
  if (distributor) await field(dialog(page), "Distributor").selectOption(distributor);
  await field(page, "From").fill("北京南");
  await field(page, "To").fill("上海虹桥");
  await page.getByRole("group", { name: "Dates" }).getByRole("button").last().click();
  await press(page, "Second");
  await field(page, "Name").fill("测试甲");
  await field(page, "Document").selectOption("Passport");
  await field(page, "Document number").fill(party(1)[0].id_number);
  await press(page, "Review order");
  await press(page, "Place order");
  await see(page, "Order accepted");
  return system.admin("GET", new URL(page.url()).hash.slice(2));
}

test("a viewer can search and export, and is offered nothing else", async (t) => {
  const [waiting] = await placeMany(system, "viewed", 1);
  const sold = await ticketed(system, "agency", 2);
  const page = await visit(t, "orders", { key: await system.operator("auditor", "viewer") });
  await see(page, "viewed-0");
  assert.deepEqual(await buttons(page), ["Search", "Clear", "Export all matches"]);
  await press(page, "Export all matches");
  assert.match(await download(page, "Download CSV"), /viewed-0/);
  for (const { id, reference } of [waiting, sold]) {
    await page.goto(`${system.url}/#/orders/${id}`);
    await page.getByRole("heading", { name: reference }).waitFor();
    assert.deepEqual(await buttons(page), []);
  }
});

test("an agent places for a distributor, and asks for and records refunds", async (t) => {
  const sold = await ticketed(system, "agency", 3);
  const page = await visit(t, "orders", { key: await system.operator("clerk", "agent") });
  assert.equal((await placeThroughForm(page, "agency")).distributor, "agency");
  await page.goto(`${system.url}/#/orders/${sold.id}`);
  await see(page, "Ticket issued");
  assert.deepEqual(await buttons(page), ["Record outside refund", "Refund"]);
  await press(page, "Refund");
  await see(page, "Estimated refund");
  await answer(page, "Refund tickets");
  await see(page, "Fully refunded");
});

test("a distributor sees and places only its own, and has its own statement", async (t) => {
  const key = await system.distributor("own");
  const theirs = await ticketed(system, "agency", 4, { reference: "theirs" });
  const sold = await ticketed(system, "own", 5, { reference: "mine" });
  const page = await visit(t, "", { key, expected: [404] });
  await listed(page, ["mine"]);
  assert.equal(await page.getByRole("main").getByText("Distributor").count(), 0);
  await field(page, "State").selectOption("Ticketed");
  await page.reload();
  assert.equal(await field(page, "State").inputValue(), "ticketed");
  assert.equal((await placeThroughForm(page)).distributor, "own");

  await page.goto(`${system.url}/#/orders/${sold.id}`);
  await see(page, "Ticket issued");
  assert.deepEqual(await buttons(page), ["Refund"]);
  await page.goto(`${system.url}/#/orders/${theirs.id}`);
  await see(page, "No such order");

  await page.getByRole("link", { name: "Statements" }).click();
  await press(page.locator("form:not([aria-busy])"), "Last 7 days");
  await page.getByRole("heading", { name: / to .* · own · / }).waitFor();
  await see(page, "mine");
  const file = await download(page, "Download CSV");
  assert.deepEqual([file.includes("mine"), file.includes("theirs")], [true, false]);
  await field(page, "Supplier").selectOption("east");
  assert.ok(await button(page, "Download CSV").isHidden(), "the form now asks for another");
});

test("a distributor reads its webhook URL, and has failures sent again", async (t) => {
  await system.sim("PUT", "inbox/deaf", { status: 410 });
  const key = await system.distributor("deaf", { webhook_url: system.inbox("deaf") });
  const { id } = await system.order("deaf", { reference: "unheard", dates: [travelDate(30)] });
  await system.admin("POST", `orders/${id}/cancel`);
  const page = await visit(t, "webhooks", { key, expected: [NODE_DOWN, 503] });
  await see(page, system.inbox("deaf"));
  await see(row(page, id), "Given up");
  assert.equal(await page.getByRole("main").locator("input").count(), 0);

  await system.whileDown(async () => {
    await press(page, "Redeliver");
    await read(page, "may or may not have been done");
  });
  await system.sim("PUT", "inbox/deaf", { status: 200 });
  const writes = watchWrites(page);
  await clickTwice(button(page, "Redeliver"));
  await see(page, "No webhook is failing.");
  await settle(page);
  assert.equal(writes.length, 1);
  await until("the delivery", async () => (await system.sim("GET", "inbox/deaf")).length > 0);
});
