// The forms ask for a split, a longer ride, a transfer and places only as the operator chose.

import assert from "node:assert/strict";
import { test } from "node:test";

import {
  NO_ANSWER, answer, button, clickTwice, field, press, see, watchWrites,
} from "./browser.js";
import { ONE_BY_ONE, SPLIT, party, placeJourney } from "./journeys.js";
import { suite } from "./suite.js";
import { travelDate } from "./system.js";

const { system, visit } = suite();

const OPTIONS = ["split", "longer_ride", "transfer", "places"];
const EVERY_OPTION = {
  split: "classes",
  longer_ride: { before: 0, after: 2, max_extra_fen: 8050 },
  transfer: { via: ["NKH"], min_wait: 20, max_wait: 240 },
  places: "required",
};

const stored = (id) => system.admin("GET", `orders/${id}`);
const optionsOf = (order) => Object.fromEntries(OPTIONS.map((name) => [name, order[name]]));
const wishesOf = ({ passengers }) => passengers.map(({ berth, seat }) => [berth, seat]);
const placeFor = (page, name) => page.getByRole("group", { name: `Place for ${name}` });
const allow = (page, what) => page.getByRole("checkbox", { name: what });
const unfold = (page) => page.getByText("More options").click();
const soldOut = (journey, days, fields) =>
  placeJourney(system, { ...journey, option: {}, seats: [] }, days, fields);

async function filledForm(t, options) {
  const page = await visit(t, "orders", options);
  await press(page, "New order");
  await field(page, "From").fill("北京南");
  await field(page, "To").fill("苏州");
  await field(page, "Trains").fill("G103");
  await page.getByRole("group", { name: "Dates" }).getByRole("button").nth(12).click();
  await press(page, "Second");
  await fillPassenger(page, party(1)[0]);
  return page;
}

async function fillPassenger(page, { name, id_number }) {
  await field(page, "Name").last().fill(name);
  await field(page, "Document").last().selectOption("Passport");
  await field(page, "Document number").last().fill(id_number);
}

/** Gives the body that was sent. */
async function place(page) {
  const writes = watchWrites(page);
  await press(page, "Place order");
  await see(page, "Order accepted");
  return writes[0].postDataJSON().orders[0];
}

test("a plain order's form shows no option, and sends none", async (t) => {
  const page = await filledForm(t);
  for (const label of ["Split the party", "Berths and seats", "Berth", "Change at"]) {
    assert.ok(await field(page, label).isHidden(), label);
  }
  await press(page, "Review order");
  const sent = await place(page);
  assert.deepEqual(OPTIONS.filter((name) => name in sent), []);
  assert.deepEqual(Object.keys(sent.passengers[0]), ["name", "id_type", "id_number", "ticket"]);
});

test("every option is reviewed and placed, and a wish stays with its passenger", async (t) => {
  const page = await filledForm(t);
  for (const passenger of party(3).slice(1)) {
    await press(page, "Add passenger");
    await fillPassenger(page, passenger);
  }
  await unfold(page);
  await field(placeFor(page, "测试甲"), "Berth").selectOption("Upper berth");
  await field(placeFor(page, "测试丙"), "Berth").selectOption("Lower berth");
  await field(placeFor(page, "测试丙"), "Seat").selectOption("Aisle seat");
  await button(page, "Remove").first().click();
  await field(page, "Split the party").selectOption("classes");
  await field(page, "Berths and seats").selectOption("Required");
  await allow(page, "longer ride").check();
  await field(page, "Stops later, at most").fill("2");
  await field(page, "Cap on the extra in yuan").fill("80.50");
  await allow(page, "transfer").check();
  await field(page, "Change at").fill("南京南站");
  await field(page, "Shortest wait in minutes").fill("20");
  await press(page, "Review order");

  const told = [
    "Across classes, all at once", "At most ¥80.50 extra a passenger", "南京南",
    "A wait of 20 to 240 min", "Required", "Asks for: Lower berth, Aisle seat",
  ];
  for (const text of told) await see(page.getByRole("dialog", { name: /^Review/ }), text);
  await place(page);
  for (const text of told) await see(page, text);
  const order = await system.admin("GET", new URL(page.url()).hash.slice(2));
  assert.deepEqual(optionsOf(order), EVERY_OPTION);
  assert.deepEqual(wishesOf(order), [[undefined, undefined], ["lower", "aisle"]]);
});

test("a field at fault is unfolded, and a notify order drops what it cannot take", async (t) => {
  const page = await filledForm(t);
  await unfold(page);
  await field(page, "Split the party").selectOption("classes");
  await allow(page, "longer ride").check();
  await unfold(page);
  await field(page, "Mode").selectOption("Notify only");
  await press(page, "Review order");
  await field(page, "Cap on the extra in yuan").fill("10");
  assert.ok(await field(page, "Split the party").isHidden());
  await press(page, "Review order");
  const sent = await place(page);
  assert.deepEqual(OPTIONS.filter((name) => name in sent), ["longer_ride"]);
});

test("an amendment sends only what changed, and takes options away", async (t) => {
  const passengers = [{ ...party(1)[0], seat: "window" }];
  const { id } = await soldOut(SPLIT, 2, { ...EVERY_OPTION, passengers });
  const page = await visit(t, `orders/${id}`);
  const writes = watchWrites(page);
  const sent = () => ({ ...writes.at(-1).postDataJSON(), version: undefined });
  await press(page, "Amend");
  await field(page, "Longest wait in minutes").fill("90");
  await answer(page, "Save");
  const transfer = { ...EVERY_OPTION.transfer, max_wait: 90 };
  assert.deepEqual(sent(), { transfer, version: undefined });

  await see(page, "A wait of 20 to 90 min");
  await press(page, "Amend");
  await allow(page, "longer ride").uncheck();
  await allow(page, "transfer").uncheck();
  await field(page, "Split the party").selectOption("Never");
  await field(page, "Berths and seats").selectOption("Preferred");
  await field(page, "Seat").selectOption("Any");
  await clickTwice(button(page, "Save"), { counted: false });
  await page.getByRole("dialog").waitFor({ state: "hidden" });
  assert.equal(writes.length, 2);
  const order = await stored(id);
  assert.deepEqual(Object.values(optionsOf(order)), ["never", undefined, undefined, "preferred"]);
  assert.deepEqual(wishesOf(order), [[undefined, undefined]]);
});

test("a wish is kept through an outage, and leaves another operator's alone", async (t) => {
  const { id, passengers } = await soldOut(SPLIT, 3, { passengers: party(2) });
  const page = await visit(t, `orders/${id}`, { expected: [NO_ANSWER] });
  await press(page, "Amend");
  await unfold(page);
  await field(placeFor(page, "测试甲"), "Berth").selectOption("Lower berth");
  await page.route("**/v1/**", (call) => call.abort());
  await press(page, "Save");
  await page.getByRole("dialog").getByText("The node does not answer").waitFor();
  await page.unrouteAll();

  const theirs = [passengers[0], { ...passengers[1], seat: "window" }];
  await system.admin("PATCH", `orders/${id}`, { passengers: theirs });
  await press(page, "Save");
  await see(page.getByRole("dialog"), "Asks for: Window seat");
  await answer(page, "Save");
  const order = await stored(id);
  assert.deepEqual(wishesOf(order), [["lower", undefined], [undefined, "window"]]);
  assert.equal(order.passengers[0].id_number, passengers[0].id_number);
});

test("a ticket issued while the form is open leaves only what may still change", async (t) => {
  const { id } = await soldOut(ONE_BY_ONE, 4, ONE_BY_ONE.option);
  const page = await visit(t, `orders/${id}`);
  await press(page, "Amend");
  await field(page, "Trains").fill("G101");
  await field(page, "Fare cap in yuan").fill("2000");
  await system.putOnSale(travelDate(4), ...ONE_BY_ONE.seats);
  await system.orderWhen(id, ({ state, tickets }) => state === "watching" && tickets.length);
  await press(page, "Save");

  const form = page.getByRole("dialog");
  await form.getByText("A ticket is issued, so only").waitFor();
  const labels = await form.locator("label, legend, summary").allInnerTexts();
  assert.deepEqual(labels, ["Classes, best first", "Fare cap in yuan", "Deadline", "Reason"]);
  await answer(page, "Save");
  const { trains, max_fare_fen } = await stored(id);
  assert.deepEqual([trains, max_fare_fen], [["G103"], 200_000]);
});
