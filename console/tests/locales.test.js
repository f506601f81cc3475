import assert from "node:assert/strict";
import { test } from "node:test";

/** Each key of a language, with the placeholders in its text. */
async function outline(language) {
  const { pages } = await import(`../static/js/locales/${language}/pages.js`);
  const { words } = await import(`../static/js/locales/${language}/words.js`);
  return Object.entries({ pages, ...words }).flatMap(([group, texts]) =>
    Object.entries(texts).map(([key, text]) => [group, key, text.match(/\{\w+\}/g)?.sort()]),
  );
}

test("both languages have the same keys and placeholders", async () => {
  assert.deepEqual(await outline("zh"), await outline("en"));
});
