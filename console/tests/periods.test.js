// The routes page and an order's page say why a route has its period.

import { test } from "node:test";

import { checkAccessible } from "./accessibility.js";
import { press, row } from "./browser.js";
import { checkChinese, read } from "./desk.js";
import { party } from "./journeys.js";
import { suite } from "./suite.js";
import { travelDate } from "./system.js";

const { system, visit } = suite();

test("a route's period is explained on an ample budget, and on a short one", async (t) => {
  const date = travelDate(3);
  const asked = { reference: "PERIOD", dates: [date], passengers: party(1), mode: "notify" };
  const { id } = await system.order("agency", asked);
  const order = await visit(t, `orders/${id}`);
  const routes = await visit(t, "routes");
  const bothSay = (text) => Promise.all([read(order, text), read(row(routes, "北京"), text)]);
  await bothSay("The budget allows it the period that is set.");

  await system.admin("PUT", "admin/frequency", { budget: 1 });
  await bothSay("share it by their waiting orders. This one has 1.");
  await system.releaseSeat(date);
  await read(order, "goes where wanted seats come back");
  await checkAccessible(routes, "the routes page");

  await press(order, "中文");
  await read(order, "优先查询常有所需余票放出的线路");
  await press(routes, "中文");
  await read(routes, "请求预算不足");
  await checkChinese(routes.getByRole("main"));
});
