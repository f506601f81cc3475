// A tab acts only on what it has shown, and leaves alone what others have done since.

import assert from "node:assert/strict";
import { test } from "node:test";

import { NO_ANSWER, answer, field, press, see, watchWrites } from "./browser.js";
import { suite } from "./suite.js";
import { travelDate } from "./system.js";

const { system, visit, fault } = suite();

/** An order that holds a seat at ¥661, and a tab that is about to confirm it. */
async function aboutToConfirm(t, days, options) {
  const dates = [travelDate(days)];
  await fault(t, "supplier", { fare_fen: 66_100 });
  const { id } = await system.order("agency", { reference: `held-${days}`, mode: "hold", dates });
  await system.releaseSeat(dates[0]);
  const order = await system.orderWhen(id, ({ state }) => state === "held");
  const page = await visit(t, `orders/${id}`, options);
  await press(page, "Confirm and pay");
  await page.getByRole("dialog").getByText("charges ¥661").waitFor();
  return { page, order };
}

async function replaceHoldWithDearer({ id, dates }) {
  await system.sim("PUT", "faults/supplier", { fare_fen: 231_500 });
  const hold = await system.openHold(id);
  await system.admin("POST", `admin/holds/${hold.id}/resolve`, { state: "refused", reason: "-" });
  await system.releaseSeat(dates[0]);
  await system.orderWhen(id, ({ ticket }) => ticket?.total_fen === 231_500);
}

/** Lets `interfere` run after the console has sent a write, and before the node has it. */
function beforeWrite(page, route, interfere) {
  let isDone = false;
  return page.route(`**/v1/${route}`, async (call) => {
    if (!isDone && call.request().method() !== "GET") {
      isDone = true;
      await interfere();
    }
    await call.continue();
  });
}

async function checkNothingPaid(page, id) {
  const report = page.getByRole("dialog", { name: "has changed" });
  await see(report, "¥2315");
  assert.equal((await system.admin("GET", `orders/${id}`)).state, "held");
  await press(report, "Close");
}

test("a hold that was replaced is not paid for until its own total is shown", async (t) => {
  const { page, order } = await aboutToConfirm(t, 2);
  await replaceHoldWithDearer(order);
  await press(page.getByRole("dialog"), "Confirm and pay");
  await checkNothingPaid(page, order.id);

  await press(page, "Confirm and pay");
  await page.getByRole("dialog").getByText("charges ¥2315").waitFor();
  await answer(page, "Confirm and pay");
  await see(page, "Ticket issued");
});

test("nor is one that is replaced while the confirmation is on its way", async (t) => {
  const { page, order } = await aboutToConfirm(t, 3, { expected: [409] });
  const writes = watchWrites(page);
  await beforeWrite(page, "orders/*/confirm", () => replaceHoldWithDearer(order));
  await press(page.getByRole("dialog"), "Confirm and pay");
  await checkNothingPaid(page, order.id);
  assert.deepEqual(writes.map((one) => one.postDataJSON()), [{ version: order.version }]);
});

test("a confirmation whose answer was lost is reported as made", async (t) => {
  const { page } = await aboutToConfirm(t, 4, { expected: [NO_ANSWER] });
  await page.route("**/confirm", (call) => call.fetch().then(() => call.abort()));
  await press(page.getByRole("dialog"), "Confirm and pay");
  await page.getByText("may or may not have been done").waitFor();
  await press(page.getByRole("dialog"), "Confirm and pay");
  await page.getByText("confirmed already").waitFor();
});

for (const [when, arrange] of [
  ["while the form is open", (page, amend) => amend()],
  ["while the form is being saved", (page, amend) => beforeWrite(page, "orders/*", amend)],
]) {
  test(`an amendment made ${when} is shown, not overwritten`, async (t) => {
    const { id } = await system.order("agency", { reference: when, dates: [travelDate(9)] });
    const stored = async () => {
      const { trains, max_fare_fen } = await system.admin("GET", `orders/${id}`);
      return [trains, max_fare_fen];
    };
    const page = await visit(t, `orders/${id}`, { expected: [409] });
    await press(page, "Amend");
    await field(page, "Fare cap in yuan").fill("900");
    const theirs = { trains: ["G7"], max_fare_fen: 50_000 };
    await arrange(page, () => system.admin("PATCH", `orders/${id}`, theirs));
    await press(page, "Save");
    await see(page.getByRole("dialog"), "¥500 a passenger");
    assert.deepEqual(await stored(), [["G7"], 50_000]);

    await answer(page, "Save");
    assert.deepEqual(await stored(), [["G7"], 90_000]);
  });
}

test("an amendment is saved by a node that does not know versions", async (t) => {
  const { id } = await system.order("agency", { reference: "old", dates: [travelDate(10)] });
  const page = await visit(t, `orders/${id}`, { expected: [422] });
  const json = { detail: "version: unknown field `version`" };
  const refusal = { status: 422, contentType: "application/problem+json", json };
  await page.route("**/v1/orders/*", (call) =>
    call.request().postDataJSON()?.version ? call.fulfill(refusal) : call.continue(),
  );
  await press(page, "Amend");
  await field(page, "Trains").fill("G7");
  await answer(page, "Save");
  assert.deepEqual((await system.admin("GET", `orders/${id}`)).trains, ["G7"]);
});
