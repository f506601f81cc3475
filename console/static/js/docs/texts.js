// This page's own texts, in the chosen language.

import { languageTag } from "../i18n.js";
import { en } from "./en.js";
import { zh } from "./zh.js";

export const isChinese = () => languageTag().startsWith("zh");

export const texts = () => (isChinese() ? zh : en);
