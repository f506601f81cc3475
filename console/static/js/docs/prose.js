// Text in which backticks mark code, and `[words](address)` a link.

import { h } from "../dom.js";

const MARKED = /(`[^`]+`|\[[^\]]+\]\([^)]+\))/;
const LINK = /^\[(.+)\]\((.+)\)$/;

/** @param {string} [text] */
export function prose(text = "") {
  return text.split(MARKED).map((part, index) => {
    if (index % 2 === 0) return part;
    const [, words, href] = part.match(LINK) ?? [];
    return href ? h("a", { href }, words) : h("code", {}, part.slice(1, -1));
  });
}
