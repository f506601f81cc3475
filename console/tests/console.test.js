import assert from "node:assert/strict";
import { test } from "node:test";

import { answer, field, press, row, see } from "./browser.js";
import { suite } from "./suite.js";
import { travelDate, until } from "./system.js";

const { system, visit, fault } = suite();

test("an order is placed and ticketed, and markup in a name stays text", async (t) => {
  const [markup, date] = ["<img src=x onerror=alert(1)>", travelDate(40)];
  const page = await visit(t, "orders");
  await press(page, "New order");
  const form = page.getByRole("dialog");
  await field(form, "From").fill("bjn");
  await form.getByRole("option", { name: "北京南" }).click();
  await field(form, "To").fill("上海虹桥");
  await field(form, "Trains").fill("G1");
  await form.getByRole("group", { name: "Dates" }).getByRole("button").nth(3).click();
  await press(form, "Second");
  await form.getByText("More options").click();
  await field(form, "Later dates").fill(date);
  await field(form, "Name").fill(markup);
  await field(form, "Document number").fill("E00000002");
  await press(form, "Review order");
  await press(page, "Place order");
  await form.getByRole("alert").getByText("Passenger 1 · Document number").waitFor();
  await field(form, "Document").selectOption("Passport");
  await press(form, "Review order");
  await see(page.getByRole("dialog").last(), markup);
  await press(page, "Place order");

  await see(page, "Sold out");
  await see(page, "Before presale");
  const { dates } = await system.admin("GET", new URL(page.url()).hash.slice(2));
  await system.releaseSeat(dates[0]);
  await see(page.getByRole("heading", { level: 1 }), "Ticketed");
  await see(page, "Ticket issued");
  await see(page, markup);

  await page.getByRole("link", { name: "← Orders" }).click();
  await field(page, "State").selectOption("Ticketed");
  await see(row(page, "Ticketed"), markup);
  assert.equal(await page.locator("main img").count(), 0);
});

test("an order is amended, held and confirmed, and another is cancelled", async (t) => {
  const dates = [travelDate(6)];
  const fields = { reference: "held", mode: "hold", dates, max_fare_fen: 100 };
  const { id } = await system.order("agency", fields);
  await system.releaseSeat(dates[0]);
  const page = await visit(t, `orders/${id}`);
  await see(page, "Over the fare cap");
  await press(page, "Amend");
  await field(page, "Fare cap in yuan").fill("700.10");
  await answer(page, "Save");
  await press(page, "Confirm and pay");
  await answer(page, "Confirm and pay");
  await see(page, "Ticket issued");
  assert.equal((await system.admin("GET", `orders/${id}`)).max_fare_fen, 70_010);

  const other = await system.order("agency", { reference: "unwanted", dates });
  await page.getByRole("link", { name: "← Orders" }).click();
  await field(page, "Reference or id").fill(other.id);
  await press(page, "Search");
  await until("one match", async () => (await page.locator("tbody tr").count()) === 1);
  await page.getByRole("link", { name: "unwanted" }).click();
  await press(page, "Cancel order");
  await answer(page, "Cancel order");
  await see(page, "Order cancelled");
});

test("when the railway fails, seats say they are stale and so does the overview", async (t) => {
  await system.order("agency", { reference: "starved", dates: [travelDate(8)] });
  const page = await visit(t, "seats");
  await field(page, "From").fill("shenzhenb");
  await page.getByRole("option", { name: "深圳北" }).waitFor();
  await page.keyboard.press("Enter");
  await field(page, "To").fill("长沙南");
  await field(page, "Date").fill(travelDate());
  await press(page, "Search");
  await see(page, "深圳北 → 长沙南");

  await fault(t, "railway", { status: 500 });
  await until("a stale answer", async () => {
    await press(page, "Search");
    await see(page, "深圳北 → 长沙南");
    return page.getByText("Stale: the railway").isVisible();
  });
  await page.getByRole("link", { name: "Overview" }).click();
  await page.getByText("Stale routes, with no good poll").waitFor();
});
