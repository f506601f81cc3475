// Browses the node's two OpenAPI specs. It needs no key.

import { h } from "../dom.js";
import { list } from "../format.js";
import { t, word } from "../i18n.js";
import { input } from "../ui/controls.js";
import { frame, languageButton, navLink } from "../ui/frame.js";
import { card, heading, notice } from "../ui/panels.js";
import { fieldList, prose, schemaView } from "./schema.js";

/** Tags in reading order; any other comes first. */
const TAGS = ["orders", "seats", "suppliers", "admin", "status"];

async function render() {
  const { hash } = location;
  const supplier = hash === "#supplier";
  const file = supplier ? "supplier-openapi.json" : "openapi.json";
  const title = t(supplier ? "docs.supplier" : "docs.api");
  /** @type {OpenApi.Spec | null} */
  const spec = await fetch(file)
    .then((response) => (response.ok ? response.json() : null))
    .catch(() => null);
  if (hash !== location.hash) return;

  const links = [
    navLink("#api", "docs", t("docs.api"), !supplier),
    navLink("#supplier", "suppliers", t("docs.supplier"), supplier),
  ];
  const tools = [navLink("./", "overview", t("docs.console"), false), languageButton(render)];
  const download = h("a", { class: "button", href: file }, file);
  document.title = `${title} · seatwatch`;
  document.body.replaceChildren(
    frame(links, tools,
      heading(title, prose(spec?.info.description), download),
      spec ? browser(spec) : notice("bad", t("app.unreachable")),
    ),
  );
}

/** @param {OpenApi.Spec} spec */
function browser(spec) {
  const all = Object.entries(spec.paths).flatMap(([path, item]) =>
    Object.entries(item).map(([method, operation]) => ({
      tag: operation.tags?.[0] ?? "holds",
      text: `${method} ${path} ${operation.summary}`.toLowerCase(),
      element: operationView(spec, method, path, operation),
    })),
  );
  const tags = [...new Set(all.map(({ tag }) => tag))];
  tags.sort((a, b) => TAGS.indexOf(a) - TAGS.indexOf(b));
  const groups = tags.map((tag) => {
    const elements = all.filter((one) => one.tag === tag).map((one) => one.element);
    return card({ title: word("tag", tag) }, h("div", {}, elements));
  });
  const label = t("docs.filter");
  const filter = input({ type: "search", placeholder: label, "aria-label": label });
  filter.oninput = () => {
    const wanted = filter.value.trim().toLowerCase();
    for (const { text, element } of all) element.hidden = !text.includes(wanted);
    for (const group of groups) group.hidden = !group.querySelector(".operation:not([hidden])");
  };
  return [filter, ...groups];
}

/**
 * @param {OpenApi.Spec} spec @param {string} method @param {string} path
 * @param {OpenApi.Operation} operation
 */
function operationView(spec, method, path, operation) {
  const summary = h("summary", {},
    h("span", `method ${method}`, method.toUpperCase()),
    h("code", {}, path),
    h("span", "muted", operation.summary),
  );
  const element = h("details", "operation", summary);
  element.addEventListener("toggle", () => element.append(details(spec, operation)), {
    once: true,
  });
  return element;
}

/** @param {OpenApi.Spec} spec @param {OpenApi.Operation} operation */
function details(spec, { description, security, parameters, requestBody, responses }) {
  const roles = (security ?? spec.security ?? []).flatMap(Object.keys);
  const keys = list(roles.map((role) => word("role", role)));
  /** @param {OpenApi.Body} body */
  const shape = ({ content = {} }) =>
    Object.values(content).map(({ schema }) => schemaView(spec, schema ?? {}));
  /** @param {[string, OpenApi.Body]} entry */
  const response = ([code, body]) =>
    h("details", { open: code === Object.keys(responses)[0] },
      h("summary", {},
        h("span", `badge ${code.startsWith("2") ? "good" : "plain"}`, code),
        prose(body.description),
      ),
      shape(body),
    );
  return h("div", "stack tight",
    description && h("p", {}, prose(description)),
    h("p", "muted", keys ? t("docs.key", { keys }) : t("docs.noKey")),
    !!parameters?.length && [h("h3", {}, t("docs.parameters")), fieldList(spec, parameters)],
    requestBody && [h("h3", {}, t("docs.body")), shape(requestBody)],
    h("h3", {}, t("docs.responses")),
    Object.entries(responses).map(response),
  );
}

addEventListener("hashchange", render);
render();
