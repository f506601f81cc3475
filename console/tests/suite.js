// What the tests of one file share: a node with one distributor, a simulator and a browser.

import assert from "node:assert/strict";
import { after, before } from "node:test";

import { launch, openTab, signIn } from "./browser.js";
import { System } from "./system.js";

/** @param suppliers As `System` takes them. */
export function suite(suppliers) {
  const system = new System(suppliers);
  let browser;

  before(async () => {
    await system.start();
    await system.admin("POST", "admin/distributors", { name: "agency" });
    browser = await launch();
  });
  after(() => Promise.all([browser?.close(), system.stop()]));

  /**
   * A signed-in tab. The test fails if it logs any error but those `expected`: statuses, or the
   * browser's names for a failed request. It signs in with `key`, or else with the admin key.
   */
  async function visit(t, route, { expected = [], key, ...options } = {}) {
    const { page, errors } = await openTab(browser, options);
    t.after(async () => {
      await page.close();
      const texts = expected.map((one) => (Number.isInteger(one) ? `status of ${one}` : one));
      assert.deepEqual(errors.filter((error) => !texts.some((text) => error.includes(text))), []);
    });
    await page.goto(`${system.url}/#/${route}`);
    await signIn(page, key);
    return page;
  }

  /** Switches a simulated fault on until the test ends. */
  async function fault(t, party, faults) {
    await system.sim("PUT", `faults/${party}`, faults);
    t.after(() => system.sim("PUT", `faults/${party}`, {}));
  }

  /** Changes the pauses or overrides. The test's end clears them all. */
  async function tune(t, tuning) {
    await system.admin("PUT", "admin/frequency", tuning);
    const paused = { polling: false, booking: false, suppliers: [] };
    t.after(() => system.admin("PUT", "admin/frequency", { overrides: [], paused }));
  }

  return { system, visit, fault, tune };
}
