// Refunds, statements, suppliers' figures and distributors' limits.

import assert from "node:assert/strict";
import { test } from "node:test";

import {
  NODE_DOWN, answer, bodies, button, clickTwice, field, press, row, see, watchWrites,
} from "./browser.js";
import { download, marked, read } from "./desk.js";
import { party } from "./journeys.js";
import { suite } from "./suite.js";
import { FULL_SERVICE, travelDate } from "./system.js";

const { system, visit, fault } = suite({ east: FULL_SERVICE, west: {} });

const MARKUP = "<img src=x onerror=alert(1)>";

const yuan = (fen) => `¥${(fen / 100).toLocaleString("en-GB", { minimumFractionDigits: 2 })}`;

/** An order for two, `days` from now, once its seats are held or ticketed as its mode asks. */
async function served(days, fields, distributor = "agency") {
  const dates = [travelDate(days)];
  await system.putOnSale(dates[0], ["G1", "VNP", "AOH", "second", 2]);
  const asked = { reference: `sold-${days}`, dates, passengers: party(2), ...fields };
  const { id } = await system.order(distributor, asked);
  const wanted = asked.mode === "hold" ? "held" : "ticketed";
  return system.orderWhen(id, ({ state }) => state === wanted);
}

async function chooseForRefund(page, name) {
  await press(page, "Refund");
  await page.getByRole("checkbox", { name }).check();
  await see(page, "Estimated refund");
}

test("a double click refunds one passenger once, and a stale dialog refunds nobody", async (t) => {
  const { id } = await served(4);
  const page = await visit(t, `orders/${id}`);
  const writes = watchWrites(page);
  await chooseForRefund(page, "测试乙");
  const { refund_fen } = await system.admin("GET", `orders/${id}/refund?passengers=1`);
  await page.getByRole("dialog").getByText(`¥${refund_fen / 100}`).waitFor();
  await clickTwice(button(page, "Refund tickets"), { counted: false });
  await see(page, "Partly refunded");
  await see(row(page, "测试乙"), "Refunded");
  await read(page.locator(".timeline"), "refunded for passenger 2 of");

  await chooseForRefund(page, "测试甲");
  await system.admin("POST", `orders/${id}/refund`);
  await press(page, "Refund tickets");
  await page.getByText("this press refunded nothing").waitFor();
  await see(page, "Fully refunded");
  assert.deepEqual(bodies(writes), [{ passengers: [1] }]);
});

test("a refund waits out a node that is down, and its refusal is shown as text", async (t) => {
  await fault(t, "supplier", { refuse_refunds: MARKUP });
  const { id } = await served(5);
  const page = await visit(t, `orders/${id}`, { expected: [NODE_DOWN, 503] });
  await chooseForRefund(page, "测试甲");
  await system.whileDown(async () => {
    await press(page, "Refund tickets");
    await page.getByRole("dialog").getByText("The node does not answer").waitFor();
  });
  await answer(page, "Refund tickets");
  await see(row(page, "Refund refused"), MARKUP);
});

test("a refund made outside reaches the statement, its files and the figures", async (t) => {
  await system.admin("POST", "admin/distributors", { name: "billed" });
  const { id, ticket } = await served(6, { reference: MARKUP, suppliers: ["west"] }, "billed");
  const page = await visit(t, `orders/${id}`, { expected: [409] });
  await chooseForRefund(page, "测试甲");
  await press(page, "Refund tickets");
  await page.getByText("supplier makes no refunds").waitFor();
  await answer(page, "Back");
  await press(page, "Record outside refund");
  await field(page, "测试甲").check();
  await field(page, "Refunded in yuan").fill("300.10");
  await field(page, "Reason").fill("at the counter");
  await answer(page, "Record refund");
  await see(row(page, "Made outside"), "¥300.10");

  const net = yuan(ticket.total_fen - 30_010);
  await page.getByRole("link", { name: "Suppliers" }).click();
  await see(row(page, "Holds only"), "west");
  await press(page.locator("form:not([aria-busy])"), "Last 7 days");
  await page.getByRole("heading", { name: / to / }).waitFor();
  await see(row(page, net), "100%");

  await page.getByRole("link", { name: "west" }).click();
  await see(row(page, "−¥300.10"), MARKUP);
  await field(page, "Supplier").selectOption("Any");
  await field(page, "Distributor").selectOption("billed");
  await press(page, "Show");
  await see(page.locator(".figure", { hasText: "Win rate" }), "100%");
  await see(page.locator(".figure", { hasText: "Sales less" }), net);

  assert.match(await download(page, "Download CSV"), /^\ufeffkind,.+\nticket,.+北京南.+\nrefund,/);
  const { lines } = JSON.parse(await download(page, "Download JSON"));
  assert.deepEqual(lines.map((line) => line.amount_fen), [ticket.total_fen, 30_010]);
});

test("a statement covers 366 days, and one more is refused at its last day", async (t) => {
  const page = await visit(t, `statements?from=${travelDate(-366)}&to=${travelDate(0)}`);
  await see(page, "Choose at most 366 days.");
  await marked(field(page, "Last day"));
  await field(page, "First day").fill(travelDate(-365));
  await press(page, "Show");
  await button(page, "Download CSV").waitFor();
});

test("a distributor's limits and pause are set, and only changes are sent", async (t) => {
  await system.admin("POST", "admin/distributors", { name: "capped", daily_limit_fen: 900_000 });
  const { ticket } = await served(7, { mode: "hold" }, "capped");
  const page = await visit(t, "distributors");
  const [line, writes] = [row(page, "capped"), watchWrites(page)];
  await see(line, `Reserved ${yuan(ticket.total_fen)}`);
  await press(line, "Edit");
  await field(page, "Daily spending limit in yuan").fill("100.10");
  await press(page, "west");
  await field(page, "The database loses data").check();
  await answer(page, "Save");
  await see(line, "Limit reached");

  await clickTwice(button(line, "Pause buying"), { between: () => see(line, "Buying paused") });
  await press(line, "Resume buying");
  await answer(page, "Resume buying");
  await press(line, "Disable");
  await field(page, "Pause buying too").check();
  await answer(page, "Disable");
  assert.deepEqual(bodies(writes), [
    {
      daily_limit_fen: 10_010,
      suppliers: ["west"],
      extra_events: ["database.went_back"],
      expected: { daily_limit_fen: 900_000, suppliers: [], extra_events: [] },
    },
    { buying_paused: true },
    { buying_paused: false },
    { disabled: true, buying_paused: true },
  ]);
});
