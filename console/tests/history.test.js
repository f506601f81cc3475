import assert from "node:assert/strict";
import { test } from "node:test";

import { History, minuteSamples } from "../static/js/history.js";

/** A node's report at `second`. Every poll was 4 ms late. */
function node(id, second, polls, tickets = 0) {
  const totals = { polls, failed_polls: 0, lateness_ms: 4 * polls, grab_requests: polls, tickets };
  return { id, healthy: true, heartbeat_at: new Date(second * 1000).toISOString(), totals };
}

/** `[polls a second, lateness, tickets]` after each reading but the first. */
function samples(...readings) {
  const history = new History();
  readings.forEach((nodes, index) => history.add(nodes, index * 1000));
  return history.samples.map(({ polls, lateness, tickets }) => [polls, lateness, tickets]);
}

test("rates are summed over the nodes, each by its own clock", () => {
  const first = [node("a", 0, 100, 7), node("b", 50, 0)];
  assert.deepEqual(samples(first, [node("a", 1, 110, 8), node("b", 52, 10, 2)]), [[15, 4, 3]]);
});

test("a heartbeat that is read twice makes no dip", () => {
  const second = [node("a", 1, 10, 1)];
  assert.deepEqual(samples([node("a", 0, 0)], second, second), [[10, 4, 1], [10, 4, 1]]);
});

test("a node that restarts or joins makes no spike", () => {
  const before = [[node("a", 0, 500, 9)], [node("a", 1, 510, 9)]];
  const restarted = [node("a", 2, 3), node("b", 2, 9000, 70)];
  const settled = [node("a", 3, 8), node("b", 3, 9005, 71)];
  assert.deepEqual(samples(...before, restarted, settled), [[10, 4, 0], [0, 0, 0], [10, 4, 1]]);
});

test("saved minutes are cut to the span, and their tickets add up within it", () => {
  const minute = (at, tickets) => ({ at: new Date(at * 60_000).toISOString(), tickets });
  const kept = minuteSamples([minute(0, 5), minute(70, 1), minute(90, 2)], 3_600_000);
  assert.deepEqual(kept.map(({ tickets }) => tickets), [1, 3]);
  assert.deepEqual(minuteSamples([], 3_600_000), []);
});
