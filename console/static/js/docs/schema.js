// Shows a JSON Schema as a tree of fields.

import { h } from "../dom.js";
import { t } from "../i18n.js";
import { prose } from "./prose.js";

/** @typedef {OpenApi.Schema & { additionalProperties?: OpenApi.Schema | boolean }} Schema */

/** @param {OpenApi.Spec} spec @param {Schema} schema */
export function schemaView(spec, schema) {
  const fields = fieldsOf(spec, schema);
  const { description } = resolve(spec, schema);
  return [
    description && h("p", "muted", prose(description)),
    fields.length ? fieldList(spec, fields) : h("span", "type", typeName(spec, schema)),
  ];
}

/** @param {OpenApi.Spec} spec @param {OpenApi.Parameter[]} fields */
export function fieldList(spec, fields) {
  return h("ul", "schema", fields.map((field) => fieldView(spec, field)));
}

/**
 * @param {OpenApi.Spec} spec @param {OpenApi.Parameter} field
 * @returns {HTMLElement}
 */
function fieldView(spec, { name, required, description, schema = {} }) {
  const own = resolve(spec, schema);
  const values = (own.items ? resolve(spec, own.items) : own).enum;
  const about = description ?? own.description;
  const inner = fieldsOf(spec, schema);
  const nested = h("details", {}, h("summary", {}, t("docs.fields", { n: inner.length })));
  // Built on opening, since a schema may contain itself.
  nested.addEventListener("toggle", () => nested.append(fieldList(spec, inner)), { once: true });
  return h("li", {},
    h("code", "name", name),
    h("span", "type", typeName(spec, schema)),
    required && h("small", "required", t("docs.required")),
    about && h("p", "muted", prose(about)),
    values && h("p", "values", values.map((value) => h("code", {}, value))),
    own.maximum !== undefined && h("p", "muted", `${own.minimum ?? ""} … ${own.maximum}`),
    own.example !== undefined &&
      h("p", "muted", t("docs.example"), h("code", {}, JSON.stringify(own.example))),
    inner.length > 0 && nested,
  );
}

/**
 * Follows references, joins `allOf`, and looks through a choice between one type and null.
 * @param {OpenApi.Spec} spec @param {Schema} schema @returns {Schema}
 */
function resolve(spec, { $ref, allOf, ...own }) {
  const choices = own.oneOf?.filter((choice) => choice.type !== "null");
  if (choices?.length === 1) return { ...resolve(spec, choices[0]), ...own, oneOf: undefined };
  if ($ref) return { ...resolve(spec, spec.components.schemas[nameOf($ref)] ?? {}), ...own };
  if (!allOf) return own;
  const parts = allOf.map((part) => resolve(spec, part));
  return {
    ...own,
    type: "object",
    properties: Object.assign({}, ...parts.map((part) => part.properties)),
    required: parts.flatMap((part) => part.required ?? []),
  };
}

/**
 * The fields of an object, or of a list's or a map's items, with the required ones first.
 * @param {OpenApi.Spec} spec @param {Schema} schema @returns {OpenApi.Parameter[]}
 */
function fieldsOf(spec, schema) {
  const { items, additionalProperties, properties = {}, required = [] } = resolve(spec, schema);
  if (items) return fieldsOf(spec, items);
  if (typeof additionalProperties === "object") return fieldsOf(spec, additionalProperties);
  const names = new Set([...required, ...Object.keys(properties)]);
  return [...names].map((name) => ({
    name,
    schema: properties[name],
    required: required.includes(name),
  }));
}

/** @param {OpenApi.Spec} spec @param {Schema} schema @returns {string} */
function typeName(spec, schema) {
  if (schema.oneOf) return schema.oneOf.map((choice) => typeName(spec, choice)).join(" | ");
  const { type = "object", items, format, properties, oneOf } = resolve(spec, schema);
  if (oneOf) return typeName(spec, { oneOf });
  if (properties && schema.$ref) return nameOf(schema.$ref);
  /** @param {string} one */
  const spell = (one) => {
    if (one === "array") return `${typeName(spec, items ?? {})}[]`;
    return one === "string" && format ? format : one;
  };
  return [type].flat().map(spell).join(" | ");
}

/** @param {string} reference */
const nameOf = (reference) => reference.slice(reference.lastIndexOf("/") + 1);
