// What an integrator needs to place an order and verify a webhook.

import { h } from "../dom.js";
import { choices } from "../i18n.js";
import { copyButton } from "../ui/controls.js";
import { card, notice } from "../ui/panels.js";
import { examples } from "./examples.js";
import { prose } from "./prose.js";
import { texts } from "./texts.js";

/** @typedef {import("../dom.js").Child} Child */

export function guide() {
  const { keys, placing, following, errors, webhooks, verifying, retries, feed } = texts();
  /** @type {[id: string, title: string, ...content: Child[]][]} */
  const sections = [
    ["keys", keys.title, say(keys.about), code("me"), terms(keys.roles), say(keys.units)],
    ["placing", placing.title,
      notice("warn", prose(placing.warning)),
      code("place"),
      say(placing.answer),
      terms(placing.fields),
      values("classes", "class"),
      values("id_type", "idType"),
      say(placing.more),
    ],
    ["following", following.title,
      say(following.about),
      code("read"),
      say(following.confirm),
      code("confirm"),
      terms(following.states),
    ],
    ["errors", errors.title,
      say(errors.repeats),
      say(errors.about),
      code("problem"),
      say(errors.codes),
      say(errors.args),
      terms(errors.statuses),
    ],
    ["webhooks", webhooks.title, say(webhooks.about), code("webhook"), terms(webhooks.types)],
    ["verifying", verifying.title,
      terms(verifying.headers),
      h("ol", "steps", verifying.steps.map((step) => h("li", {}, prose(step)))),
      say(verifying.receivers),
      code("python"),
      code("javascript"),
    ],
    ["retries", retries.title,
      say(retries.about),
      say(retries.otherwise),
      terms(retries.answers),
      say(retries.failed),
    ],
    ["feed", feed.title, say(feed.about), code("feed"), say(feed.cursor)],
  ];
  const links = sections.map(([id, title]) => h("a", { class: "button", href: `#${id}` }, title));
  return h("div", "guide stack",
    h("nav", { class: "contents", "aria-label": texts().contents }, links),
    sections.map(([id, title, ...content]) => h("div", { id }, card({ title }, ...content))),
  );
}

/** @param {string} text */
const say = (text) => h("p", {}, prose(text));

/** @param {Record<string, string>} meanings By what they explain. */
function terms(meanings) {
  const row = (/** @type {[string, string]} */ [term, meaning]) =>
    h("div", {}, h("dt", {}, prose(term)), h("dd", {}, prose(meaning)));
  return h("dl", "terms", Object.entries(meanings).map(row));
}

/** What a field takes. @param {string} field @param {import("../i18n.js").Kind} kind */
function values(field, kind) {
  const all = choices(kind).map(([value, name]) => h("li", {}, h("code", {}, value), " ", name));
  return h("details", {},
    h("summary", {}, prose(texts().valuesOf.replace("{field}", field))),
    h("ul", "choices", all),
  );
}

/** @param {keyof typeof examples} name */
function code(name) {
  const text = examples[name]();
  return h("figure", "example",
    h("figcaption", {}, texts().examples[name], copyButton(text)),
    // It can scroll sideways, so a keyboard must reach it.
    h("pre", { tabindex: 0 }, h("code", {}, text)),
  );
}
