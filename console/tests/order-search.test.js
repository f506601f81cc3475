// Finding a customer's order, and finding the list again as it was left.

import assert from "node:assert/strict";
import { test } from "node:test";

import { NODE_DOWN, alter, button, field, press, row, see } from "./browser.js";
import { listed, marked, placeMany, read, ticketed } from "./desk.js";
import { party } from "./journeys.js";
import { suite } from "./suite.js";
import { travelDate } from "./system.js";

const { system, visit } = suite({ east: {}, west: {} });

const RESIDENT = { name: "欧阳测试", id_type: "resident_id", id_number: "110101199003070011" };

const references = (orders) => orders.map((one) => one.reference);

async function search(page, values) {
  await press(page, "Clear");
  for (const [label, value] of Object.entries(values)) await field(page, label).fill(value);
  await press(page, "Search");
}

test("an order is found by each thing that a customer can tell", async (t) => {
  const fields = { reference: "Desk-Won", passengers: [RESIDENT], suppliers: ["west"] };
  const won = await ticketed(system, "agency", 2, fields);
  const dates = [travelDate(40)];
  const other = { from: "广州南", to: "武汉", trains: ["G7"], dates, passengers: party(1) };
  await system.order("agency", { reference: "waiting", ...other });
  const page = await visit(t, "orders");
  await page.getByText("More filters").click();
  for (const [values, found] of [
    [{ "Reference or id": "dESK-w" }, ["Desk-Won"]],
    [{ Train: "g7" }, ["waiting"]],
    [{ "Passenger's full name": RESIDENT.name }, ["Desk-Won"]],
    [{ "Travel date": dates[0] }, ["waiting"]],
    [{ "Passenger's document": RESIDENT.id_number }, ["Desk-Won"]],
    [{ "Goes to": "武汉", "Leaves from": "广州" }, ["waiting"]],
    [{ "Ticket number": won.ticket.ticket_number }, ["Desk-Won"]],
    [{ "Placed from": travelDate(-1) }, ["waiting", "Desk-Won"]],
    [{ "Reference or id": won.id }, ["Desk-Won"]],
  ]) {
    await search(page, values);
    await listed(page, found);
  }
  await search(page, { "Placed until": travelDate(-2) });
  await see(page, "No order matches.");
  await press(page, "Clear");
  await field(page, "Supplier").selectOption("west");
  await listed(page, ["Desk-Won"]);

  await page.goto(`${system.url}/#/orders?train=G7&date=${dates[0]}`);
  await listed(page, ["waiting"]);
  assert.ok(await field(page, "Train").isVisible());
});

test("a passenger outlasts Back, but is in no address and no storage", async (t) => {
  const passengers = [{ name: "Secret Traveller", id_type: "passport", id_number: "S12345678" }];
  await placeMany(system, "secret", 1, { passengers });
  await placeMany(system, "plain", 1);
  const page = await visit(t, "orders");
  const traces = [];
  page.on("request", (request) => traces.push(request.url()));
  const [{ name, id_number }] = passengers;
  await search(page, { "Passenger's full name": name, "Passenger's document": id_number });
  await listed(page, ["secret-0"]);
  await page.getByRole("link", { name: "secret-0" }).click();
  await see(page, "Order accepted");
  await page.goBack();
  await listed(page, ["secret-0"]);
  assert.equal(await field(page, "Passenger's document").inputValue(), "S12345678");
  traces.push(page.url());
  traces.push(await page.evaluate("JSON.stringify([history.state, localStorage, sessionStorage])"));
  assert.doesNotMatch(traces.join(), /Traveller|S12345678/);

  await page.reload();
  await read(page, "is not kept across a reload");
  await see(page, "plain-0");
});

test("the page, the search and the focus outlast Back, a reload and new orders", async (t) => {
  const orders = await placeMany(system, "paged", 30);
  const page = await visit(t, "orders");
  const hasFocus = (name) => page.locator("a:focus", { hasText: name }).waitFor();
  await search(page, { "Reference or id": "paged" });
  await listed(page, references(orders.slice(0, 25)));
  await page.getByRole("link", { name: "paged-20" }).focus();
  await placeMany(system, "paged-late", 1);
  await see(page, "paged-late-0");
  await hasFocus("paged-20");

  await press(page, "Older");
  const second = references(orders.slice(24));
  for (const goBack of [() => page.goBack(), () => page.getByText("← Orders").click()]) {
    await listed(page, second);
    await page.getByRole("link", { name: "paged-2" }).click();
    await see(page, "Order accepted");
    await goBack();
    await hasFocus("paged-2");
  }
  await page.reload();
  await listed(page, second);
  assert.equal(await field(page, "Reference or id").inputValue(), "paged");
  await press(page, "Newer");
  await see(page, "paged-late-0");
});

test("a refused search marks its field, and leaves no older list under it", async (t) => {
  await placeMany(system, "older", 1);
  const page = await visit(t, "orders", { expected: [422] });
  await see(page, "older-0");
  await page.getByText("More filters").click();
  await field(page, "Train").fill("not a train");
  await read(page, "This is still the earlier search");
  assert.equal(await button(page, "Cancel all matches").count(), 0);
  await press(page, "Search");
  await marked(field(page, "Train"));
  await listed(page, []);

  await search(page, { "Travel date": "2099-01-01" });
  await see(page, "2099-01-01 is over a year ahead. Check the year.");
  await marked(field(page, "Travel date"));
});

test("short pages are followed, and an unfinished index is admitted", async (t) => {
  const orders = await placeMany(system, "short", 3);
  const page = await visit(t, "seats");
  await page.route("**/v1/orders/search", (call) =>
    call.continue({ postData: { ...call.request().postDataJSON(), limit: 1 } }),
  );
  await page.goto(`${system.url}/#/orders?reference_prefix=short`);
  await listed(page, references(orders));
  await alter(page, "orders/search", (found) => ({ ...found, complete: false }));
  await read(page, "still being indexed");
});

test("a search made while the node is down is answered once it is back", async (t) => {
  await placeMany(system, "outage", 2);
  const page = await visit(t, "orders", { expected: [NODE_DOWN, 503] });
  await see(page, "outage-1");
  await system.whileDown(async () => {
    await search(page, { "Reference or id": "outage-0" });
    await read(page, "The node does not answer");
    await listed(page, []);
  });
  await listed(page, ["outage-0"]);
});

test("a ticket won with same_city is listed with its own stations", async (t) => {
  const fields = { reference: "citywide", from: "北京", to: "上海", same_city: true };
  await ticketed(system, "agency", 3, fields);
  const page = await visit(t, "orders");
  await see(row(page, "citywide"), "北京南 → 上海虹桥");
});

for (const width of [360, 1280]) {
  test(`a long reference and an 18-digit number both fit at ${width} px`, async (t) => {
    await placeMany(system, `${width}${"W".repeat(240)}`, 1);
    const page = await visit(t, "orders", { viewport: { width, height: 800 } });
    const fits = (part) => part.evaluate((one) => one.scrollWidth <= one.clientWidth);
    const line = row(page, `${width}W`);
    assert.ok((await line.getByRole("link").boundingBox()).height < 80);
    assert.ok(await fits(page.locator(".orders .table")));
    await field(page, "Passenger's document").fill(RESIDENT.id_number);
    assert.ok(await fits(field(page, "Passenger's document")));

    await line.getByRole("link").click();
    await press(page, "Amend");
    await field(page, "Document number").fill(RESIDENT.id_number);
    for (const part of ["body", "dialog", ".id-number"]) assert.ok(await fits(page.locator(part)));
    await press(page, "Back");
    await page.goBack();
    await press(page, "New order");
    await field(page, "Document number").fill(RESIDENT.id_number);
    assert.ok(await fits(field(page, "Document number")));
  });
}
