// Builds and updates elements. Strings only ever become text nodes or attribute values.

import { rest } from "./presses.js";

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | (Leaf | Leaf[])[]} Child */
/** @typedef {string | number | boolean | null | undefined | ((event: any) => unknown)} Value */
/** @typedef {Record<string, Value>} Attributes */

/** What a press has put on a button or a fold, and a refresh must not take off. */
const PRESS_STATE = ["aria-busy", "aria-disabled", "open"];

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Attributes} [attributes] A string is the class. A function is a handler.
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {...Child} children */
export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Makes `parent` show `children`, and keeps the elements that are already there: a refresh must
 * not cost the reader a selection, the focus or a click. It ignores the text in inputs.
 * A button whose `data-intent` changes rests, since a press may have been meant for the old one.
 * Children with a `data-key` are matched by it, so that the focus stays with its row.
 * @param {Node} parent
 * @param {...Child} children
 */
export function patch(parent, ...children) {
  const wanted = nodes(children);
  if (wanted.length && wanted.every(keyOf)) arrange(parent, wanted);
  wanted.forEach((next, index) => {
    const old = parent.childNodes[index];
    if (old === next) return;
    if (!old) parent.appendChild(next);
    else if (old.nodeName !== next.nodeName) old.replaceWith(next);
    else if (old instanceof Element && next instanceof Element) update(old, next);
    else if (old.nodeValue !== next.nodeValue) old.nodeValue = next.nodeValue;
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
}

/** @param {Node} node */
const keyOf = (node) => (node instanceof Element ? node.getAttribute("data-key") : null);

/**
 * Gives `parent` one child for each key, in order: the one that it has, or else the new one.
 * @param {Node} parent @param {Node[]} wanted
 */
function arrange(parent, wanted) {
  const focused = document.activeElement;
  const keys = new Set(wanted.map(keyOf));
  for (const old of [...parent.childNodes]) if (!keys.has(keyOf(old))) old.remove();
  const olds = new Map([...parent.childNodes].map((old) => [keyOf(old), old]));
  wanted.forEach((next, index) => {
    const child = olds.get(keyOf(next)) ?? next;
    olds.delete(keyOf(next));
    const there = parent.childNodes[index] ?? null;
    if (child !== there) parent.insertBefore(child, there);
  });
  // Moving an element takes the focus from it.
  const isLost = focused instanceof HTMLElement && focused !== document.activeElement;
  if (isLost) focused.focus({ preventScroll: true });
}

/** @param {Element} old @param {Element} next */
function update(old, next) {
  if (old.getAttribute("data-intent") !== next.getAttribute("data-intent")) rest(old);
  for (const name of old.getAttributeNames()) {
    if (!next.hasAttribute(name) && !PRESS_STATE.includes(name)) old.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  if (old instanceof HTMLElement && next instanceof HTMLElement) old.onclick = next.onclick;
  if (old instanceof HTMLInputElement && next instanceof HTMLInputElement) {
    [old.checked, old.onchange] = [next.checked, next.onchange];
  }
  patch(old, [...next.childNodes]);
}

/**
 * @template {Element} E
 * @param {E} element @param {string | Attributes} attributes @param {Child[]} children
 */
function fill(element, attributes, children) {
  const all = typeof attributes === "string" ? { class: attributes } : attributes;
  for (const [name, value] of Object.entries(all)) {
    if (typeof value === "function") Object.assign(element, { [name]: value });
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, String(value));
  }
  element.append(...nodes(children));
  return element;
}

/** @param {Child[]} children */
function nodes(children) {
  return children
    .flat(2)
    .filter((child) => child !== false && child != null && child !== "")
    .map((child) => (child instanceof Node ? child : new Text(String(child))));
}
