import assert from "node:assert/strict";
import { test } from "node:test";

import { rewordings } from "../static/js/locales/en/rewordings.js";
import { System } from "./system.js";

test("each rewording is of a message that the node has, and uses only its arguments", async (t) => {
  const system = new System();
  t.after(system.stop);
  await system.start();
  const { messages } = await (await fetch(`${system.url}/messages.json`)).json();
  for (const [code, text] of Object.entries(rewordings)) {
    assert.ok(messages[code], code);
    const used = [...text.matchAll(/\{(\w+)\}/g)].map(([, name]) => name);
    assert.deepEqual(used.filter((name) => !messages[code].args.includes(name)), [], code);
  }
});
