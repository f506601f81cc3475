// Many orders are changed at once: only those that were counted, and each with its outcome.

import assert from "node:assert/strict";
import { test } from "node:test";

import {
  NODE_DOWN, NO_ANSWER, answer, bodies, button, clickTwice, field, press, row, see, watchWrites,
} from "./browser.js";
import { dialog, download, marked, placeMany, read, ticketed } from "./desk.js";
import { suite } from "./suite.js";
import { travelDate } from "./system.js";

const { system, visit } = suite();

const matching = async (prefix) =>
  (await system.admin("POST", "orders/search", { reference_prefix: prefix, limit: 1000 })).orders;
const states = async (prefix) => (await matching(prefix)).map((one) => one.state);
const list = (t, prefix, options) => visit(t, `orders?reference_prefix=${prefix}`, options);

async function aboutToCancelAll(page) {
  await press(page, "Cancel all matches");
  await field(page, "Reason").fill("the line is closed");
}

test("the selected orders are cancelled once, with a reason in their history", async (t) => {
  const orders = await placeMany(system, "picked", 3);
  const page = await list(t, "picked");
  const writes = watchWrites(page);
  await field(page, "Select picked-0").check();
  await field(page, "Select picked-2").check();
  // A tick stays with its order when another takes its place.
  await placeMany(system, "picked-late", 1);
  await see(page, "picked-late-0");
  await press(page, "Cancel selected");
  await see(dialog(page), "Orders to cancel: 2");
  await press(page, "Cancel 2");
  await marked(field(page, "Reason"));
  await field(page, "Reason").fill("客户改期");
  await clickTwice(button(page, "Cancel 2"), { counted: false });
  await see(dialog(page), "Cancelled: 2");
  const ids = [orders[0].id, orders[2].id];
  assert.deepEqual(bodies(writes), [{ action: "cancel", ids, reason: "客户改期" }]);

  await dialog(page).getByRole("link", { name: "picked-0" }).click();
  await read(page.locator(".timeline"), "客户改期");
});

test("all that match are counted first, and later orders are left alone", async (t) => {
  await placeMany(system, "all", 30);
  await ticketed(system, "agency", 2, { reference: "all-ticketed" });
  const dates = [travelDate(3)];
  const racing = await system.order("agency", { reference: "all-racing", dates });
  const page = await list(t, "all");
  await aboutToCancelAll(page);
  await see(dialog(page), "Left alone, because their state does not allow it: 1.");

  await system.releaseSeat(dates[0]);
  await system.orderWhen(racing.id, ({ state }) => state === "ticketed");
  await placeMany(system, "all-late", 1);
  await press(page, "Cancel 31");
  await see(dialog(page), "Cancelled: 30");
  const first = dialog(page).locator("tbody tr").first();
  await see(first, "all-racing");
  await read(first, "too late to cancel");
  assert.deepEqual(await states("all-late"), ["watching"]);
});

test("an amendment sends only the chosen terms, and a bad one stays in its form", async (t) => {
  const terms = { trains: ["G1"], max_fare_fen: 70_000, depart: "06:00-09:00" };
  await placeMany(system, "moved", 2, terms);
  const page = await list(t, "moved", { expected: [422] });
  await press(page, "Amend all matches");
  await field(page, "Reason").fill("G1 is withdrawn");
  await press(page, "Amend 2");
  await see(page, "Choose what to change.");
  await press(dialog(page), "Trains");
  await press(dialog(page), "Fare cap");
  await field(page, "Trains").fill("G-three");
  await press(page, "Amend 2");
  await marked(field(page, "Trains"));
  await field(page, "Trains").fill("G3");
  await press(page, "Amend 2");
  await see(dialog(page), "Amended: 2");
  for (const { trains, max_fare_fen, depart } of await matching("moved")) {
    assert.deepEqual([trains, max_fare_fen, depart], [["G3"], null, "06:00-09:00"]);
  }
});

test("a run that loses an answer goes on from that batch", async (t) => {
  await placeMany(system, "resumed", 210);
  const page = await list(t, "resumed", { expected: [NO_ANSWER] });
  const writes = watchWrites(page);
  await page.route("**/orders/bulk", (call) =>
    writes.length === 2 ? call.fetch().then(() => call.abort()) : call.continue(),
  );
  await aboutToCancelAll(page);
  await press(page, "Cancel 210");
  await read(dialog(page), "Done: 200 of 210. Press again");
  assert.ok(await field(page, "Reason").isDisabled());
  await press(page, "Cancel 210");
  await see(dialog(page), "Cancelled: 210");
  assert.deepEqual(bodies(writes).map(({ ids }) => ids.length), [200, 10, 10]);
  await press(page, "Show more");
  assert.equal(await dialog(page).locator("tbody tr").count(), 200);
});

test("a run that is given up while the node is down says what is not known", async (t) => {
  await placeMany(system, "down", 201);
  const page = await list(t, "down", { expected: [NODE_DOWN, 503] });
  await aboutToCancelAll(page);
  await system.whileDown(async () => {
    await press(page, "Cancel 201");
    await read(dialog(page), "may or may not have been done");
    await press(page, "Back");
    await see(dialog(page), "Not known: 200");
    await see(dialog(page), "Not sent: 1");
    await answer(page, "Close");
  });
  assert.ok((await states("down")).every((state) => state === "watching"));
});

test("a selection or a whole search is exported, after its count", async (t) => {
  await placeMany(system, "saved", 27);
  const page = await list(t, "saved");
  const exported = async () => (await download(page, "Download CSV")).match(/saved-\d+/g);
  await press(page, "Export all matches");
  await see(dialog(page), "Orders to export: 27");
  assert.equal((await exported()).length, 27);

  await field(row(page, "saved-26"), "Select saved-26").check();
  await press(page, "Older");
  await see(page, "saved-0");
  await field(page, "Select this page").check();
  await see(page, "Selected: 3");
  await press(page, "Export selected");
  assert.deepEqual(await exported(), ["saved-26", "saved-1", "saved-0"]);
});
