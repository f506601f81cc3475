// Saves an answer as a file. A plain link could not carry the key.

import { h } from "./dom.js";

/** Long enough for a browser to have begun saving a file. */
const FILE_KEPT_MS = 60_000;

/** @param {string} name @param {ArrayBuffer} content */
export function saveFile(name, content) {
  const href = URL.createObjectURL(new Blob([content]));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), FILE_KEPT_MS);
}
