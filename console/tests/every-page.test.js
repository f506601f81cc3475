import assert from "node:assert/strict";
import { test } from "node:test";

import { pages as enPages } from "../static/js/locales/en/pages.js";
import { words as enWords } from "../static/js/locales/en/words.js";
import { pages as zhPages } from "../static/js/locales/zh/pages.js";
import { words as zhWords } from "../static/js/locales/zh/words.js";
import { press } from "./browser.js";
import { suite } from "./suite.js";

const { system, visit } = suite();

for (const [locale, texts, words, viewport] of [
  ["en-GB", enPages, enWords, { width: 1280, height: 800 }],
  ["zh-CN", zhPages, zhWords, { width: 360, height: 740 }],
]) {
  test(`every page opens in ${locale} at ${viewport.width} px, with no error`, async (t) => {
    const page = await visit(t, "overview", { locale, viewport });
    const check = async (title, content) => {
      await page.getByRole("heading", { level: 1, name: title }).waitFor();
      await page.locator(content).first().waitFor();
      assert.ok(await page.evaluate("document.body.scrollWidth <= innerWidth"), `${title} fits`);
      assert.doesNotMatch(await page.locator("body").innerText(), /undefined|NaN|\[object/);
    };
    for (const [name, title] of Object.entries(words.page)) {
      await page.getByRole("navigation").getByRole("link", { name: title }).click();
      await check(title, name === "seats" ? ".empty" : "table, .figure");
    }
    for (const [hash, title] of [["api", "docs.api"], ["supplier", "docs.supplier"]]) {
      await page.goto(`${system.url}/docs#${hash}`);
      await check(texts[title], ".operation");
      await page.locator(".operation").evaluateAll((all) => all.forEach((d) => (d.open = true)));
      await check(texts[title], ".schema");
    }
  });
}

test("the chosen language is remembered", async (t) => {
  const page = await visit(t, "audit");
  await press(page, "中文");
  await page.reload();
  await page.getByRole("heading", { name: "审计日志" }).waitFor();
});
