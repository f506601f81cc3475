// A file is checked before anything is placed, and each row's fate is told.

import assert from "node:assert/strict";
import { test } from "node:test";

import {
  NODE_DOWN, answer, button, clickTwice, field, press, see, watchWrites,
} from "./browser.js";
import { checkChinese, dialog, marked, read } from "./desk.js";
import { party } from "./journeys.js";
import { csvFile, xlsxFile } from "./spreadsheets.js";
import { suite } from "./suite.js";
import { travelDate } from "./system.js";

const { system, visit } = suite();

const HEADER = ["reference", "from", "to", "dates", "classes", "name", "id_type", "id_number"];
/** 测试甲 */
const NAME_IN_GBK = Buffer.from("b2e2cad4bcd7", "hex");

function line(reference, cells) {
  const trip = { from: "VNP", to: "AOH", dates: travelDate(50), classes: "second" };
  const all = { reference, ...trip, ...party(1)[0], ...cells };
  return HEADER.map((column) => all[column]);
}

const stored = async (prefix) =>
  (await system.admin("POST", "orders/search", { reference_prefix: prefix, limit: 1000 })).orders;

async function choose(page, file) {
  await press(page, "Import a file");
  await field(dialog(page), "Distributor").selectOption("agency");
  await field(page, "File").setInputFiles(file);
}

test("a distributor reads each row's fault in Chinese, and places the rest", async (t) => {
  const key = await system.distributor("旅行社");
  const page = await visit(t, "orders", { key, locale: "zh-CN" });
  await press(page, "导入文件");
  await field(page, "文件").setInputFiles(csvFile([
    HEADER,
    line("ZH-1"),
    line("ZH-2", { id_type: "resident_id", id_number: "110101199003070012" }),
    line("ZH-3", { dates: "1/2/27" }),
    line("ZH-4", { to: "没这个站" }),
  ]));
  await press(page, "检查文件");
  await see(dialog(page), "被拒绝：3");
  const rows = await dialog(page).locator("tbody tr").allInnerTexts();
  assert.match(rows[0], /^3\s.*证件号码：身份证号校验不通过/s);
  assert.match(rows[2], /^5\s.*到达站/s);
  await checkChinese(dialog(page));
  assert.deepEqual(await stored("ZH"), []);

  await press(page, "提交 1 个订单");
  await see(dialog(page), "已下单：1");
  await answer(page, "关闭");
  await see(page, "ZH-1");
  assert.deepEqual((await stored("ZH")).map((one) => one.distributor), ["旅行社"]);
});

test("an agent imports for a distributor in batches, and a double click sends once", async (t) => {
  const page = await visit(t, "orders", { key: await system.operator("importer", "agent") });
  const lines = Array.from({ length: 205 }, (_, index) => line(`many-${index}`));
  await choose(page, csvFile([HEADER, ...lines]));
  await press(page, "Check file");
  await see(dialog(page), "Ready: 205");

  const writes = watchWrites(page);
  await page.route("**/orders/batch", async (call) => {
    if (writes.length === 2) await read(dialog(page), "Done: 200 of 205");
    await call.continue();
  });
  await clickTwice(button(page, "Place 205"), { counted: false });
  await see(dialog(page), "Placed: 205");
  assert.equal(writes.length, 2);
  assert.equal((await stored("many")).length, 205);
});

test("a cancelled order in the file is not called placed", async (t) => {
  const page = await visit(t, "orders");
  const first = line("again-1");
  await choose(page, csvFile([HEADER, first]));
  await press(page, "Check file");
  await press(page, "Place 1");
  await see(dialog(page), "Placed: 1");
  await answer(page, "Close");
  await system.admin("POST", `orders/${(await stored("again"))[0].id}/cancel`);

  await choose(page, csvFile([HEADER, first]));
  await press(page, "Check file");
  await see(dialog(page), "The file has no new order that can be placed.");
  await press(dialog(page), "Back");
  await field(page, "File").setInputFiles(csvFile([HEADER, first, line("again-2")]));
  await press(page, "Check file");
  await press(page, "Place 1");
  await see(dialog(page), "There already (Cancelled): 1");
  await see(dialog(page), "Placed: 1");
});

test("a file in GBK is refused until that encoding is chosen", async (t) => {
  const page = await visit(t, "orders", { expected: [422] });
  await choose(page, csvFile([HEADER, line("gbk", { name: NAME_IN_GBK })]));
  await press(page, "Check file");
  await read(page, "Row 2 is not UTF-8 text");
  await marked(field(page, "Encoding"));
  await field(page, "Encoding").selectOption("GBK");
  await press(page, "Check file");
  await press(page, "Place 1");
  await see(dialog(page), "Placed: 1");
  assert.equal((await stored("gbk"))[0].passengers[0].name, "测试甲");
});

test("a workbook says which sheet was read, and another can be named", async (t) => {
  const page = await visit(t, "orders", { expected: [422] });
  await choose(page, xlsxFile({ 一月: [HEADER, line("jan")], 二月: [HEADER, line("feb")] }));
  await press(page, "Check file");
  await read(dialog(page), /Of the sheets .*二月.*, only .*一月.* was read/);
  await press(dialog(page), "Back");
  await field(page, "Sheet").fill("三月");
  await press(page, "Check file");
  await marked(field(page, "Sheet"));
  await field(page, "Sheet").fill("二月");
  await press(page, "Check file");
  await see(dialog(page), "feb");
});

test("a file that is too large is not sent", async (t) => {
  const page = await visit(t, "orders");
  const writes = watchWrites(page);
  await choose(page, csvFile([["x".repeat(4 * 2 ** 20)]]));
  await press(page, "Check file");
  await see(page, "The file is over 4 MiB. Split it.");
  assert.deepEqual(writes, []);
});

test("an import waits out a node that is down", async (t) => {
  const page = await visit(t, "orders", { expected: [NODE_DOWN, 503] });
  await choose(page, csvFile([HEADER, line("patient")]));
  await press(page, "Check file");
  await see(dialog(page), "Ready: 1");
  await system.whileDown(async () => {
    await press(page, "Place 1");
    await read(dialog(page), "may or may not have been done");
  });
  await press(page, "Place 1");
  await see(dialog(page), "Placed: 1");
});
