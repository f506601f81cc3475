// Every operation of a spec, by tag, with a filter.

import { h } from "../dom.js";
import { list } from "../format.js";
import { t } from "../i18n.js";
import { input } from "../ui/controls.js";
import { card } from "../ui/panels.js";
import { prose } from "./prose.js";
import { fieldList, schemaView } from "./schema.js";
import { texts } from "./texts.js";

/** @param {OpenApi.Spec} spec */
export function reference(spec) {
  const all = Object.entries(spec.paths).flatMap(([path, item]) =>
    Object.entries(item).map(([method, operation]) => ({
      tag: operation.tags?.[0] ?? "holds",
      text: `${method} ${path} ${operation.summary}`.toLowerCase(),
      element: operationView(spec, method, path, operation),
    })),
  );
  /** @type {Record<string, string>} In reading order; any other comes first. */
  const titles = texts().tags;
  const known = Object.keys(titles);
  const tags = [...new Set(all.map(({ tag }) => tag))];
  tags.sort((a, b) => known.indexOf(a) - known.indexOf(b));
  const groups = tags.map((tag) => {
    const elements = all.filter((one) => one.tag === tag).map((one) => one.element);
    return card({ title: titles[tag] ?? tag }, h("div", {}, elements));
  });
  const label = t("docs.filter");
  const filter = input({ type: "search", placeholder: label, "aria-label": label });
  const none = h("p", { class: "empty", hidden: true }, texts().noMatch);
  filter.oninput = () => {
    const wanted = filter.value.trim().toLowerCase();
    for (const { text, element } of all) element.hidden = !text.includes(wanted);
    for (const group of groups) group.hidden = !group.querySelector(".operation:not([hidden])");
    none.hidden = groups.some((group) => !group.hidden);
  };
  return [filter, ...groups, none];
}

/**
 * @param {OpenApi.Spec} spec @param {string} method @param {string} path
 * @param {OpenApi.Operation} operation
 */
function operationView(spec, method, path, operation) {
  const summary = h("summary", {},
    h("span", `method ${method}`, method.toUpperCase()),
    h("code", {}, path.split(/(?=\/)/).map((step) => [h("wbr"), step])),
    h("span", "muted", prose(operation.summary)),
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
  /** @type {Record<string, string>} */
  const names = texts().roles;
  const keys = list(roles.map((role) => names[role] ?? role));
  /** @param {OpenApi.Body} body */
  const shape = ({ content = {} }) =>
    Object.entries(content).map(([media, { schema }]) =>
      h("div", {}, h("code", "muted", media), schemaView(spec, schema ?? {})),
    );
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
    requestBody && [
      h("h3", {}, t("docs.body")),
      requestBody.description && h("p", {}, prose(requestBody.description)),
      shape(requestBody),
    ],
    h("h3", {}, t("docs.responses")),
    Object.entries(responses).map(response),
  );
}
