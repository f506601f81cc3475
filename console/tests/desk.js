// What the tests of the service desk share.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";

import { press } from "./browser.js";
import { party } from "./journeys.js";
import { travelDate, until } from "./system.js";

export const read = (within, text) => within.getByText(text).first().waitFor();

/** The dialog that is on top. */
export const dialog = (page) => page.getByRole("dialog").last();

/** Waits until the list of orders has exactly these references. */
export function listed(page, references) {
  return until(`the list to be ${references}`, async () => {
    const shown = await page.locator(".orders .reference").allInnerTexts();
    return isDeepStrictEqual(shown, references);
  });
}

/** Waits until a form has marked this control as at fault. */
export const marked = (control) => control.and(control.page().locator("[aria-invalid]")).waitFor();

/** Places `PREFIX-0` and onwards, on a date with no seats. Gives the orders, newest first. */
export async function placeMany(system, prefix, count, fields) {
  const orders = Array.from({ length: count }, (_, index) => ({
    reference: `${prefix}-${index}`,
    from: "北京南",
    to: "上海虹桥",
    dates: [travelDate(60)],
    classes: ["second"],
    passengers: party(1),
    ...fields,
  }));
  const route = "admin/distributors/agency/orders/batch";
  const { results } = await system.admin("POST", route, { orders });
  assert.deepEqual(results.filter(({ status }) => status !== 201), []);
  return results.map(({ order }) => order).reverse();
}

/** An order for G1, `days` from now, once it has its ticket. */
export async function ticketed(system, distributor, days, fields) {
  const dates = [travelDate(days)];
  await system.releaseSeat(dates[0]);
  const asked = { reference: `ticketed-${days}`, dates, passengers: party(1), ...fields };
  const { id } = await system.order(distributor, asked);
  return system.orderWhen(id, ({ state }) => state === "ticketed");
}

/** The text of the file that a button saves. */
export async function download(page, label) {
  const [file] = await Promise.all([page.waitForEvent("download"), press(page, label)]);
  return readFile(await file.path(), "utf8");
}

/** Fails on a lower-case word, or a telecode of the tests' stations. */
export async function checkChinese(part, ...names) {
  const text = names.reduce((rest, name) => rest.replaceAll(name, ""), await part.innerText());
  assert.doesNotMatch(text, /\b[A-Z]?[a-z_]{2,}\b|VNP|AOH|BJP|SHH/);
}
