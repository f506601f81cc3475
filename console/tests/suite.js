// What the tests of one file share: a node with one distributor, a simulator and a browser.

import { after, before } from "node:test";

import { launch, signedInTab } from "./browser.js";
import { System } from "./system.js";

/**
 * @param suppliers As `System` takes them.
 * @param prepare Runs before the first test. A second `before` would not wait for the node.
 */
export function suite(suppliers, prepare) {
  const system = new System(suppliers);
  let browser;

  before(async () => {
    await system.start();
    await system.admin("POST", "admin/distributors", { name: "agency" });
    await prepare?.();
    browser = await launch();
  });
  after(() => Promise.all([browser?.close(), system.stop()]));

  /** @param options As `signedInTab` takes them. */
  const visit = (t, route, options) => signedInTab(t, browser, `${system.url}/#/${route}`, options);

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

  return { system, visit, fault, tune, browser: () => browser };
}
