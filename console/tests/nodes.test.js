// How lost and recovering nodes, zones and standbys are shown. Only node `a` is real.

import assert from "node:assert/strict";
import { test } from "node:test";

import { alter, answer, button, press, row, see, watchWrites } from "./browser.js";
import { suite } from "./suite.js";

const { visit } = suite();

const LOST = { id: "<i>b/1", healthy: false, lost_at: "2027-01-31T22:30:00.000Z" };

/** Lists more nodes beside the real one. @returns The list, which a test may change. */
async function addNodes(page, others, rest = {}) {
  await alter(page, "admin/cluster", (cluster) => {
    const idle = { ...cluster.nodes[0], shards: [], ready_shards: 0 };
    const added = others.map((fields) => ({ ...idle, ...fields }));
    return { ...cluster, ...rest, nodes: [...cluster.nodes, ...added] };
  });
  return others;
}

const column = (page, label) => page.locator(`td[data-label="${label}"]`).allInnerTexts();

test("a lost node shows since when, and can only be forgotten", async (t) => {
  const page = await visit(t, "cluster");
  const others = await addNodes(page, [LOST], { leader: LOST.id });
  await page.route(`**/v1/admin/nodes/${encodeURIComponent(LOST.id)}`, (call) => {
    others.pop();
    return call.fulfill({ status: 204 });
  });
  const [writes, line] = [watchWrites(page), row(page, LOST.id)];
  await see(line, "since 2027-02-01 06:30:00");
  assert.deepEqual(await line.locator(".badge, button").allInnerTexts(), ["Lost", "Forget"]);
  assert.deepEqual(await page.locator(".legend .key").allInnerTexts(), ["a", "No live owner"]);

  await press(line, "Forget");
  await page.getByRole("dialog").getByText("its alert ends").waitFor();
  assert.equal(writes.length, 0);
  await answer(page, "Forget");
  await line.waitFor({ state: "hidden" });
  assert.deepEqual(writes.map((one) => one.method()), ["DELETE"]);
});

test("a node that a tab shows as lost is not forgotten while it runs", async (t) => {
  const page = await visit(t, "cluster", { expected: [409] });
  await addNodes(page, [{ ...LOST, id: "a" }]);
  await press(page, "Forget");
  await press(page.getByRole("dialog"), "Forget");
  await page.getByRole("dialog").getByText("the node is running").waitFor();
});

test("forgetting a lost node of an older release warns about its data", async (t) => {
  const page = await visit(t, "cluster");
  await addNodes(page, [LOST], { outdated_nodes: [LOST.id] });
  await press(row(page, LOST.id), "Forget");
  await page.getByRole("dialog").getByText("data that it may not read").waitFor();
});

test("a node that is silent but not lost is not offered for forgetting", async (t) => {
  const page = await visit(t, "cluster");
  await addNodes(page, [{ ...LOST, lost_at: null }]);
  await see(row(page, LOST.id), "No heartbeat");
  assert.equal(await button(page, "Forget").count(), 0);
});

test("the overview does not count a lost node as healthy", async (t) => {
  const page = await visit(t, "overview");
  await addNodes(page, [LOST]);
  await see(page.locator(".figure.bad").filter({ hasText: "Healthy nodes" }), "1 / 2");
});

test("zones are shown once a node has one, and standbys are counted", async (t) => {
  const page = await visit(t, "cluster");
  await see(page, "Healthy");
  assert.deepEqual(await column(page, "Zone"), []);
  const standby_shards = [4, 5, 6];
  await addNodes(page, [{ id: "c", zone: "<b>华北", standby_shards }, { ...LOST, standby_shards }]);
  await see(page, "Zone");
  assert.deepEqual(await column(page, "Zone"), ["–", "<b>华北", "–"]);
  assert.deepEqual(await column(page, "Standby shards"), ["0", "3", "–"]);
});

test("a recovering node is explained, and counts no shard that it has lost", async (t) => {
  const page = await visit(t, "cluster");
  await addNodes(page, [{ id: "slow", recovering: true, ready_shards: 85 }]);
  await see(row(page, "slow"), "Recovering");
  await see(row(page, "slow"), "0 / 0");
  await page.getByText("Recovering: slow. A node that lost shards by being slow").waitFor();
});
