// The server's messages, as the console puts them into words.

import assert from "node:assert/strict";
import { test } from "node:test";

import { NO_ANSWER, field, press, see } from "./browser.js";
import { suite } from "./suite.js";

const { system, visit } = suite();

/** Calls a function of the tab's own `messages.js` once for each list of arguments. */
const callEach = (page, name, calls) =>
  page.evaluate(async (given) => {
    const messages = await import("/js/messages.js");
    return given.calls.map((args) => messages[given.name](...args));
  }, { name, calls });

test("every code reads as Chinese, with each of its arguments in place", async (t) => {
  const { messages } = await (await fetch(`${system.url}/messages.json`)).json();
  const all = Object.entries(messages);
  assert.ok(all.length > 300);
  const page = await visit(t, "audit", { locale: "zh-CN" });
  const calls = all.map(([code, { args }]) =>
    [{ code, args: Object.fromEntries(args.map((name) => [name, "某"])) }, "English"],
  );
  const texts = await callEach(page, "say", calls);
  all.forEach(([code], index) => {
    assert.match(texts[index], /\p{Script=Han}/u, code);
    assert.doesNotMatch(texts[index], /\{\w+\}/, code);
  });
});

for (const [locale, expected] of [
  ["en-GB", "“{x}”, hard seat, Passenger 2 · Name, 北京南, 2027-02-01 06:30:00, ¥66.10, 7, is empty"],
  ["zh-CN", "“{x}”、硬座、乘客 2 · 姓名、北京南、2027-02-01 06:30:00、¥66.10、7、不能为空"],
]) {
  test(`each kind of argument is shown as people read it, in ${locale}`, async (t) => {
    const page = await visit(t, "audit", { locale });
    const text = [
      { typed: "{x}" },
      { word: "hard_seat" },
      { field: "passengers[1].name" },
      { station: "VNP" },
      { time: "2027-01-31T22:30:00Z" },
      { fen: 6610 },
      7,
      { code: "empty" },
    ];
    const calls = [[{ code: "verbatim", args: { text } }], [{ code: "newer" }, "its English"]];
    assert.deepEqual(await callEach(page, "say", calls), [expected, "its English"]);
  });
}

test("a refusal is in Chinese and marks its field, even if the texts were missed", async (t) => {
  const page = await visit(t, "distributors", { locale: "zh-CN", expected: [409, NO_ANSWER] });
  await page.route("**/messages.json", (call) => call.abort());
  await page.reload();
  await press(page, "新建分销商");
  await page.unrouteAll();
  const name = field(page, "名称");
  await name.fill("agency");
  await press(page, "保存");
  await see(page, "名称：已有同名的分销商");
  assert.equal(await name.and(page.locator("[aria-invalid=true]:focus")).count(), 1);
  await name.fill("another");
  assert.equal(await name.getAttribute("aria-invalid"), null);
});

test("a form's own checks speak the console's language, not the browser's", async (t) => {
  const page = await visit(t, "frequency");
  await press(page, "中文");
  await field(page, "周期（秒）").fill("9000");
  await press(page, "保存");
  await see(page, "周期（秒）：不能大于 600");
});
