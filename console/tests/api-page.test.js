import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { after, before, test } from "node:test";
import { promisify } from "node:util";
import axe from "axe-core";
import { Webhook } from "standardwebhooks";

import { en } from "../static/js/docs/en.js";
import { parseSpec } from "../static/js/docs/sentences.js";
import { zh } from "../static/js/docs/zh.js";
import { launch, openTab, press } from "./browser.js";
import { System, until } from "./system.js";

const TRANSLATIONS = "console/static/js/docs/spec-zh.json";
const CHINESE = /\p{Script=Han}/u;
const MINUTE_MS = 60_000;

const system = new System();
let browser;

before(async () => {
  await system.start();
  browser = await launch();
});
after(() => Promise.all([browser?.close(), system.stop()]));

async function visit(t, hash, options) {
  const { page, errors } = await openTab(browser, options);
  t.after(async () => {
    await page.close();
    assert.deepEqual(errors, []);
  });
  await page.goto(`${system.url}/docs${hash}`);
  await page.getByRole("heading", { level: 1 }).waitFor();
  return page;
}

/** The code under that caption. */
const example = (page, caption) =>
  page.locator("figure", { has: page.getByText(caption) }).locator("pre").innerText();

/** Runs lines of shell, and reads the JSON that they print, one value for each `curl`. */
async function shell(lines, variables) {
  const env = { PATH: process.env.PATH, ...variables };
  const script = lines.replaceAll("\ncurl", "\necho; curl");
  const { stdout } = await promisify(execFile)("bash", ["-ec", script], { env });
  return stdout.trim().split("\n").map((line) => JSON.parse(line));
}

/** Runs a receiver until the test ends. `heard` gives the lines that follow its address. */
async function receive(t, [command, ...args], secret) {
  const env = { PATH: process.env.PATH, PORT: "0", WEBHOOK_SECRET: secret };
  const child = spawn(command, args, { env });
  await once(child, "spawn");
  t.after(() => child.kill("SIGKILL"));
  let printed = "";
  let log = "";
  child.stdout.on("data", (text) => (printed += text));
  child.stderr.on("data", (text) => (log += text));
  const lines = () => printed.split("\n").slice(0, -1);
  const url = await until("the receiver's address", () => {
    assert.equal(child.exitCode, null, log);
    return lines()[0];
  });
  return { url, heard: () => lines().slice(1) };
}

/** Opens every operation and response, and one level of the fields within fields. */
async function unfold(page) {
  for (const selector of ["details", "details:not([open])", "li > details:not([open])"]) {
    await page.locator(selector).evaluateAll((all) => {
      const open = (one) =>
        new Promise((ontoggle) => Object.assign(one, { ontoggle, open: true })).then(() => null);
      return Promise.all(all.map(open));
    });
  }
}

const RECEIVERS = [
  ["python", "en-GB", en, ["python3", "-c"]],
  ["javascript", "zh-CN", zh, [process.execPath, "--input-type=module", "--eval"]],
];

for (const [name, locale, { examples }, command] of RECEIVERS) {
  test(`the ${locale} guide gets a ticket, and verifies its webhooks in ${name}`, async (t) => {
    const page = await visit(t, "", { locale });
    const { key, webhook_secret } = await system.admin("POST", "admin/distributors", { name });
    const run = async (caption, variables) => {
      const lines = (await example(page, caption)).replace("swd_...", key);
      return shell(lines, { SEATWATCH_KEY: key, ...variables });
    };
    const source = await example(page, examples[name]);
    const { url, heard } = await receive(t, [...command, source], webhook_secret);
    await system.admin("PATCH", `admin/distributors/${name}`, { webhook_url: url });
    assert.equal((await run(examples.me))[0].name, name);

    const [{ id, state, dates }] = await run(examples.place);
    assert.equal(state, "watching");
    assert.equal((await run(examples.place))[0].id, id, "a repeat places nothing");
    const [order, explanation] = await run(examples.read, { ID: id });
    assert.deepEqual([order.id, explanation.routes.length], [id, 1]);

    await system.releaseSeat(dates[0]);
    await until("order.held", () => heard().some((line) => line.endsWith(" order.held")));
    // The next event bears two signatures, and the receiver knows only the older secret.
    await system.admin("POST", `admin/distributors/${name}/rotate-webhook-secret`, {});
    await run(examples.confirm, { ID: id });
    await until("order.ticketed", () => heard().some((line) => line.endsWith(" order.ticketed")));

    const [{ events, next_cursor }] = await run(examples.feed);
    assert.deepEqual(events.map((event) => `${event.id} ${event.type}`), [...new Set(heard())]);
    assert.deepEqual((await run(examples.feed, { CURSOR: next_cursor }))[0].events, []);
  });

  test(`the ${name} receiver refuses an altered, old or unsigned webhook`, async (t) => {
    const page = await visit(t, "", { locale });
    const [secret, other] = ["a", "b"].map((letter) => `whsec_${btoa(letter.repeat(32))}`);
    const { url } = await receive(t, [...command, await example(page, examples[name])], secret);
    const genuine = JSON.stringify({ type: "order.held", data: { name: "测试甲" } });
    const post = async ({ by = secret, at = new Date(), body = genuine, ...changed }) => {
      const headers = {
        "webhook-id": "1",
        "webhook-timestamp": Math.floor(at / 1000),
        "webhook-signature": new Webhook(by).sign("1", at, genuine),
        ...changed,
      };
      return (await fetch(url, { method: "POST", headers, body })).status;
    };
    assert.equal(await post({}), 204);
    for (const fault of [
      { body: genuine.replace("甲", "乙") },
      { by: other },
      { at: new Date(Date.now() - 6 * MINUTE_MS) },
      { "webhook-id": "2" },
      { "webhook-timestamp": "soon" },
      { "webhook-signature": "" },
    ]) {
      assert.equal(await post(fault), 401, JSON.stringify(fault));
    }
  });
}

test("the guide's error is the one that the node gives", async (t) => {
  const page = await visit(t, "#errors");
  const { key } = await system.admin("POST", "admin/distributors", { name: "careless" });
  const lines = (await example(page, en.examples.place)).replace("trial", "x".repeat(255));
  const shown = JSON.parse(await example(page, en.examples.problem));
  assert.deepEqual(await shell(lines, { SEATWATCH_KEY: key }), [shown]);
});

test("each sentence of the specs has a Chinese text, and no text is left over", async () => {
  const sentences = new Set();
  for (const file of ["openapi.json", "supplier-openapi.json"]) {
    parseSpec(await (await fetch(`${system.url}/${file}`)).text(), (one) => sentences.add(one));
  }
  const chinese = JSON.parse(await readFile(new URL(`../../${TRANSLATIONS}`, import.meta.url)));
  const edits = [
    ...[...sentences]
      .filter((one) => !CHINESE.test(chinese[one] ?? "") || chinese[one] === one)
      .map((one) => `translate: ${JSON.stringify(one)}`),
    ...Object.keys(chinese)
      .filter((one) => !sentences.has(one))
      .map((one) => `remove: ${JSON.stringify(one)}`),
  ];
  assert.ok(edits.length === 0, `Edit ${TRANSLATIONS}:\n${edits.join("\n")}`);
});

test("each tag and role of the specs has a name", async () => {
  for (const file of ["openapi.json", "supplier-openapi.json"]) {
    const { paths, components } = await (await fetch(`${system.url}/${file}`)).json();
    const tags = Object.values(paths).flatMap(Object.values).flatMap((one) => one.tags ?? []);
    const unnamed = [
      ...tags.filter((tag) => !en.tags[tag]),
      ...Object.keys(components.securitySchemes).filter((role) => !en.roles[role]),
    ];
    assert.deepEqual(unnamed, [], `name them in console/static/js/docs/en.js: ${unnamed}`);
  }
});

test("the reference is filtered in Chinese, and switches back to English", async (t) => {
  const page = await visit(t, "#api", { locale: "zh-CN" });
  await page.getByRole("searchbox").fill("取消订单");
  const shown = page.locator(".operation:visible");
  await shown.filter({ hasText: "/cancel" }).locator("summary").click();
  await shown.getByText("直到供应商释放座位").waitFor();
  assert.equal(await shown.filter({ hasNotText: "取消" }).count(), 0);
  await press(page, "English");
  await page.getByText("Cancel an order", { exact: true }).waitFor();
});

test("a section's address leads to that section of the guide", async (t) => {
  const page = await visit(t, "#api");
  await page.goto(`${system.url}/docs#verifying`);
  const heading = page.getByRole("heading", { name: en.verifying.title });
  const { y } = await heading.boundingBox();
  assert.ok(y > 0 && y < page.viewportSize().height / 2, `it is at ${y}`);
});

const SCREENS = [
  ["zh-CN", { width: 360, height: 740 }, "light"],
  ["en-GB", { width: 1280, height: 800 }, "dark"],
];

for (const [locale, viewport, colorScheme] of SCREENS) {
  test(`each view fits and is accessible in ${locale}, ${viewport.width} px wide`, async (t) => {
    for (const hash of ["#guide", "#api", "#supplier"]) {
      const page = await visit(t, hash, { locale, viewport, colorScheme });
      await unfold(page);
      assert.ok(await page.evaluate("document.body.scrollWidth <= innerWidth"), `${hash} fits`);
      assert.doesNotMatch(await page.locator("main").innerText(), /undefined|NaN|\[object/);
      if (locale === "zh-CN") {
        const prose = page.locator("main :is(h2, h3, dd, p:not(.values), summary > .muted)");
        const english = (await prose.allTextContents()).filter((text) => !CHINESE.test(text));
        assert.deepEqual(english.filter((text) => /[a-z]{3,} [a-z]{2,}/i.test(text)), []);
      }
      // There are thousands of fields, all built alike, so only two operations keep theirs.
      await page
        .locator(".operation:nth-child(n + 3) > div, .card ~ .card .operation > div")
        .evaluateAll((all) => all.forEach((one) => one.remove()));
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate("axe.run()");
      const faults = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => [id, html]));
      assert.deepEqual(faults, [], hash);
    }
  });
}
