// Drives the system's own Chromium as an operator would.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

import { ADMIN_KEY, DEADLINE_MS } from "./system.js";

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

export async function signIn(page, name = "") {
  await page.locator("[type=password]").fill(ADMIN_KEY);
  await page.locator("[autocomplete=username]").fill(name);
  await page.keyboard.press("Enter");
  await page.getByRole("navigation").waitFor();
}

export const press = (within, name) => within.getByRole("button", { name, exact: true }).click();
export const field = (within, label) => within.getByLabel(label, { exact: true });
export const see = (within, text) => within.getByText(text, { exact: true }).first().waitFor();
export const row = (page, hasText) => page.locator("tr, li").filter({ hasText });

/** Presses the open dialog's button, and waits for that dialog to close. */
export async function answer(page, name) {
  const dialog = await page.getByRole("dialog").elementHandle();
  await press(page.getByRole("dialog"), name);
  await dialog.waitForElementState("hidden");
}
