// The chosen language, and its texts.

import { pages as enPages } from "./locales/en/pages.js";
import { words as enWords } from "./locales/en/words.js";
import { pages as zhPages } from "./locales/zh/pages.js";
import { words as zhWords } from "./locales/zh/words.js";

/** @typedef {keyof typeof enPages} Key */
/** @typedef {keyof typeof enWords} Kind */

const STORED = "seatwatch.language";
const LOCALES = {
  en: { tag: "en-GB", pages: enPages, words: enWords },
  zh: { tag: "zh-CN", pages: zhPages, words: zhWords },
};

let locale = (localStorage.getItem(STORED) ?? navigator.language).startsWith("zh")
  ? LOCALES.zh
  : LOCALES.en;
document.documentElement.lang = locale.tag;

export const language = () => (locale === LOCALES.zh ? "zh" : "en");
export const languageTag = () => locale.tag;

export function switchLanguage() {
  locale = locale === LOCALES.en ? LOCALES.zh : LOCALES.en;
  localStorage.setItem(STORED, locale.tag);
  document.documentElement.lang = locale.tag;
}

/** @param {Key} key @param {Record<string, string | number>} [values] For each `{name}`. */
export function t(key, values = {}) {
  return locale.pages[key].replace(/\{(\w+)\}/g, (_, name) => String(values[name]));
}

/**
 * The name of one of the API's values. One from a newer node is shown as it came.
 * @param {Kind} kind @param {string} value
 */
export function word(kind, value) {
  return choices(kind).find(([known]) => known === value)?.[1] ?? value;
}

/** @param {Kind} kind @returns {[value: string, label: string][]} */
export function choices(kind) {
  return Object.entries(locale.words[kind]);
}
