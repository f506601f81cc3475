import assert from "node:assert/strict";
import { test } from "node:test";

import { pages as enPages } from "../static/js/locales/en/pages.js";
import { words as enWords } from "../static/js/locales/en/words.js";
import { pages as zhPages } from "../static/js/locales/zh/pages.js";
import { words as zhWords } from "../static/js/locales/zh/words.js";
import { answer, field, press, row, see } from "./browser.js";
import { suite } from "./suite.js";
import { travelDate, until } from "./system.js";

const { system, visit, fault } = suite();

test("only the admin key signs in, and signing out forgets it", async (t) => {
  const page = await visit(t, "overview", { expected: [401] });
  await page.reload();
  await press(page, "Sign out");
  await page.reload();
  await field(page, "Admin key").fill("错误的密钥");
  await press(page, "Sign in");
  await see(page, "That is not the admin key.");
});

test("the poll rate follows the period, and the audit trail names who set it", async (t) => {
  const dates = [travelDate(2)];
  await system.order("agency", { reference: "paced", to: "武汉", dates });
  t.after(() => system.admin("PUT", "admin/frequency", { period_ms: 500 }));
  const page = await visit(t, "frequency");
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
  await see(row(page, "Frequency changed"), "王芳 (127.0.0.1)");
});

test("an order is placed and ticketed, and markup in a name stays text", async (t) => {
  const [markup, date] = ["<img src=x onerror=alert(1)>", travelDate(40)];
  const page = await visit(t, "orders", { expected: [422] });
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
  await form.getByRole("alert").getByText("id_number").waitFor();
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
  const shownKey = async () => {
    const key = await field(page, "API key").inputValue();
    await answer(page, "Done");
    return key;
  };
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
  await see(row(page, "order.cancelled"), id);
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

for (const [locale, texts, words, viewport] of [
  ["en-GB", enPages, enWords, { width: 1280, height: 800 }],
  ["zh-CN", zhPages, zhWords, { width: 360, height: 740 }],
]) {
  test(`every page opens in ${locale} at ${viewport.width} px, with no error`, async (t) => {
    const page = await visit(t, "overview", { locale, viewport });
    const check = async (title, content) => {
      await page.getByRole("heading", { level: 1, name: title }).waitFor();
      await page.locator(content).first().waitFor();
      assert.ok(await page.evaluate("document.body.scrollWidth <= innerWidth"), `${title} fits`);
      assert.doesNotMatch(await page.locator("body").innerText(), /undefined|NaN|\[object/);
    };
    for (const [name, title] of Object.entries(words.page)) {
      await page.getByRole("navigation").getByRole("link", { name: title }).click();
      await check(title, name === "seats" ? ".empty" : "table, .figure");
    }
    for (const [hash, title] of [["api", "docs.api"], ["supplier", "docs.supplier"]]) {
      await page.goto(`${system.url}/docs#${hash}`);
      await check(texts[title], ".operation");
      await page.locator(".operation").evaluateAll((all) => all.forEach((d) => (d.open = true)));
      await check(texts[title], ".schema");
    }
  });
}

test("the chosen language is remembered", async (t) => {
  const page = await visit(t, "audit");
  await press(page, "中文");
  await page.reload();
  await page.getByRole("heading", { name: "审计日志" }).waitFor();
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
