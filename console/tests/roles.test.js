// What each role is shown and offered, and that the node refuses it the rest.

import assert from "node:assert/strict";
import { test } from "node:test";

import {
  answer, button, field, keepSecrets, loaded, menu, open, press, row, see, settle, signIn,
} from "./browser.js";
import { busyDay } from "./busy-day.js";
import { suite } from "./suite.js";
import { FULL_SERVICE, orderFields, travelDate, until } from "./system.js";

const { system, visit, tune } = suite({ east: FULL_SERVICE }, prepare);

const OPERATIONS = ["Overview", "Cluster", "Frequency", "Orders", "Routes", "Seats", "Suppliers"];
const ACCOUNTS = ["Distributors", "Statements", "Reconciling"];
const MENUS = {
  admin: [...OPERATIONS, ...ACCOUNTS, "Operators", "Audit trail"],
  viewer: [...OPERATIONS, ...ACCOUNTS, "Audit trail"],
  agent: ["Orders", "Seats"],
  distributor: ["Orders", "Seats", "Statements", "Webhooks"],
};
const EVERY_PAGE = [...MENUS.admin, "Webhooks"];
/** The buttons that only search, turn pages, export or copy. */
const HARMLESS = /^(Search|Show|Clear|Older|Newer|Copy|Export|Download|Swap)/;

const keys = {};
let day;

async function prepare() {
  day = await busyDay(system);
  for (const role of ["admin", "viewer", "agent"]) {
    keys[role] = await system.operator(`${role}1`, role);
  }
  keys.distributor = await system.distributor("own");
  await system.order("own", { reference: "mine", dates: [travelDate(9)] });
}

/** The status with which the node answers a call that the console does not offer. */
async function statusOf(key, method, route, body) {
  const headers = { Authorization: `Bearer ${key}`, "Content-Type": "application/json" };
  const request = { method, headers, body: JSON.stringify(body) };
  return (await fetch(`${system.url}/v1/${route}`, request)).status;
}

for (const [role, titles] of Object.entries(MENUS)) {
  test(`the ${role} role opens its own pages, and no other by typing its address`, async (t) => {
    // The tab's end fails the test if any page has made a call that the node refused.
    const page = await visit(t, "", { key: keys[role] });
    assert.deepEqual(await menu(page), titles);
    await page.getByRole("heading", { level: 1, name: titles[0] }).waitFor();
    await see(page.locator(".who"), role);
    for (const title of titles) {
      await open(page, title);
      await loaded(page);
    }
    for (const title of EVERY_PAGE.filter((one) => !titles.includes(one))) {
      await page.goto(`${system.url}/#/${title.split(" ")[0].toLowerCase()}`);
      await page.getByRole("heading", { level: 1, name: title }).waitFor();
      await see(page, `This page is not open to your role: ${role}.`);
      assert.equal(await page.locator("main :is(table, form, .figure, .notice.good)").count(), 0);
    }
  });

  test(`the ${role} role is told of a pause on every page`, async (t) => {
    await tune(t, { paused: { booking: true } });
    const page = await visit(t, "", { key: keys[role] });
    for (const title of titles) {
      await open(page, title);
      await page.getByText("Booking is paused. Open holds").waitFor();
    }
  });
}

test("a viewer is offered nothing that changes anything", async (t) => {
  const page = await visit(t, "", { key: keys.viewer });
  const check = async (where) => {
    await loaded(page);
    await settle(page);
    const labels = await page.locator("main button.button").allTextContents();
    assert.deepEqual(labels.filter((label) => label && !HARMLESS.test(label)), [], where);
  };
  for (const title of MENUS.viewer) {
    await open(page, title);
    await check(title);
  }
  for (const { id, reference } of [day.waiting, day.held, day.ticketed]) {
    await page.goto(`${system.url}/#/orders/${id}`);
    await page.getByRole("heading", { level: 1, name: reference }).waitFor();
    await check(reference);
  }
});

test("the node refuses each role what its console does not offer", async () => {
  const order = orderFields({ reference: "smuggled", dates: [travelDate()] });
  const cancel = ["POST", `orders/${day.waiting.id}/cancel`];
  const place = ["POST", "admin/distributors/agency/orders", order];
  const administer = [
    ["GET", "admin/operators"],
    ["POST", "admin/operators", { name: "me too", role: "admin" }],
    ["PUT", "admin/frequency", { paused: { booking: true } }],
    ["PATCH", "admin/distributors/own", { webhook_url: system.inbox("own") }],
    ["POST", "admin/distributors/agency/rotate"],
  ];
  const observe = ["overview", "audit", "distributors"].map((name) => ["GET", `admin/${name}`]);
  const refused = {
    viewer: [...administer, cancel, place],
    agent: [...administer, ...observe, ["GET", `statements?from=${travelDate(0)}`]],
    distributor: [...administer, ...observe, place],
  };
  for (const [role, calls] of Object.entries(refused)) {
    for (const one of calls) {
      assert.equal(await statusOf(keys[role], ...one), 403, `${role}: ${one}`);
    }
  }
  assert.equal(await statusOf(keys.distributor, ...cancel), 404);
});

test("a distributor sees only its own orders, and its own pause", async (t) => {
  const page = await visit(t, "orders", { key: keys.distributor, expected: [404] });
  await page.getByRole("link", { name: "mine" }).waitFor();
  assert.equal(await page.locator("tbody tr").count(), 1);
  await page.goto(`${system.url}/#/orders/${day.waiting.id}`);
  await page.getByText("No such order").waitFor();
  assert.doesNotMatch(await page.locator("body").innerText(), /agency|waiting/);

  await system.admin("PATCH", "admin/distributors/own", { buying_paused: true });
  await page.getByText("Buying is paused for your account").waitFor();
});

test("an agent cancels an order, and the audit trail names that agent", async (t) => {
  const { id } = await system.order("agency", { reference: "by-phone", dates: [travelDate(9)] });
  const page = await visit(t, `orders/${id}`, { key: keys.agent });
  await press(page, "Cancel order");
  await answer(page, "Cancel order");
  await press(page, "Sign out");
  await signIn(page, keys.viewer);
  await open(page, "Audit trail");
  await field(page, "Mentions").fill("by-phone");
  await press(page, "Search");
  await until("its two entries", async () => (await page.locator("tbody tr").count()) === 2);
  await row(page, "agent1 cancelled the order by-phone").getByRole("link").click();
  await page.getByRole("heading", { level: 1, name: "by-phone" }).waitFor();
});

test("an open tab follows its operator's role, and ends when the key does", async (t) => {
  const admin = await visit(t, "operators");
  await press(admin, "New operator");
  await field(admin, "Name").fill("李雷");
  await answer(admin, "Save");
  const [key] = await keepSecrets(admin);
  const page = await visit(t, "", { key, expected: [401] });
  assert.deepEqual(await menu(page), MENUS.agent);

  await press(row(admin, "李雷"), "Change role");
  await field(admin, "Role").selectOption("Viewer");
  await answer(admin, "Save");
  await see(page.locator(".who"), "viewer");
  assert.deepEqual(await menu(page), MENUS.viewer);

  await press(row(admin, "李雷"), "Disable");
  await answer(admin, "Disable");
  await see(page, "You were signed out. This operator is disabled.");
  await press(row(admin, "李雷"), "Enable");
  await see(row(admin, "李雷"), "Active");
  await signIn(page, key);

  await press(row(admin, "李雷"), "Replace key");
  await answer(admin, "Replace key");
  await see(page, "You were signed out. The key is not known.");
  await signIn(page, ...(await keepSecrets(admin)));
});

test("an admin who replaces their own key is shown it, even after Back", async (t) => {
  const key = await system.operator("韩梅", "admin");
  const page = await visit(t, "audit", { key, expected: [401] });
  await open(page, "Operators");
  // The tab's regular reading is refused before the new key arrives.
  await page.route("**/rotate", async (call) => {
    const response = await call.fetch();
    await page.waitForResponse((one) => one.status() === 401);
    await page.waitForRequest("**/v1/me");
    await call.fulfill({ response });
  });
  await press(row(page, "韩梅"), "Replace key");
  await answer(page, "Replace key");
  await button(page, "Done").waitFor();
  await page.goBack();
  await settle(page);
  const [newKey] = await keepSecrets(page);
  assert.equal(await statusOf(key, "GET", "me"), 401);
  assert.equal(await statusOf(newKey, "GET", "me"), 200);
  await page.getByRole("heading", { name: "Audit trail" }).waitFor();
});
