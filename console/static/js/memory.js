// What a page keeps while another is shown: its search, its place in a list, and the focus.
// It is never stored, since a search may name a passenger, and it goes on signing out.

import { session } from "./session.js";

/** @type {Map<string, any>} */
const kept = new Map();
/** The link by which each page was left. @type {Map<string, { href: string, top: number }>} */
const exits = new Map();

session.addEventListener("change", () => [kept, exits].forEach((all) => all.clear()));

/**
 * The same object at each visit, for the page to change as it likes.
 * @template T
 * @param {string} name @param {() => T} create @returns {T}
 */
export function recall(name, create) {
  if (!kept.has(name)) kept.set(name, create());
  return kept.get(name);
}

/**
 * Notes the link by which a page is left. On return, that link has the focus and is where it was.
 * @param {string} page @param {HTMLElement} content @param {import("./scope.js").Scope} scope
 */
export function keepPlace(page, content, { signal }) {
  content.addEventListener("click", ({ target }) => {
    const link = target instanceof Element && target.closest("td a");
    const href = link && link.getAttribute("href");
    if (href) exits.set(page, { href, top: link.getBoundingClientRect().top });
  });
  const exit = exits.get(page);
  exits.delete(page);
  if (!exit) return;

  // The list arrives later than the page.
  const watcher = new MutationObserver(() => {
    const link = content.querySelector(`td a[href="${CSS.escape(exit.href)}"]`);
    if (!(link instanceof HTMLElement)) return;
    watcher.disconnect();
    if (document.activeElement?.matches("input, select, button, a")) return;
    link.focus({ preventScroll: true });
    scrollBy(0, link.getBoundingClientRect().top - exit.top);
  });
  watcher.observe(content, { childList: true, subtree: true });
  signal.addEventListener("abort", () => watcher.disconnect());
}
