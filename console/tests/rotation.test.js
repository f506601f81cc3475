// Rotating a distributor's key or webhook secret, and the overlap in which the old one is in use.

import assert from "node:assert/strict";
import { test } from "node:test";

import {
  NO_ANSWER, answer, button, clickTwice, field, keepSecrets, press, row, see, settle, watchWrites,
} from "./browser.js";
import { suite } from "./suite.js";

const { system, visit } = suite();

const HOUR_MS = 3_600_000;

const create = (name) => system.admin("POST", "admin/distributors", { name });
const post = (name, action) =>
  system.admin("POST", `admin/distributors/${encodeURIComponent(name)}/${action}`);
const overlapOf = (page, hasText) => page.locator("main .notice").filter({ hasText });
const inBeijing = (time) => new Date(time).toLocaleString("sv", { timeZone: "Asia/Shanghai" });

async function works(key) {
  const headers = { Authorization: `Bearer ${key}` };
  return (await fetch(`${system.url}/v1/orders`, { headers })).ok;
}

async function stored(name) {
  const { distributors } = await system.admin("GET", "admin/distributors");
  return distributors.find((one) => one.name === name);
}

/** Rotates with the dialog's fields set as `choices` say, and gives the values then shown. */
async function rotate(page, name, choices = {}) {
  await press(row(page, name), "Rotate keys");
  for (const [label, option] of Object.entries(choices)) {
    await field(page, label).selectOption(option);
  }
  await answer(page, "Rotate keys");
  return keepSecrets(page);
}

test("an old key works until the time shown, or until its overlap is ended", async (t) => {
  const name = "<b>华东/1</b>";
  const { key: old } = await create(name);
  const page = await visit(t, "distributors");
  const writes = watchWrites(page);
  const shown = await rotate(page, name);
  assert.deepEqual(writes[0].postDataJSON(), { overlap_ms: 24 * HOUR_MS });
  assert.deepEqual(await Promise.all([old, ...shown].map(works)), [true, true]);
  const time = inBeijing((await stored(name)).previous_key_until);
  await see(overlapOf(page, name), `The old API key works until ${time}, Beijing time.`);

  await press(overlapOf(page, name), "End overlap");
  await answer(page, "End overlap");
  assert.deepEqual(await Promise.all([old, ...shown].map(works)), [false, true]);
  assert.equal(await overlapOf(page, name).count(), 0);

  await page.getByRole("link", { name: "Audit trail" }).click();
  await see(page, "API key rotated");
  await see(page, "Overlap ended");
});

test("with no overlap, the old key is refused at once", async (t) => {
  const { key: old } = await create("abrupt");
  const page = await visit(t, "distributors");
  const shown = await rotate(page, "abrupt", { Overlap: "None: the old one stops at once" });
  assert.deepEqual(await Promise.all([old, ...shown].map(works)), [false, true]);
});

test("the webhook secret is rotated alone, with the longest overlap", async (t) => {
  const { key } = await create("signer");
  const page = await visit(t, "distributors");
  const writes = watchWrites(page);
  const shown = await rotate(page, "signer", { Overlap: "30 days", Replace: "Webhook secret" });
  assert.match(shown.join(" "), /^whsec_\S+$/);
  assert.deepEqual(writes[0].postDataJSON(), { overlap_ms: 30 * 24 * HOUR_MS });
  assert.ok(await works(key));
  const time = inBeijing((await stored("signer")).previous_webhook_secret_until);
  await overlapOf(page, "signer").getByText(`also signs webhooks until ${time}`).waitFor();

  await page.getByRole("link", { name: "Audit trail" }).click();
  await see(page, "Webhook secret rotated");
});

test("a fourth old key is refused, and replacing both still works", async (t) => {
  const keys = [(await create("leaky")).key];
  while (keys.length < 4) keys.push((await post("leaky", "rotate-key")).key);
  const page = await visit(t, "distributors", { expected: [409] });
  await press(row(page, "leaky"), "Rotate keys");
  const dialog = page.getByRole("dialog");
  await dialog.getByText("An earlier one is in use until").waitFor();
  await press(dialog, "Rotate keys");
  await dialog.getByText("its last 3 rotations still overlap").waitFor();

  await field(page, "Replace").selectOption("Both at once, after a leak");
  assert.equal(await field(page, "Overlap").count(), 0);
  await answer(page, "Rotate keys");
  await field(page, "Webhook secret").waitFor();
  keys.push(await field(page, "API key").inputValue());
  assert.deepEqual(await Promise.all(keys.map(works)), [false, false, false, false, true]);
});

for (const [verb, within, meanwhile] of [
  ["Rotate keys", row, "rotate-key"],
  ["End overlap", overlapOf, "rotate-webhook-secret"],
]) {
  test(`${verb} does not cut short an overlap that the tab has not shown`, async (t) => {
    const name = `before ${meanwhile}`;
    await create(name);
    await post(name, "rotate-key");
    const page = await visit(t, "distributors");
    const writes = watchWrites(page);
    await press(within(page, name), verb);
    await post(name, meanwhile);
    await press(page.getByRole("dialog"), verb);
    await page.getByText("There has been another rotation meanwhile").waitFor();
    assert.equal(writes.length, 0);

    await answer(page, "Back");
    await press(within(page, name), verb);
    await answer(page, verb);
    assert.equal(writes.length, 1);
  });
}

test("a double click rotates once, and leaves the new key on show", async (t) => {
  await create("hasty");
  const page = await visit(t, "distributors");
  const writes = watchWrites(page);
  await press(row(page, "hasty"), "Rotate keys");
  await clickTwice(button(page.getByRole("dialog"), "Rotate keys"), { counted: false });
  await settle(page);
  assert.equal(writes.length, 1);
  assert.ok(await works(await field(page, "API key").inputValue()));
});

test("a rotation whose answer is lost says so, and leaves the old key working", async (t) => {
  const { key } = await create("unlucky");
  const page = await visit(t, "distributors", { expected: [NO_ANSWER] });
  await page.route("**/rotate-key", async (call) => {
    await call.fetch();
    await call.abort();
  });
  await press(row(page, "unlucky"), "Rotate keys");
  await press(page.getByRole("dialog"), "Rotate keys");
  await page.getByText("may or may not have been done").waitFor();
  assert.ok(await works(key));
});
