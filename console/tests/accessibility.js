// Runs axe-core on what a tab shows.

import assert from "node:assert/strict";
import axe from "axe-core";

/** Fails on any violation of WCAG 2.2 AA, or of axe's best practices. */
export async function checkAccessible(page, what) {
  // Evaluated, since the console's content security policy would refuse a script element.
  await page.evaluate(`globalThis.axe ?? (() => { ${axe.source} })(), 0`);
  const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'] })");
  const faults = violations.flatMap(({ id, nodes }) =>
    nodes.map(({ html, failureSummary }) => `${id}: ${html}\n${failureSummary}`),
  );
  assert.deepEqual(faults, [], `${what} is accessible:\n${faults.slice(0, 8).join("\n")}`);
}
