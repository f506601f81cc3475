// An order's page and the seats page say what stands between a traveller and a ticket.

import assert from "node:assert/strict";
import { test } from "node:test";

import {
  NODE_DOWN, answer, button, clickTwice, field, press, row, see, settle,
} from "./browser.js";
import { checkChinese, marked, read } from "./desk.js";
import { party } from "./journeys.js";
import { suite } from "./suite.js";
import { travelDate } from "./system.js";

const { system, visit, fault, tune } = suite();

/** An order for G1, `days` from now, which is cancelled when the test ends. */
async function waiting(t, days, fields) {
  const asked = { reference: `WHY-${days}`, dates: [travelDate(days)], passengers: party(1) };
  const order = await system.order("agency", { ...asked, ...fields });
  t.after(() => system.admin("POST", `orders/${order.id}/cancel`));
  return order;
}

const seats = (days, ends = { from: "VNP", to: "AOH" }) =>
  `seats?${new URLSearchParams({ ...ends, date: travelDate(days) })}`;

async function checkInChinese(page, text) {
  await press(page, "中文");
  await read(page, text);
  await checkChinese(page.getByRole("main"), "agency", "east");
}

test("an ended order says what was seen, and why it did not fit", async (t) => {
  const { id, dates } = await waiting(t, 2, { max_fare_fen: 100 });
  await system.releaseSeat(dates[0]);
  const page = await visit(t, `orders/${id}`);
  await see(page, "Over the fare cap");
  await system.admin("POST", `orders/${id}/cancel`);
  await see(page, "Why it got no ticket");
  await read(page, "none of those on record fitted it");
  await see(row(page, "Over the fare cap"), "北京南 → 上海虹桥");
  await checkInChinese(page, "监控期间出现过的余票");
});

test("seats that a supplier refuses are not called a match", async (t) => {
  await fault(t, "supplier", { refuse: "sold_out" });
  const { id, dates } = await waiting(t, 3);
  await system.releaseSeat(dates[0]);
  const page = await visit(t, `orders/${id}`);
  await see(page.locator(".verdicts"), "east: sold out");
  assert.equal(await page.locator(".verdicts .badge.good").count(), 0);
});

test("nor are seats that cannot be bought during a pause, even for an agent", async (t) => {
  await system.admin("PUT", "admin/frequency", { paused: { booking: true } });
  const { id, dates } = await waiting(t, 4);
  await tune(t, {});
  await system.releaseSeat(dates[0]);
  const page = await visit(t, `orders/${id}`, { key: await system.operator("desk", "agent") });
  await see(page, "Fits, but cannot be bought now");
  await read(page.locator(".card"), "Nothing can be bought");
  assert.equal(await page.locator(".verdicts .badge.good").count(), 0);
});

test("a suspended train is told on its order, in the list and among the seats", async (t) => {
  const { id, reference } = await waiting(t, 5);
  const page = await visit(t, `orders/${id}`);
  await see(page, "Sold out");
  await fault(t, "railway", { suspended: ["G1"] });
  await read(page, "The railway has suspended G1 on");
  await see(page.locator(".verdicts"), "Suspended");
  await see(page.locator(".timeline"), "Train suspended");
  await page.getByRole("link", { name: "← Orders" }).click();
  await see(row(page, reference), "Train suspended");
  await page.goto(`${system.url}/#/${seats(5)}`);
  assert.doesNotMatch(await row(page, "Suspended").innerText(), /24:00|99 h/);
  await page.goto(`${system.url}/#/orders/${id}`);
  await checkInChinese(page, "次列车已停运");

  await system.sim("PUT", "faults/railway", {});
  await read(page, "曾停运，现已恢复");
  assert.equal(await page.locator("main .notice.bad").count(), 0);
});

test("the opening time is given, and a deadline before it is marked", async (t) => {
  const opens = travelDate(3);
  await fault(t, "railway", { sale_start: `${opens.replaceAll("-", "")}1430` });
  const page = await visit(t, seats(6));
  await see(row(page, "G1"), `Opens at ${opens} 14:30:00`);
  await read(page, `does so at ${opens} 14:30:00`);

  const { id } = await waiting(t, 6, { deadline: `${travelDate(2)}T12:00:00+08:00` });
  await page.goto(`${system.url}/#/orders/${id}`);
  await see(page, `The sale opens at ${opens} 14:30:00.`);
  await read(page, "Deadline: it passes before the sale opens");
  await see(page.locator(".warned"), `${travelDate(2)} 12:00:00`);
  await checkInChinese(page, "早于起售时间");
});

test("where 北京 to 上海 hides the fast trains, both pages offer them", async (t) => {
  const ends = { from: "北京", to: "上海" };
  const page = await visit(t, seats(7, ends));
  await read(page, "Trains between other stations of these cities");
  assert.equal(await row(page, "北京南").count(), 0);
  await clickTwice(button(page, "Include them"));
  await see(page, "北京南 → 上海虹桥");
  assert.ok(await field(page, "Any station in these cities").isChecked());

  const { id } = await waiting(t, 7, { ...ends, trains: [] });
  await page.goto(`${system.url}/#/orders/${id}`);
  await read(page, "Trains between other stations of these cities");
  await press(page, "Include them");
  await answer(page, "Save");
  assert.ok((await system.admin("GET", `orders/${id}`)).same_city);
});

test("seats are never shown under a form that asks for others", async (t) => {
  const page = await visit(t, seats(8));
  const trip = (text) => page.getByText(text, { exact: true }).first();
  await trip("北京南 → 上海虹桥").waitFor();
  assert.equal(await field(page, "From").inputValue(), "北京南");
  await press(page, "Swap the stations");
  assert.ok(await trip("北京南 → 上海虹桥").isHidden());

  // The first of two searches is answered last.
  const held = new Promise((resolve) => page.route("**/v1/seats?*", resolve, { times: 1 }));
  await press(page, "Search");
  const first = await held;
  await field(page, "To").fill("杭州东");
  await press(page, "Search");
  await trip("上海虹桥 → 杭州东").waitFor();
  await Promise.all([page.waitForEvent("requestfinished", (one) => one === first.request()),
    first.continue()]);
  await settle(page);
  assert.ok(await trip("上海虹桥 → 杭州东").isVisible());
});

test("a look-up that is refused or unanswered leaves no seats in view", async (t) => {
  const page = await visit(t, seats(9), { expected: [422, NODE_DOWN, 503] });
  await see(page, "北京南 → 上海虹桥");
  await system.whileDown(async () => {
    await press(page, "Search");
    await read(page.locator("form"), "The node does not answer");
    assert.ok(await page.getByRole("table").isHidden());
  });
  for (const [date, cause] of [["2099-01-01", "Check the year"], [travelDate(40), "not on sale"]]) {
    await field(page, "Date").fill(date);
    await press(page, "Search");
    await read(page.locator("form"), cause);
    await marked(field(page, "Date"));
  }
});
