// How incidents, damaged orders and webhooks that were given up are told.

import assert from "node:assert/strict";
import { test } from "node:test";

import { alter, button, field, press, row, see } from "./browser.js";
import { suite } from "./suite.js";
import { travelDate, until } from "./system.js";

const { system, visit, fault } = suite();

const INCIDENTS = [
  { key: "supplier_busy:<b>", en: /Supplier <b> .+max_in_flight/, zh: /供应商 <b> 持续答复繁忙/ },
  { key: "proxy_down:[::1]:3128", en: /Proxy \[::1\]:3128 does/, zh: /代理 \[::1\]:3128 无响应/ },
  { key: "unreadable:order", en: /Mend its row/, zh: /有订单已损坏/, hasCause: true },
  { key: "unreadable:railway_row", en: /its format has changed/, zh: /格式已变更/, hasCause: true },
  { key: "unreadable:new_kind", en: /mend its source/, zh: /修复数据来源/, hasCause: true },
  { key: "idle_shards", en: /no working owner/, zh: /没有节点处理/, hasCause: true },
  { key: "database", en: /Do not restart nodes/, zh: /不要重启节点/, hasCause: true },
  { key: "database_unwritable", en: /read-only or full/, zh: /数据库无法写入/, hasCause: true },
  { key: "service_down:etcd", en: /cannot reach etcd/, zh: /无法连接 etcd，/, hasCause: true },
  { key: "service_down:nats", en: /cannot reach NATS/, zh: /无法连接 NATS/, hasCause: true },
  { key: "service_down:redis", en: /cannot reach Redis/, zh: /无法连接 Redis，/, hasCause: true },
  { key: "service_down:new", en: /on service_down:new/, zh: /on service_down:new/, hasCause: true },
  { key: "no_leader", en: /no leader for 10 seconds/, zh: /10 秒没有主节点/ },
];

/** Answers 500 to every reading of an order. @returns A function that ends this. */
async function failOrder(page, id, json) {
  let isFailing = true;
  const problem = { status: 500, contentType: "application/problem+json", json };
  await page.route(new RegExp(`/v1/orders/${id}`), (call) =>
    isFailing ? call.fulfill(problem) : call.continue(),
  );
  return () => (isFailing = false);
}

for (const language of ["en", "zh"]) {
  test(`each incident has its advice, and keeps its cause, in ${language}`, async (t) => {
    const page = await visit(t, "overview", { locale: language });
    const ownWords = (key) => `<i>the node's words</i> on ${key}`;
    const incidents = Object.fromEntries(INCIDENTS.map(({ key }) => [key, ownWords(key)]));
    await alter(page, "admin/overview", (overview) => ({ ...overview, incidents }));
    await page.locator(".warnings summary").click();
    for (const { key, hasCause = false, [language]: hasText } of INCIDENTS) {
      const text = await page.locator(".notice").filter({ hasText }).innerText();
      assert.equal(text.includes(ownWords(key)), hasCause, text);
    }
  });
}

test("a supplier that keeps answering busy is reported, and marked in its list", async (t) => {
  await fault(t, "supplier", { refuse: "busy" });
  const dates = [travelDate(2)];
  const { id } = await system.order("agency", { reference: "turned-away", dates });
  await system.releaseSeat(dates[0]);
  const page = await visit(t, "overview");
  await page.getByText("Supplier east keeps answering busy").waitFor();
  await page.getByRole("main").getByRole("link", { name: "Suppliers" }).click();
  await see(row(page, "east"), "Keeps answering busy");

  await system.sim("PUT", "faults/supplier", {});
  await system.orderWhen(id, ({ state }) => state === "ticketed");
  await see(row(page, "east"), "Running");
});

test("a damaged order says so and offers nothing, until it is mended", async (t) => {
  const { id } = await system.order("agency", { reference: "torn", dates: [travelDate(3)] });
  const page = await visit(t, `orders/${id}`, { expected: [500] });
  await button(page, "Amend").waitFor();
  const mend = await failOrder(page, id, { code: "order_damaged" });
  await see(page, "Damaged order");
  assert.equal(await page.getByRole("main").getByRole("button").count(), 0);
  mend();
  await button(page, "Amend").waitFor();
});

test("another failure to read an order is not called damage", async (t) => {
  const { id } = await system.order("agency", { reference: "sound", dates: [travelDate(4)] });
  const page = await visit(t, `orders/${id}`, { expected: [500] });
  await failOrder(page, id, { detail: "something else broke" });
  await see(page, "something else broke");
  assert.equal(await page.getByText("Damaged order").count(), 0);
});

test("settling the hold of a damaged order says where the outcome is kept", async (t) => {
  const dates = [travelDate(5)];
  const { id } = await system.order("agency", { reference: "stuck", mode: "hold", dates });
  await system.releaseSeat(dates[0]);
  await system.orderWhen(id, ({ state }) => state === "held");
  const hold = await system.openHold(id);
  const page = await visit(t, "suppliers");
  await page.route("**/resolve", async (call) => {
    await call.fetch();
    await call.fulfill({ status: 204 });
  });
  await press(row(page, hold.id), "Resolve");
  await field(page, "Outcome").selectOption("Ticketed");
  await field(page, "Ticket number").fill("E123");
  await field(page, "Reason").fill("by telephone");
  await press(page, "Record outcome");
  const report = page.getByRole("dialog", { name: "The hold is settled" });
  await report.getByText(new RegExp(`Order ${id} is damaged.+audit trail`)).waitFor();
  await press(report, "Done");
  await page.getByRole("dialog").waitFor({ state: "hidden" });
  await see(page, "No hold is open.");
});

test("a webhook that met a 410 is given up, and stays listed with no URL", async (t) => {
  await system.sim("PUT", "inbox/gone", { status: 410 });
  const distributor = { name: "gone", webhook_url: system.inbox("gone") };
  await system.admin("POST", "admin/distributors", distributor);
  for (const name of ["gone", "agency"]) {
    const { id } = await system.order(name, { reference: "unheard", dates: [travelDate(6)] });
    await system.admin("POST", `orders/${id}/cancel`);
  }
  const failures = () => system.admin("GET", "admin/distributors/gone/failed-webhooks");
  await until("the failure", async () => (await failures()).webhooks.length);
  const page = await visit(t, "distributors");
  await see(row(page, "HTTP 410"), "Given up");
  await button(page, "Redeliver").waitFor();

  await system.admin("PATCH", "admin/distributors/gone", { webhook_url: null });
  await page.getByText("It has no webhook URL").waitFor();
  assert.equal(await row(page, "Given up").count(), 1);
  assert.equal(await button(page, "Redeliver").count(), 0);
});
