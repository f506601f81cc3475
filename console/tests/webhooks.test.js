import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { Webhook, WebhookVerificationError } from "standardwebhooks";

import { System, travelDate, until } from "./system.js";

const system = new System();

before(() => system.start());
after(() => system.stop());

test("webhooks verify with the published Standard Webhooks library", async () => {
  const distributor = { name: "agency", webhook_url: system.inbox("agency") };
  const { webhook_secret } = await system.admin("POST", "admin/distributors", distributor);
  const date = travelDate();
  const { id } = await system.order("agency", { reference: "signed", dates: [date] });
  await system.releaseSeat(date);
  const delivered = await until("the ticket's webhook", async () => {
    const inbox = await system.sim("GET", "inbox/agency");
    return inbox.some(({ body }) => body.includes("order.ticketed")) && inbox;
  });

  const verifier = new Webhook(webhook_secret);
  const events = delivered.map(({ body, headers }) => verifier.verify(body, headers));
  assert.deepEqual([...new Set(events.map(({ type }) => type))], ["order.held", "order.ticketed"]);
  assert.ok(events.every(({ data }) => data.order.id === id));

  const [{ body, headers }] = delivered;
  const altered = body.replace("测试甲", "测试乙");
  assert.throws(() => verifier.verify(altered, headers), WebhookVerificationError);
});
