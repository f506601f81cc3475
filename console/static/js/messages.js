// The server's messages, put into the chosen language from their codes and arguments.

import { list, moment, money } from "./format.js";
import { choices, language, t } from "./i18n.js";
import { rewordings } from "./locales/en/rewordings.js";
import { stationName } from "./stations.js";

const TIMEOUT_MS = 5000;

/** @type {Api.Catalogue | undefined} */
let catalogue;

/** Never fails, and tries again each time until it has them. Till then, English is shown. */
export async function loadMessages() {
  if (catalogue) return;
  try {
    const response = await fetch("messages.json", { signal: AbortSignal.timeout(TIMEOUT_MS) });
    if (response.ok) catalogue = await response.json();
  } catch (error) {
    console.warn("the server's messages are not loaded yet", error);
  }
}

/**
 * @param {Api.Message | null | undefined} message A node of an older release gives none.
 * @param {string} [english] What stands beside it, which is shown if the code is not known.
 * @returns {string}
 */
export function say(message, english) {
  if (!message) return english ?? "";
  const { code, args = {} } = message;
  const reworded = language() === "en" ? rewordings[code] : undefined;
  const text = reworded ?? catalogue?.messages[code]?.[language()];
  if (text === undefined) return english ?? code;
  return text.replace(/\{(\w+)\}/g, (whole, name) =>
    Object.hasOwn(args, name) ? show(args[name]) : whole,
  );
}

/** `passengers[1].id_number` reads "Passenger 2 · Document number". @param {string} path */
export function fieldName(path) {
  const steps = path.split(".").map((step) => step.replace(/\]$/, "").split("["));
  const named = steps.map(([name, index], depth) => {
    const within = depth > 0 ? [`${steps[depth - 1][0]}.${name}`] : [];
    if (!index) return label(name, ...within);
    return `${label(name, `${name}[]`)} ${Number(index) + 1}`;
  });
  return named.join(" · ");
}

/** @param {string} name @param {...string} closer Keys that say more about it, if they exist. */
function label(name, ...closer) {
  const labels = new Map(choices("field"));
  const own = [...closer, name].map((key) => labels.get(key)).find(Boolean);
  return own ?? capitalised(value(name));
}

/** One of the API's values or names. @param {string} name */
function value(name) {
  if (language() === "en") return name.replaceAll("_", " ");
  return catalogue && Object.hasOwn(catalogue.words, name) ? catalogue.words[name] : name;
}

/** For a message that stands alone. @param {string} text */
export const capitalised = (text) => text.replace(/^[a-z]/, (first) => first.toUpperCase());

/** @param {Api.Argument} argument @returns {string} */
function show(argument) {
  if (typeof argument !== "object") return String(argument);
  if (Array.isArray(argument)) return list(argument.map(show));
  if ("code" in argument) return say(argument);
  if ("typed" in argument) return t("app.quoted", { text: argument.typed });
  if ("word" in argument) return value(argument.word);
  if ("field" in argument) return fieldName(argument.field);
  if ("station" in argument) return stationName(argument.station);
  if ("time" in argument) return moment(argument.time);
  if ("fen" in argument) return money(argument.fen);
  // A kind that a newer release has added.
  return list(Object.values(argument).map(String));
}
