// Every page and dialog, in both languages: it fits, it is accessible, and it is translated.

import assert from "node:assert/strict";
import { test } from "node:test";

import { pages as enPages } from "../static/js/locales/en/pages.js";
import { words as enWords } from "../static/js/locales/en/words.js";
import { pages as zhPages } from "../static/js/locales/zh/pages.js";
import { words as zhWords } from "../static/js/locales/zh/words.js";
import { checkAccessible } from "./accessibility.js";
import { button, loaded, open, press, settle } from "./browser.js";
import { busyDay } from "./busy-day.js";
import { suite } from "./suite.js";
import { FULL_SERVICE } from "./system.js";

const { system, visit } = suite({ east: FULL_SERVICE }, prepare);

/** The dialogs of each page, by the text of the button that opens them. */
const DIALOGS = {
  cluster: ["cluster.drain"],
  frequency: ["frequency.add"],
  orders: ["orders.place"],
  suppliers: ["suppliers.resolve"],
  distributors: ["app.edit", "distributors.rotate"],
  reconciling: ["findings.dismiss"],
  operators: ["operators.create"],
};
/** Names from the tests' own data, and terms that Chinese leaves as they are. */
const UNTRANSLATED = new Set(
  "east agency deaf own waiting held ticketed unheard admin Webhook API CSV JSON Excel".split(" "),
);

let day, distributorKey;

async function prepare() {
  day = await busyDay(system);
  distributorKey = await system.distributor("own");
}

async function check(page, what, locale) {
  assert.deepEqual(await tooWide(page), [], `${what} fits`);
  assert.doesNotMatch(await page.locator("body").innerText(), /undefined|NaN|\[object|\{\w+\}/);
  await checkAccessible(page, what);
  if (locale === "zh-CN") assert.deepEqual(await englishOn(page), [], `${what} is in Chinese`);
}

/** The parts that would have to be scrolled sideways. */
function tooWide(page) {
  return page.locator("body, .rail, .table, dialog").evaluateAll((all) =>
    all
      .filter((one) => one.scrollWidth > one.clientWidth)
      .map((one) => one.className || one.tagName),
  );
}

/** Leaves out code, and anything with a digit or a mark in it, such as an id or a setting. */
async function englishOn(page) {
  const texts = await page.locator("main, dialog").evaluateAll((all) => all.map((part) => {
    const copy = part.cloneNode(true);
    copy.querySelectorAll("code").forEach((code) => code.remove());
    copy.querySelectorAll("*").forEach((element) => element.after(" "));
    return copy.textContent;
  }));
  const tokens = texts.join(" ").match(/[\w./:-]+/g) ?? [];
  return [...new Set(tokens.filter((one) => /^[a-z]{3,}$/i.test(one) && !UNTRANSLATED.has(one)))];
}

const [DESKTOP, PHONE] = [{ width: 1280, height: 800 }, { width: 360, height: 740 }];

for (const [locale, texts, words, viewport, colorScheme] of [
  ["en-GB", enPages, enWords, DESKTOP, "light"],
  ["en-GB", enPages, enWords, PHONE, "dark"],
  ["zh-CN", zhPages, zhWords, DESKTOP, "dark"],
  ["zh-CN", zhPages, zhWords, PHONE, "light"],
]) {
  const options = { locale, viewport, colorScheme, reducedMotion: "reduce" };
  const look = `${locale}, ${colorScheme}, at ${viewport.width} px`;
  const checkPage = async (page, name) => {
    await open(page, words.page[name]);
    await loaded(page);
    await settle(page);
    await check(page, name, locale);
  };

  test(`an admin's pages and dialogs are sound in ${look}`, async (t) => {
    const page = await visit(t, "overview", options);
    for (const name of Object.keys(words.page).filter((one) => one !== "webhooks")) {
      await checkPage(page, name);
      for (const opener of DIALOGS[name] ?? []) {
        await button(page, texts[opener]).first().click();
        await page.getByRole("dialog").waitFor();
        await check(page, opener, locale);
        await press(page.getByRole("dialog"), texts["app.back"]);
      }
    }
    for (const { id, reference } of Object.values(day)) {
      await page.goto(`${system.url}/#/orders/${id}`);
      await page.getByRole("heading", { level: 1, name: reference }).waitFor();
      await settle(page);
      await check(page, `the order ${reference}`, locale);
    }
  });

  test(`a distributor's own page, signing in and the API page are sound in ${look}`, async (t) => {
    const page = await visit(t, "orders", { ...options, key: distributorKey });
    await checkPage(page, "webhooks");
    await press(page, texts["app.signOut"]);
    await page.getByRole("heading", { name: texts["signIn.title"] }).waitFor();
    await checkAccessible(page, "signing in");
    for (const part of ["api", "supplier"]) {
      await page.goto("about:blank");
      await page.goto(`${system.url}/docs#${part}`);
      await page.locator(".operation").first().click();
      assert.deepEqual(await tooWide(page), [], `${part} fits`);
      await checkAccessible(page, part);
    }
  });
}

test("the chosen language is remembered", async (t) => {
  const page = await visit(t, "audit");
  await press(page, "中文");
  await page.reload();
  await page.getByRole("heading", { name: "审计日志" }).waitFor();
});
