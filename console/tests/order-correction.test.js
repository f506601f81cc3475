// A waiting order is corrected in place, and a refusal marks the field at fault.

import assert from "node:assert/strict";
import { test } from "node:test";

import { answer, bodies, field, press, see, watchWrites } from "./browser.js";
import { checkChinese, dialog, marked, placeMany, read } from "./desk.js";
import { party } from "./journeys.js";
import { suite } from "./suite.js";

const { system, visit } = suite();

const stored = (id) => system.admin("GET", `orders/${id}`);

test("stations and same_city are corrected, and the history names the change", async (t) => {
  const [{ id, version }] = await placeMany(system, "rerouted", 1);
  const page = await visit(t, `orders/${id}`);
  const writes = watchWrites(page);
  await press(page, "Amend");
  await press(page, "Save");
  await see(page, "Nothing has been changed.");
  await field(page, "To").fill("没这个站");
  await press(page, "Save");
  await marked(field(page, "To"));
  await field(page, "To").fill("杭州东");
  await field(page, "Any station in these cities").check();
  await field(page, "Reason").fill("客户来电");
  await answer(page, "Save");
  assert.deepEqual(bodies(writes), [{ to: ["HGH"], same_city: true, reason: "客户来电", version }]);

  await read(page.locator(".timeline"), "To: 上海虹桥 → 杭州东");
  await press(page, "中文");
  await read(page.locator(".timeline"), /到达站：上海虹桥 → 杭州东.*客户来电/);
  await checkChinese(page.getByRole("main"), "rerouted", "agency");
});

test("a name is corrected only with its whole number, and the others stay", async (t) => {
  const passengers = party(2);
  const [{ id }] = await placeMany(system, "RENAMED", 1, { passengers });
  const page = await visit(t, `orders/${id}`, { locale: "zh-CN", expected: [422] });
  await press(page, "修改");
  await field(page, "姓名").last().fill("测试丁");
  await press(page, "保存");
  await read(dialog(page), "乘客 2 · 证件号码：号码已打码");
  await marked(field(page, "证件号码").last());
  await field(page, "证件号码").last().fill(passengers[1].id_number);
  await answer(page, "保存");
  await read(page.locator(".timeline"), "乘客 2 · 姓名已修改");
  assert.deepEqual((await stored(id)).passengers.map((one) => one.name), ["测试甲", "测试丁"]);
  const { id_number } = passengers[0];
  const { orders } = await system.admin("POST", "orders/search", { id_number });
  assert.deepEqual(orders.map((one) => one.id), [id]);
});

test("a correction leaves alone what another has corrected meanwhile", async (t) => {
  const [{ id, passengers }] = await placeMany(system, "shared", 1, { passengers: party(2) });
  const page = await visit(t, `orders/${id}`);
  await press(page, "Amend");
  await field(page, "Ticket").first().selectOption("Student");
  const theirs = [passengers[0], { ...party(1)[0], name: "测试戊" }];
  await system.admin("PATCH", `orders/${id}`, { passengers: theirs, from: "天津" });
  await press(page, "Save");
  await read(dialog(page), "The order changed after you opened this form");
  await answer(page, "Save");
  const order = await stored(id);
  assert.deepEqual(order.from, ["TJP"]);
  const riders = order.passengers.map(({ name, ticket }) => [name, ticket]);
  assert.deepEqual(riders, [["测试甲", "student"], ["测试戊", "adult"]]);
});

test("a date or a deadline that is years away is refused", async (t) => {
  const [{ id }] = await placeMany(system, "far", 1);
  const page = await visit(t, `orders/${id}`);
  const writes = watchWrites(page);
  await press(page, "Amend");
  for (const [label, typed] of [
    ["Later dates", "2099-02-01"],
    ["Deadline", "2099-02-01T10:00"],
    ["Arrive by", "2007-02-01T10:00"],
  ]) {
    await field(page, label).fill(typed);
    await press(page, "Save");
    await marked(field(page, label));
    await read(dialog(page), "Check the year");
    await field(page, label).fill("");
  }
  assert.deepEqual(writes, []);
});

test("one order is cancelled with a reason", async (t) => {
  const [{ id }] = await placeMany(system, "dropped", 1);
  const page = await visit(t, `orders/${id}`);
  await press(page, "Cancel order");
  await field(page, "Reason").fill("flies instead");
  await answer(page, "Cancel order");
  await read(page.locator(".timeline"), "flies instead");
  await see(page.locator(".facts"), "flies instead");
});

test("an address that names no order says so", async (t) => {
  const page = await visit(t, "orders/12345", { expected: [404] });
  await page.getByRole("heading", { name: "No such order" }).waitFor();
});
