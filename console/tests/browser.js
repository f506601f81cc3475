// Drives the system's own Chromium as an operator would.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

import { DEADLINE_MS } from "./processes.js";
import { ADMIN_KEY } from "./system.js";

/** What the browser logs for a request that a test has aborted. */
export const NO_ANSWER = "net::ERR_FAILED";
/** What it logs, by one name or another, for any request to a node that has been killed. */
export const NODE_DOWN = "net::ERR_";

export function launch() {
  const onPath = process.env.PATH.split(delimiter).map((dir) => join(dir, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  assert.ok(executablePath, "install chromium, or set CHROMIUM to its path");
  return chromium.launch({ executablePath });
}

/** A fresh tab. Its `errors` collect whatever it logs as an error, throws, or alerts. */
export async function openTab(browser, options) {
  const page = await browser.newPage({ locale: "en-GB", ...options });
  page.setDefaultTimeout(DEADLINE_MS);
  const errors = [];
  page.on("console", (line) => line.type() === "error" && errors.push(line.text()));
  page.on("pageerror", (error) => errors.push(error.stack));
  page.on("dialog", (dialog) => {
    errors.push(`a script opened a dialog: ${dialog.message()}`);
    return dialog.dismiss();
  });
  return { page, errors };
}

export async function signIn(page, key = ADMIN_KEY) {
  await page.locator("[type=password]").fill(key);
  await page.keyboard.press("Enter");
  await page.getByRole("navigation").waitFor();
}

/**
 * A tab that signs in with `key`, or else with the admin key. The test fails if it logs any error
 * but those `expected`: statuses, or the browser's names for a failed request.
 */
export async function signedInTab(t, browser, url, { expected = [], key, ...options } = {}) {
  const { page, errors } = await openTab(browser, options);
  t.after(async () => {
    await page.close();
    const texts = expected.map((one) => (Number.isInteger(one) ? `status of ${one}` : one));
    assert.deepEqual(errors.filter((error) => !texts.some((text) => error.includes(text))), []);
  });
  await page.goto(url);
  await signIn(page, key);
  return page;
}

/** The titles in the menu. */
export const menu = (page) => page.getByRole("navigation").locator(".label").allTextContents();

/** Goes to a page by the menu. */
export async function open(page, title) {
  await page.getByRole("navigation").getByText(title, { exact: true }).click();
  await page.getByRole("heading", { level: 1, name: title }).waitFor();
}

/** Waits until a page shows what it has read, or says that there is nothing. */
export const loaded = (page) =>
  page.locator("main :is(table, .figure, .empty, .facts):visible").first().waitFor();

export const button = (within, name) => within.getByRole("button", { name, exact: true });
export const press = (within, name) => button(within, name).click();
export const field = (within, label) => within.getByLabel(label, { exact: true });
export const see = (within, text) => within.getByText(text, { exact: true }).first().waitFor();
export const row = (page, hasText) => page.locator("tr, li").filter({ hasText });

/** Presses the open dialog's button, and waits for that dialog to close. */
export async function answer(page, name) {
  const dialog = await page.getByRole("dialog").elementHandle();
  await press(page.getByRole("dialog"), name);
  await dialog.waitForElementState("hidden");
}

/** Closes the dialog that shows keys once, and gives them. */
export async function keepSecrets(page) {
  await field(page, "I have kept a copy").check();
  const shown = await page.locator(".secret").evaluateAll((all) => all.map((box) => box.value));
  await answer(page, "Done");
  return shown;
}

/**
 * Clicks twice on one spot, whatever is there by the second time.
 * @param between Awaited after the first click, so that the page has changed by the second.
 * @param counted Whether the browser knows the second for a repeat. For two taps it may not.
 */
export async function clickTwice(target, { between, counted = true } = {}) {
  await target.click({ trial: true });
  const { x, y, width, height } = await target.boundingBox();
  const { mouse } = target.page();
  await mouse.click(x + width / 2, y + height / 2);
  await between?.();
  const clickCount = counted ? 2 : 1;
  await mouse.down({ clickCount });
  await mouse.up({ clickCount });
}

/** Collects, from now on, each request of the tab that changes something. */
export function watchWrites(page) {
  const writes = [];
  const isWrite = (request) => request.method() !== "GET" && !request.url().endsWith("/search");
  page.on("request", (request) => isWrite(request) && writes.push(request));
  return writes;
}

/** The bodies of such requests. */
export const bodies = (writes) => writes.map((one) => one.postDataJSON());

/** Two more of a tab's regular readings: by then, whatever a press was going to send is sent. */
export async function settle(page) {
  await page.waitForRequest("**/v1/me");
  await page.waitForRequest("**/v1/me");
}

/** Passes the node's answers to one route, below `/v1/`, through `change`. */
export function alter(page, route, change) {
  return page.route(`**/v1/${route}`, async (call) => {
    try {
      await call.fulfill({ json: change(await (await call.fetch()).json()) });
    } catch (error) {
      // The page reads until it is closed, so one call may be left with nowhere to go.
      if (!/closed|disposed/.test(error.message)) throw error;
    }
  });
}
