// The everyday work of an admin.

import assert from "node:assert/strict";
import { test } from "node:test";

import { answer, field, keepSecrets, press, row, see } from "./browser.js";
import { suite } from "./suite.js";
import { travelDate, until } from "./system.js";

const { system, visit, fault } = suite();

test("only a known key signs in, and signing out forgets it", async (t) => {
  const page = await visit(t, "overview", { expected: [401] });
  await page.reload();
  await press(page, "Sign out");
  await page.reload();
  await field(page, "Key").fill("错误的密钥");
  await press(page, "Sign in");
  await see(page, "That key is not known.");
});

test("the poll rate follows the period, and the audit trail names who set it", async (t) => {
  const dates = [travelDate(2)];
  await system.order("agency", { reference: "paced", to: "武汉", dates });
  t.after(() => system.admin("PUT", "admin/frequency", { period_ms: 500 }));
  const page = await visit(t, "frequency", { key: await system.operator("王芳", "admin") });
  for (const period of [1000, 200]) {
    await field(page, "Period in seconds").fill(String(period / 1000));
    await press(page, "Save");
    const since = Date.now();
    await until(`polls ${period} ms apart`, async () => {
      const log = await system.sim("GET", `requests?since=${since}`);
      const times = log.filter(([, route]) => route.includes("WHN")).map(([at]) => at);
      const gap = (times.at(-1) - times.at(-3)) / 2;
      return Math.abs(gap - period) < period / 4;
    });
  }
  await page.getByRole("link", { name: "Audit trail" }).click();
  await see(row(page, "Frequency changed"), "王芳");
});

test("overrides, pauses and drains are set and lifted", async (t) => {
  const page = await visit(t, "frequency");
  await press(page, "Add override");
  await field(page, "From").fill("广州南");
  await field(page, "To").fill("成都东");
  await field(page.getByRole("dialog"), "Period in seconds").fill("30");
  await answer(page, "Save");
  await see(row(page, "广州 → 成都"), "30 s");
  await press(page, "Remove");
  await see(page, "Every route uses the default period.");

  await press(row(page, "Supplier east"), "Pause");
  await page.getByRole("link", { name: "Overview" }).click();
  await see(page, "Supplier east is paused.");
  await page.getByRole("main").getByRole("link", { name: "Suppliers" }).click();
  await press(page, "Resume");
  await see(page, "Running");

  await page.getByRole("link", { name: "Cluster" }).click();
  await press(page, "Drain");
  await answer(page, "Drain");
  await press(page, "Undrain");
  await see(page, "Drain");
});

test("a hold that its supplier leaves pending is resolved by hand", async (t) => {
  await fault(t, "supplier", { pending_ms: 600_000 });
  const dates = [travelDate(7)];
  const { id } = await system.order("agency", { reference: "stuck", dates });
  await system.releaseSeat(dates[0]);
  await until("a hold", async () => (await system.admin("GET", "admin/holds")).holds.length);
  const page = await visit(t, "suppliers");
  await press(page, "Resolve");
  await field(page, "Outcome").selectOption("Ticketed");
  await field(page, "Ticket number").fill("E123");
  await field(page, "Reason").fill("confirmed by telephone");
  await answer(page, "Record outcome");
  await see(page, "No hold is open.");
  assert.equal((await system.admin("GET", `orders/${id}`)).ticket.ticket_number, "E123");
});

test("a distributor's key works until it is rotated or disabled", async (t) => {
  const works = async (key) =>
    (await fetch(`${system.url}/v1/orders`, { headers: { Authorization: `Bearer ${key}` } })).ok;
  const page = await visit(t, "distributors");
  const shownKey = async () => (await keepSecrets(page))[0];
  await press(page, "New distributor");
  await field(page, "Name").fill("携程/华东 #1");
  await field(page, "Live order quota").fill("50");
  await answer(page, "Save");
  const first = await shownKey();
  await see(row(page, "携程"), "50");
  assert.ok(await works(first));

  await press(row(page, "携程"), "Rotate keys");
  await field(page, "Replace").selectOption("Both at once, after a leak");
  await answer(page, "Rotate keys");
  const second = await shownKey();
  assert.deepEqual([await works(first), await works(second)], [false, true]);

  await press(row(page, "携程"), "Disable");
  await answer(page, "Disable");
  assert.equal(await works(second), false);
});

test("a failing webhook is listed, and can be sent again", async (t) => {
  await system.sim("PUT", "inbox/down", { status: 500 });
  const distributor = { name: "down", webhook_url: system.inbox("down") };
  await system.admin("POST", "admin/distributors", distributor);
  const { id } = await system.order("down", { reference: "unheard", dates: [travelDate(9)] });
  await system.admin("POST", `orders/${id}/cancel`);
  const page = await visit(t, "distributors");
  await see(row(page, "Order cancelled"), id);
  await press(page, "Redeliver");
  await see(page, "Queued for delivery: 1.");
});

test("the shard map shows a lost node's shards, then marks them as they move", async (t) => {
  const cluster = await system.admin("GET", "admin/cluster");
  const node = (id, shards, healthy = true) => ({ ...cluster.nodes[0], id, shards, healthy });
  let nodes = [node("a", [0, 1]), node("b", [2, 3, 4], false)];
  const page = await visit(t, "audit");
  await page.route("**/v1/admin/cluster", (route) =>
    route.fulfill({ json: { ...cluster, shard_count: 5, nodes } }),
  );
  await page.waitForResponse(async (response) =>
    response.url().endsWith("/cluster") && (await response.json()).shard_count === 5,
  );
  await page.getByRole("link", { name: "Cluster" }).click();
  await until("orphans", async () => (await page.locator(".shards .orphan").count()) === 3);
  nodes = [node("a", [0, 1, 2, 3, 4])];
  await see(page, "3 just moved");
});
