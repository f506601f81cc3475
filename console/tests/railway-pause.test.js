// Lifting the pause that the simulated railway's refusal brings.

import assert from "node:assert/strict";
import { test } from "node:test";

import {
  NO_ANSWER, answer, button, clickTwice, press, see, settle, watchWrites,
} from "./browser.js";
import { suite } from "./suite.js";
import { travelDate, until } from "./system.js";

const { system, visit } = suite();

const pausedUntil = async () => (await system.admin("GET", "admin/overview")).grab_paused_until;
const lift = () => system.admin("DELETE", "admin/railway/pause");
const refuse = (seconds) =>
  system.sim("PUT", "faults/railway", { status: 429, retry_after: seconds });
const relent = () => system.sim("PUT", "faults/railway", {});
const resumed = () => until("polls to resume", async () => !(await pausedUntil()));

let orders = 0;

/** A tab on a node whose polls are paused for five minutes, by a railway that has relented. */
async function pausedTab(t, route, options) {
  await refuse(300);
  const reference = `polled-${++orders}`;
  const { id } = await system.order("agency", { reference, dates: [travelDate()] });
  await until("the pause", pausedUntil);
  await relent();
  const page = await visit(t, route, options);
  t.after(async () => {
    await system.admin("POST", `orders/${id}/cancel`);
    await relent();
    await lift();
    await resumed();
  });
  return { page, writes: watchWrites(page) };
}

test("the pause is lifted from the overview once confirmed, and that is audited", async (t) => {
  const { page, writes } = await pausedTab(t, "overview");
  await press(page, "Lift pause");
  await page.getByRole("dialog").getByText(/railway asked for this.+another refusal/).waitFor();
  await press(page, "Back");
  await settle(page);
  assert.equal(writes.length, 0);

  await press(page, "Lift pause");
  await answer(page, "Lift pause");
  await page.getByText("The pause is lifted").waitFor();
  await resumed();
  await page.getByText("The railway refused").waitFor({ state: "hidden" });
  await page.getByRole("link", { name: "Audit trail" }).click();
  await see(page, "Railway's pause lifted");
});

test("double clicks on the frequency page ask once and lift once", async (t) => {
  const { page, writes } = await pausedTab(t, "frequency", { locale: "zh-CN" });
  const dialog = page.getByRole("dialog");
  await clickTwice(button(page, "解除暂停"), { between: () => dialog.waitFor() });
  await settle(page);
  assert.deepEqual([await dialog.count(), writes.length], [1, 0]);

  await clickTwice(button(dialog, "解除暂停"), { counted: false });
  await resumed();
  await settle(page);
  assert.deepEqual(writes.map((one) => one.method()), ["DELETE"]);
});

test("a newer pause is not lifted until it has been shown", async (t) => {
  const { page, writes } = await pausedTab(t, "frequency");
  await press(page, "Lift pause");
  const first = await pausedUntil();
  await refuse(900);
  await lift();
  await until("a second pause", async () => Date.parse(await pausedUntil()) > Date.parse(first));
  await relent();

  await press(page.getByRole("dialog"), "Lift pause");
  await page.getByText("has refused again meanwhile").waitFor();
  assert.equal(writes.length, 0);
  await answer(page, "Lift pause");
  await resumed();
});

test("a pause that has ended meanwhile is not lifted again", async (t) => {
  const { page, writes } = await pausedTab(t, "frequency");
  await press(page, "Lift pause");
  await lift();
  await resumed();
  await answer(page, "Lift pause");
  await page.getByText("had already ended").waitFor();
  assert.equal(writes.length, 0);
});

test("a lift that is not answered says so, and can be tried again", async (t) => {
  const { page } = await pausedTab(t, "frequency", { expected: [NO_ANSWER] });
  await page.route("**/v1/admin/railway/pause", (call) => call.abort(), { times: 1 });
  await press(page, "Lift pause");
  await press(page.getByRole("dialog"), "Lift pause");
  await page.getByRole("dialog").getByText("may or may not have been done").waitFor();
  assert.ok(await pausedUntil());
  await answer(page, "Lift pause");
  await resumed();
});
