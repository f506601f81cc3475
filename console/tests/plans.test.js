// Wherever an order is shown, its whole plan is: each part, what it costs, and what is missing.

import assert from "node:assert/strict";
import { test } from "node:test";

import {
  alter, answer, button, clickTwice, field, press, row, see, watchWrites,
} from "./browser.js";
import { read } from "./desk.js";
import { LONGER_RIDE, ONE_BY_ONE, SPLIT, TRANSFER, party, placeJourney } from "./journeys.js";
import { suite } from "./suite.js";
import { travelDate, until } from "./system.js";

const { system, visit, fault, tune } = suite();

const yuan = (fen) => `¥${(fen / 100).toFixed(fen % 100 ? 2 : 0)}`;
const total = (parts) => yuan(parts.reduce((sum, part) => sum + part.total_fen, 0));
const part = (within, hasText) => within.locator(".part").filter({ hasText });

const isHeld = ({ state }) => state === "held";
const isTicketed = ({ state }) => state === "ticketed";
const lacksTickets = ({ state, tickets }) => state === "watching" && tickets.length > 0;

async function journeyWhen(isReady, ...journey) {
  return system.orderWhen((await placeJourney(system, ...journey)).id, isReady);
}

test("a split party is confirmed once, at the total of all its parts", async (t) => {
  const passengers = party(3);
  passengers[2].name = "<img src=x onerror=alert(1)>";
  const { id, tickets } = await journeyWhen(isHeld, SPLIT, 2, { mode: "hold", passengers });
  const page = await visit(t, `orders/${id}`);
  await press(page, "Confirm and pay");
  const dialog = page.getByRole("dialog");
  await read(dialog, `pays ${total(tickets)} for all 2 parts`);
  await see(part(dialog, "Second"), "测试乙 Coach 05 · Seat 13A");
  await see(part(dialog, "First"), passengers[2].name);
  assert.equal(await dialog.getByText("Held, not issued").count(), 2);

  const writes = watchWrites(page);
  await clickTwice(button(dialog, "Confirm and pay"), { counted: false });
  await see(page, "Ticket issued");
  assert.equal(writes.length, 1);
  assert.equal(await page.getByText("Issued", { exact: true }).count(), 2);
  await see(page, "One part held");
  await see(page, "One part issued");
  assert.equal(await page.locator("main img").count(), 0);
});

test("no sum is stated while a part has no total", async (t) => {
  const { id } = await journeyWhen(isHeld, TRANSFER, 2, { mode: "hold" });
  const page = await visit(t, "orders");
  await alter(page, `orders/${id}`, (order) => {
    order.tickets[1].total_fen = null;
    return order;
  });
  await page.goto(`${system.url}/#/orders/${id}`);
  await press(page, "Confirm and pay");
  await read(page.getByRole("dialog"), "the sum is unknown");
});

test("a transfer says where to change and how long the wait is", async (t) => {
  const { id, reference } = await journeyWhen(isTicketed, TRANSFER, 3);
  const change = "Change at 南京南 to G701, with a wait of 45 min.";
  const page = await visit(t, "orders");
  await see(row(page, reference), "G101 → G701");
  await see(row(page, reference), change);
  await page.goto(`${system.url}/#/orders/${id}`);
  await see(page.locator(".plan"), change);
  const legs = await page.locator(".ticket").allInnerTexts();
  assert.match(legs[0], /^宿州\s+G101\s+南京南.*10:07.*11:15/s);
  assert.match(legs[1], /^南京南\s+G701\s+杭州东.*12:00.*14:10/s);
  await press(page, "中文");
  await see(page, "在南京南换乘 G701，候车 45 分钟。");
});

test("a longer ride says where to board, what the ticket reads, and the extra", async (t) => {
  const passengers = [{ ...party(1)[0], berth: "lower" }];
  const { id, tickets } = await journeyWhen(isTicketed, LONGER_RIDE, 4, { passengers });
  const page = await visit(t, `orders/${id}`);
  await read(page, /The ticket reads 北京西 → 武昌, K599, leaving .* 22:30/);
  await see(page, "Get on at 郑州, and off at 武昌.");
  await see(page, `${yuan(tickets[0].extra_fen)} of that total is for the longer ride`);
  await see(page, "测试甲 Coach 05 · No. 12 · Lower berth");
  assert.match(await page.locator(".ticket").innerText(), /^郑州.*05:45.*11:20/s);
});

test("an order with some tickets names who has none, and ends partly ticketed", async (t) => {
  const { id, reference } = await journeyWhen(lacksTickets, ONE_BY_ONE, 5);
  const page = await visit(t, `orders/${id}`);
  await see(page, "No ticket for 测试丙.");
  await see(page, "Some tickets issued");
  await read(page, "1 of 3 passengers has no ticket.");
  await press(page, "Cancel order");
  await read(page.getByRole("dialog"), "are not refunded");
  await answer(page, "Cancel order");
  await see(page, "Ended with tickets missing");

  await page.getByRole("link", { name: "← Orders" }).click();
  await field(page, "State").selectOption("Partly ticketed");
  await until("one match", async () => (await page.locator("tbody tr").count()) === 1);
  await see(row(page, reference), "Partly ticketed");
  await see(row(page, reference), "No ticket for 测试丙.");
});

test("a leg that is lost is named, and the overview leads to its order", async (t) => {
  await fault(t, "supplier", { lose_at_confirm: true, refuse_from: "NKH" });
  const { id } = await journeyWhen(({ tickets }) => tickets[0]?.issued, TRANSFER, 6);
  await tune(t, { paused: { booking: true } });
  await system.orderWhen(id, lacksTickets);
  const page = await visit(t, "overview");
  await read(page, `Order ${id} lost a part`);
  await page.getByRole("link", { name: `Order ${id}` }).click();
  await see(page, "Second leg, 南京南 → 杭州东: no ticket for 测试甲.");

  await alter(page, `orders/${id}`, (order) => {
    const [first] = order.tickets;
    const stations = { from: "NKH", to: "HGH", board: "NKH", alight: "HGH" };
    return { ...order, tickets: [{ ...first, ...stations }] };
  });
  await see(page, "First leg, 宿州 → 南京南: no ticket for 测试甲.");
});

test("beside an issued part, the confirmation pays only for the one that is held", async (t) => {
  await fault(t, "supplier", { lose_at_confirm: true, refuse_from: "NKH" });
  const { id } = await journeyWhen(isHeld, TRANSFER, 7, { mode: "hold" });
  await system.admin("POST", `orders/${id}/confirm`);
  const { tickets } = await system.orderWhen(id, (one) => isHeld(one) && one.tickets[0].issued);
  const page = await visit(t, `orders/${id}`);
  await press(page, "Confirm and pay");
  const dialog = page.getByRole("dialog");
  await read(dialog, `pays ${total(tickets.slice(1))} for what is still held`);
  await read(dialog, `the total is ${total(tickets)}`);
});

test("a plan that is on sale is told in both languages, with whether it is asked", async (t) => {
  await tune(t, { paused: { booking: true } });
  const { id } = await placeJourney(system, SPLIT, 8, { split: "never" });
  const page = await visit(t, `orders/${id}`);
  const plan = page.locator(".alternative").filter({ hasText: /Split party|分开购票/ });
  await see(plan, "The order does not ask for this");
  await read(plan, /^G103 北京南 .* 09:00 → 苏州 .* 13:40$/);
  await read(plan, /^Second × 2 · ¥[\d.]+ a passenger · 2 left$/);
  await system.admin("PATCH", `orders/${id}`, SPLIT.option);
  await see(plan, "The order asks for this");
  await press(page, "中文");
  await see(plan, "订单已包含此方案");
  assert.doesNotMatch(await plan.innerText(), /[a-z]/);
  await system.admin("POST", `orders/${id}/cancel`);
});

test("notes, fallback routes and the lack of a direct train are told in Chinese", async (t) => {
  const { id } = await placeJourney(system, { ...TRANSFER, seats: [] }, 9);
  const page = await visit(t, "orders", { locale: "zh-CN" });
  const cause = { code: "no_direct_train_seen" };
  await alter(page, `orders/${id}`, (order) => ({
    ...order,
    warnings: ["to: no direct train runs between these stations"],
    warning_messages: [{ code: "in_field", args: { field: { field: "to" }, cause } }],
  }));
  const kinds = ["no_direct_train", "via_needed", "from_a_newer_node"];
  await alter(page, `orders/${id}/explain`, (explanation) => ({
    ...explanation,
    notes: kinds.map((kind) => ({ kind, text: `<b>${kind}</b>`, message: { code: kind } })),
  }));
  await page.goto(`${system.url}/#/orders/${id}`);
  await see(page.locator(".card").filter({ hasText: "备选线路" }), "南京 → 杭州");
  await read(page, "只能中转换乘");
  assert.deepEqual(await page.getByText("<b>").allInnerTexts(), ["<b>from_a_newer_node</b>"]);
});

test("a node that knows no plans still has its ticket shown and confirmed", async (t) => {
  const dates = [travelDate(10)];
  const { id } = await system.order("agency", { reference: "old", mode: "hold", dates });
  await system.releaseSeat(dates[0]);
  const { ticket } = await system.orderWhen(id, isHeld);
  const page = await visit(t, "orders");
  await alter(page, `orders/${id}`, (order) => ({ ...order, tickets: undefined }));
  await alter(page, `orders/${id}/explain`, ({ routes }) => ({ routes }));
  await page.goto(`${system.url}/#/orders/${id}`);
  await press(page, "Confirm and pay");
  await read(page.getByRole("dialog"), `charges ${yuan(ticket.total_fen)}`);
  await answer(page, "Confirm and pay");
  await see(part(page, "Issued"), "测试甲 Coach 05 · Seat 12A");
  await see(page, "Ticket issued");
});

test("a look-up shows each berth's fare", async (t) => {
  const query = new URLSearchParams({ from: "BXP", to: "WCN", date: travelDate(11) });
  const { trains } = await system.admin("GET", `seats?${query}`);
  const fares = trains.find((one) => one.train === "K599").seats.hard_sleeper.berth_fares_fen;
  const page = await visit(t, `seats?${query}`);
  const offer = row(page, "K599").locator(".offer").filter({ hasText: "Hard sleeper" });
  await see(offer, `Lower berth ${yuan(fares.lower)}`);
  await see(offer, `Middle berth ${yuan(fares.middle)}`);
  await see(offer, `Upper berth ${yuan(fares.upper)}`);
});
