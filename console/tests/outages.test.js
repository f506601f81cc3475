// What each page says while a real cluster breaks. No answer is stubbed.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { NODE_DOWN, launch, menu, open, row, see, signedInTab } from "./browser.js";
import { Cluster } from "./cluster.js";
import { orderFields, travelDate } from "./system.js";

const WELL = "All is well: no incidents, and nothing is paused.";

const cluster = new Cluster();
const keys = {};
let browser;

before(async () => {
  await cluster.start();
  const post = (path, body) => cluster.admin("a", "POST", `admin/${path}`, body);
  keys.distributor = (await post("distributors", { name: "agency" })).key;
  keys.agent = (await post("operators", { name: "王芳", role: "agent" })).key;
  const dates = [travelDate(2), travelDate(3), travelDate(4), travelDate(5)];
  await post("distributors/agency/orders", orderFields({ reference: "waiting", dates }));
  browser = await launch();
});
after(() => Promise.all([browser?.close(), cluster.stop()]));

const visit = (t, node, route, options) =>
  signedInTab(t, browser, `${cluster.urls[node]}/#/${route}`, options);
const figure = (page, hasText) => page.locator(".figure").filter({ hasText });

async function checkEveryPageSays(page, ...texts) {
  for (const title of await menu(page)) {
    await open(page, title);
    for (const text of texts) await page.locator(".warnings").getByText(text).first().waitFor();
    assert.equal(await page.locator("main .notice.good").count(), 0, `${title} is not green`);
  }
}

async function checkRecovered(page) {
  await cluster.settled();
  await open(page, "Overview");
  await see(page, WELL);
  await see(figure(page, "Healthy nodes"), "3 / 3");
}

test("a sound cluster is called well, and an order on several shards counts once", async (t) => {
  const page = await visit(t, "a", "overview");
  await checkRecovered(page);
  await see(figure(page, "Watching orders"), "Routes: 4");
  await see(figure(page, "Watching orders"), "1");
});

test("a killed leader is listed as lost, and its own tabs say that they are frozen", async (t) => {
  const leader = await cluster.settled();
  const survivor = Object.keys(cluster.urls).find((id) => id !== leader);
  const own = await visit(t, leader, "overview", { expected: [NODE_DOWN] });
  const other = await visit(t, survivor, "cluster");
  await see(own, WELL);
  await cluster.kill(leader);

  await checkEveryPageSays(own, `frozen: node ${leader} last answered at`);
  await open(own, "Overview");
  await figure(own, "Watching orders").getByText("Frozen at").waitFor();
  await see(figure(own, "Healthy nodes"), "? / 3");

  await checkEveryPageSays(other, `Node ${leader} is lost.`);
  await open(other, "Cluster");
  await see(row(other, "Lost"), leader);
  await see(row(other, "Healthy"), "Leader");
  await open(other, "Overview");
  await see(figure(other, "Healthy nodes"), "2 / 3");

  await cluster.startNode(leader);
  await checkRecovered(own);
});

test("every page says that Redis is down, in either language", async (t) => {
  const [english, chinese] = [
    await visit(t, "a", "overview"),
    await visit(t, "b", "cluster", { locale: "zh-CN" }),
  ];
  await cluster.kill("redis");
  await checkEveryPageSays(english, "A node cannot reach Redis");
  await chinese.getByText("节点 a、b、c 连不上 Redis").waitFor();
  await checkEveryPageSays(chinese, "有节点无法连接 Redis");

  await cluster.startRedis();
  await checkRecovered(english);
});

test("every page says that NATS is down", async (t) => {
  const page = await visit(t, "a", "overview");
  await cluster.kill("nats");
  await checkEveryPageSays(page, "A node cannot reach NATS");
  await cluster.startNats();
  await checkRecovered(page);
});

test("every role is told that the database is down, and no figure passes for live", async (t) => {
  const expected = [503];
  const admin = await visit(t, "a", "overview", { expected });
  const desks = [
    await visit(t, "b", "orders", { key: keys.agent, expected }),
    await visit(t, "c", "orders", { key: keys.distributor, expected }),
  ];
  await see(admin, WELL);
  await cluster.kill("postgres");

  const frozen = "frozen: node a last read the database at";
  await checkEveryPageSays(admin, "A node cannot reach the database", frozen);
  await open(admin, "Overview");
  await admin.reload();
  await figure(admin, "Watching orders").getByText("Frozen at").waitFor();
  await open(admin, "Cluster");
  await see(admin, "Unknown");
  assert.equal(await admin.getByText("Healthy", { exact: true }).count(), 0);
  await open(admin, "Suppliers");
  await see(row(admin, "east"), "Cannot buy");
  await see(admin, "This could not be read yet.");
  for (const desk of desks) await checkEveryPageSays(desk, "The database is down");

  await cluster.startDatabase();
  await checkRecovered(admin);
  for (const desk of desks) {
    await desk.getByText("The database is down").waitFor({ state: "hidden" });
    await open(desk, "Orders");
    await desk.getByRole("link", { name: "waiting" }).waitFor();
  }
});
