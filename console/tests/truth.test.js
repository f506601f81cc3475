// The overview is green only when all is well, and each warning leads to a page that tells of it.

import assert from "node:assert/strict";
import { test } from "node:test";

import { answer, field, open, press, row, see, signedInTab } from "./browser.js";
import { party } from "./journeys.js";
import { suite } from "./suite.js";
import { System, travelDate, until } from "./system.js";

const { system, visit, fault, tune, browser } = suite();

const WELL = "All is well: no incidents, and nothing is paused.";

const figure = (page, hasText) => page.locator(".figure").filter({ hasText });
const warning = (page, hasText) => page.locator(".warnings .notice").filter({ hasText });

async function checkNotWell(page, text) {
  await warning(page, text).waitFor();
  assert.equal(await page.getByText(WELL).count(), 0);
}

async function follow(page, text, title) {
  await checkNotWell(page, text);
  await warning(page, text).getByRole("link").click();
  await page.getByRole("heading", { level: 1, name: title }).waitFor();
  await warning(page, text).waitFor();
}

/** An order that is cancelled when the test ends, unless it has ended by then. */
async function order(t, reference, days, fields) {
  const terms = { reference, dates: [travelDate(days)], passengers: party(1), ...fields };
  const placed = await system.order("agency", terms);
  t.after(async () => {
    const { state } = await system.admin("GET", `orders/${placed.id}`);
    if (state !== "ticketed") await system.admin("POST", `orders/${placed.id}/cancel`);
  });
  return placed;
}

test("it is not well while every node is draining", async (t) => {
  const page = await visit(t, "overview");
  await see(page, WELL);
  await system.admin("POST", "admin/nodes/a/drain");
  await follow(page, "Every node is draining", "Cluster");
  assert.equal(await page.locator(".notice.good").count(), 0);
  await press(page, "Undrain");
  await page.getByText("Coordination is sound").waitFor();
});

test("it is not well in closed hours, and an agent is told so too", async (t) => {
  const clock = (hours) => new Date(Date.now() + (8 + hours) * 3_600_000).toJSON().slice(11, 16);
  const night = new System(undefined, [`${clock(-1)}-${clock(2)}`]);
  t.after(night.stop);
  await night.start();
  const key = await night.operator("王芳", "agent");
  for (const options of [{}, { key }]) {
    const page = await signedInTab(t, browser(), night.url, options);
    await checkNotWell(page, "The railway is closed for the night");
    await page.close();
  }
});

test("a paused supplier does not count as working", async (t) => {
  await tune(t, { paused: { suppliers: ["east"] } });
  const page = await visit(t, "overview");
  await see(figure(page, "Working suppliers"), "0 / 1");
  await see(figure(page, "Working suppliers"), "0 failing, 1 paused");
  await follow(page, "Supplier east is paused", "Suppliers");
});

test("a budget that is too small is told, and is changed with no restart", async (t) => {
  await order(t, "thirsty", 2);
  const page = await visit(t, "frequency");
  await field(page, "Requests a second").fill("0.5");
  await press(page, "Set budget");
  await see(figure(page, "Set here"), "0.5/s");
  await open(page, "Overview");
  await follow(page, "the budget is 0.5/s", "Frequency");

  await until("the stored budget", () => field(page, "Requests a second").inputValue());
  await field(page, "Requests a second").fill("");
  await press(page, "Set budget");
  await see(figure(page, "As in the settings file"), "100/s");
});

test("an open hold shows its stage and its order's reference", async (t) => {
  await order(t, "TRIP-0042", 3, { mode: "hold" });
  await system.releaseSeat(travelDate(3));
  const page = await visit(t, "suppliers");
  await see(row(page, "TRIP-0042"), "Seats held");
});

test("a suspended train leads to its orders, until it is dismissed", async (t) => {
  await order(t, "stranded", 4);
  await order(t, "elsewhere", 4, { trains: ["G3"] });
  await fault(t, "railway", { suspended: ["G1"] });
  const page = await visit(t, "overview");
  const text = new RegExp(`G1 on ${travelDate(4)} \\w+ is suspended`);
  await follow(page, text, "Orders");
  await page.getByRole("link", { name: "stranded" }).waitFor();
  assert.equal(await page.locator("tbody tr").count(), 1);

  await press(warning(page, text), "Dismiss");
  await field(page, "Reason").fill("passengers were told");
  await answer(page, "Dismiss");
  await warning(page, text).waitFor({ state: "hidden" });
});

test("a ticket is still in the charts and on its route after a reload", async (t) => {
  await order(t, "lucky", 5);
  await order(t, "next", 5, { trains: ["G3"] });
  await order(t, "early", 40);
  await system.releaseSeat(travelDate(5));
  await until("the ticket's minute to be saved", async () => {
    const { minutes } = await system.admin("GET", "admin/activity");
    return minutes.some((minute) => minute.tickets);
  });
  const page = await visit(t, "overview");
  await page.reload();
  await see(page.locator(".chart").filter({ hasText: "Tickets" }).locator("strong"), "1");

  await open(page, "Routes");
  const won = page.locator('[data-label="Tickets won"]').getByText("1", { exact: true });
  await page.locator('td[data-label="Sale opens"] time').waitFor();
  await page.locator("tr").filter({ has: won }).getByRole("link", { name: "北京 → 上海" }).click();
  await page.getByRole("link", { name: "next" }).waitFor();
});

test("it is not well while a distributor's webhooks fail", async (t) => {
  await system.sim("PUT", "inbox/deaf", { status: 500 });
  await system.distributor("deaf", { webhook_url: system.inbox("deaf") });
  const { id } = await system.order("deaf", { reference: "unheard", dates: [travelDate(6)] });
  await system.admin("POST", `orders/${id}/cancel`);
  await follow(await visit(t, "overview"), "Webhooks are failing for: deaf", "Distributors");
});
