// The API page: a guide for integrators, and the node's two OpenAPI specs. It needs no key.

import { h } from "../dom.js";
import { t } from "../i18n.js";
import { frame, languageButton, navLink } from "../ui/frame.js";
import { heading, notice } from "../ui/panels.js";
import { guide } from "./guide.js";
import { prose } from "./prose.js";
import { reference } from "./reference.js";
import { parseSpec } from "./sentences.js";
import { isChinese, texts } from "./texts.js";

const SPECS = { api: "openapi.json", supplier: "supplier-openapi.json" };

/** Any other hash is a section of the guide. */
function chosenView() {
  const name = location.hash.slice(1);
  return name === "api" || name === "supplier" ? name : "guide";
}

let latestRender = 0;

async function render() {
  const thisRender = ++latestRender;
  const view = chosenView();
  const titles = { guide: texts().guide, api: t("docs.api"), supplier: t("docs.supplier") };
  const title = titles[view];
  const content = view === "guide"
    ? [heading(title, texts().about), guide()]
    : await specView(title, SPECS[view]);
  if (thisRender !== latestRender) return;

  const links = [
    navLink("#guide", "orders", titles.guide, view === "guide"),
    navLink("#api", "docs", titles.api, view === "api"),
    navLink("#supplier", "suppliers", titles.supplier, view === "supplier"),
  ];
  const tools = [navLink("./", "overview", t("docs.console"), false), languageButton(render)];
  document.title = `${title} · seatwatch`;
  document.body.replaceChildren(frame(links, tools, ...content));
  (document.getElementById(location.hash.slice(1)) ?? document.body).scrollIntoView();
}

/** @param {string} title @param {string} file */
async function specView(title, file) {
  const download = h("a", { class: "button", href: file }, file);
  try {
    const spec = await loadSpec(file);
    return [heading(title, prose(spec.info.description), download), ...reference(spec)];
  } catch (error) {
    console.error(error);
    return [heading(title, null, download), notice("bad", t("app.unreachable"))];
  }
}

/** @param {string} file */
async function loadSpec(file) {
  const translations = isChinese() ? read(new URL("spec-zh.json", import.meta.url)) : "{}";
  const [json, chinese] = await Promise.all([read(file), translations]);
  const byEnglish = new Map(Object.entries(JSON.parse(chinese)));
  return parseSpec(json, (sentence) => byEnglish.get(sentence) ?? sentence);
}

/** @param {string | URL} address */
async function read(address) {
  const response = await fetch(address);
  if (!response.ok) throw new Error(`${address} answered ${response.status}`);
  return response.text();
}

addEventListener("hashchange", () => {
  const isSectionInView = document.getElementById(location.hash.slice(1));
  if (!isSectionInView) render();
});
render();
