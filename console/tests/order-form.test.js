// The form places only the order that the operator chose, reviewed and meant to place.

import assert from "node:assert/strict";
import { test } from "node:test";

import {
  NO_ANSWER, button, clickTwice, field, press, see, settle, watchWrites,
} from "./browser.js";
import { marked, read } from "./desk.js";
import { suite } from "./suite.js";
import { travelDate } from "./system.js";

const { system, visit } = suite();

const dateChips = (page) => page.getByRole("group", { name: "Dates" }).getByRole("button");
const review = (page) => page.getByRole("dialog", { name: /^Review/ });
const placed = async (reference) =>
  (await system.admin("GET", `orders?reference=${reference}`)).orders;

/** The form, with all that an order needs but a date and a class. */
async function openForm(t, reference, options) {
  const page = await visit(t, "orders", options);
  await press(page, "New order");
  const form = page.getByRole("dialog");
  await field(form, "From").fill("北京南");
  await field(form, "To").fill("上海虹桥");
  await field(form, "Reference").fill(reference);
  await field(form, "Name").fill("测试乙");
  await field(form, "Document").selectOption("Passport");
  await field(form, "Document number").fill("E00000002");
  return page;
}

async function filledForm(t, reference, options) {
  const page = await openForm(t, reference, options);
  await dateChips(page).nth(4).click();
  await press(page, "First");
  return page;
}

async function place(page) {
  await press(page, "Review order");
  await press(page, "Place order");
  await see(page, "Order accepted");
}

test("no date or class is chosen beforehand, and the form asks for each", async (t) => {
  const page = await openForm(t, "blank");
  assert.deepEqual(await page.getByRole("button", { pressed: true }).allInnerTexts(), []);
  await press(page, "Review order");
  await see(page, "Choose at least one date.");
  await dateChips(page).nth(4).click();
  await press(page, "Review order");
  await see(page, "Choose at least one class.");
});

test("the order is for the date and class that were picked and reviewed", async (t) => {
  const page = await filledForm(t, "picked");
  await press(page, "Review order");
  await see(review(page), "北京南 → 上海虹桥");
  await see(review(page), "测试乙");
  const reviewed = (await review(page).innerText()).match(/\d{4}-\d\d-\d\d/g);
  assert.equal(reviewed.length, 1);
  assert.deepEqual(await placed("picked"), []);

  await press(review(page), "Back");
  await place(page);
  const [{ dates, classes }] = await placed("picked");
  assert.deepEqual({ dates, classes }, { dates: reviewed, classes: ["first"] });
});

test("Enter, however often it is pressed, goes no further than the review", async (t) => {
  const page = await filledForm(t, "entered");
  const writes = watchWrites(page);
  await field(page, "Name").press("Enter");
  for (let times = 0; times < 3; times++) {
    await settle(page);
    await page.keyboard.press("Enter");
  }
  await settle(page);
  assert.equal(writes.length, 0);
  assert.ok(await review(page).isVisible());
});

test("a double click stops at the review, and one on Place order sends once", async (t) => {
  const page = await filledForm(t, "doubled");
  const writes = watchWrites(page);
  await clickTwice(page.locator("dialog .primary"), { between: () => settle(page) });
  // As if the review had come up with its button under the pointer.
  await button(page, "Place order").dispatchEvent("click", { detail: 2 });
  await settle(page);
  assert.equal(writes.length, 0);

  await clickTwice(button(page, "Place order"), { counted: false });
  await see(page, "Order accepted");
  assert.equal(writes.length, 1);
});

test("an order whose answer is lost can be sent again, and is placed once", async (t) => {
  const page = await filledForm(t, "lost", { expected: [NO_ANSWER] });
  const loseAnswer = (call) => call.fetch().then(() => call.abort());
  await page.route("**/agency/orders/batch", loseAnswer, { times: 1 });
  await press(page, "Review order");
  await press(page, "Place order");
  await review(page).getByText("cannot place it twice").waitFor();
  await press(page, "Place order");
  await see(page, "Order accepted");
  assert.equal((await placed("lost")).length, 1);
});

test("a typed date is read before the review, and warnings show after placing", async (t) => {
  const page = await filledForm(t, "warned");
  await page.getByText("More options").click();
  await field(page, "Later dates").fill("1/2/27");
  await press(page, "Review order");
  await page.getByText("“1/2/27” is not a date").waitFor();

  await field(page, "Later dates").fill(travelDate(-2).replaceAll("-", "/"));
  await place(page);
  const [{ warnings }] = await placed("warned");
  assert.ok(warnings.some((warning) => warning.includes(travelDate(-2))), String(warnings));
  await see(page, `Dates: ${travelDate(-2)} is past, and was dropped`);
});

test("a residence permit is a document, and a traveller's second order is warned of", async (t) => {
  const passenger = { name: "测试乙", id_type: "residence_permit", id_number: "810000199001010019" };
  const dates = [travelDate(30)];
  await system.order("agency", { reference: "first", dates, passengers: [passenger] });
  const page = await filledForm(t, "second");
  await field(page, "Document").selectOption("HK, Macau and Taiwan residence permit");
  await field(page, "Document number").fill(passenger.id_number);
  await page.getByText("More options").click();
  await field(page, "Later dates").fill(dates[0]);
  await place(page);
  const [{ passengers }] = await placed("second");
  assert.equal(passengers[0].id_type, "residence_permit");
  await page.locator("main .notice.warn").filter({ hasText: dates[0] }).waitFor();
});

test("a cancelled order that is placed again is not taken for a new one", async (t) => {
  const page = await filledForm(t, "again");
  await place(page);
  const [{ id }] = await placed("again");
  await system.admin("POST", `orders/${id}/cancel`);

  const second = await filledForm(t, "again");
  await press(second, "Review order");
  await press(second, "Place order");
  await read(second, `Nothing was placed: this reference belongs to order ${id}`);
  await read(second, "“Cancelled”");
  await marked(field(second, "Reference"));
  await field(second, "Reference").fill("afresh");
  await place(second);
});

test("a refusal marks its passenger, though one before was removed", async (t) => {
  const page = await filledForm(t, "marked");
  await press(page, "Add passenger");
  await field(page, "Name").last().fill("测试丙");
  await field(page, "Document number").last().fill("110101199003070012");
  await button(page, "Remove").first().click();
  await press(page, "Review order");
  await press(page, "Place order");
  await read(page, "Passenger 1 · Document number: the resident id's checksum is wrong");
  await marked(field(page, "Document number"));
  await page.locator(".id-number:focus").waitFor();
});
