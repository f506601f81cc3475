// Calls to the node that served the page.

import { t } from "./i18n.js";
import { capitalised, fieldName, loadMessages, say } from "./messages.js";
import { keyRefused, sessionKey } from "./session.js";

/** A node answers within 5 s even when its database is down. */
const TIMEOUT_MS = 10_000;
const SLOW_TIMEOUT_MS = 600_000;
/** Parts of a request that mean nothing to someone who has filled in a form. */
const UNNAMED_FIELDS = ["Authorization", "body", "id", "method", "path", "query"];

/** A refusal, or no answer at all, which has status 0. Its message is in the chosen language. */
export class Problem extends Error {
  /** @param {number} status @param {string} message @param {Partial<Api.Problem>} [cause] */
  constructor(status, message, { code, field, args, detail } = {}) {
    super(message);
    this.status = status;
    this.code = code;
    /** A path such as `passengers[1].name`. A form marks the control of that name. */
    this.field = field;
    this.args = args ?? {};
    /** The node's English, which is all that an older release gives. */
    this.detail = detail ?? message;
  }
}

/** For an answer, or for one result of a batch. @param {Api.Problem} problem */
export function problemOf(problem) {
  const { status, code, field, args, detail } = problem;
  const cause = code ? say({ code, args }, "") : "";
  if (!cause) return new Problem(status, detail, problem);
  const isNamed = field && !UNNAMED_FIELDS.includes(field);
  const text = isNamed ? t("app.inField", { field: fieldName(field), cause }) : capitalised(cause);
  return new Problem(status, text, problem);
}

/** A fault that the console finds by itself. @param {string} field @param {string} text */
export const faultIn = (field, text) => new Problem(422, text, { field });

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * A template tag that escapes each value as one path segment.
 * @param {TemplateStringsArray} parts @param {...string} values
 */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/** @param {string} route Below `/v1/`. @param {Record<string, string>} [query] */
export function get(route, query) {
  return send("GET", query ? `${route}?${new URLSearchParams(query)}` : route);
}

/**
 * @param {string} method @param {string} route @param {object} [body]
 * @param {string} [key] To try a key before signing in with it.
 */
export async function send(method, route, body, key) {
  return json(await call(method, route, { body, key, timeoutMs: TIMEOUT_MS }));
}

/**
 * For a call that reads every sale of some days, or every supplier's listing.
 * @param {string} method @param {string} route @param {object} [body]
 */
export async function sendSlow(method, route, body) {
  return json(await call(method, route, { body }));
}

/** Posts a file's own bytes. @param {string} route @param {Blob} file */
export const sendFile = (route, file) => sendSlow("POST", route, file);

/** The whole answer, byte for byte. One that is cut off fails. @param {string} route */
export const getFile = (route) => call("GET", route, {});

/** @param {string} route @param {object} body */
export const postForFile = (route, body) => call("POST", route, { body });

/**
 * @param {string} method @param {string} route
 * @param {{ body?: object, key?: string | null, timeoutMs?: number }} request
 */
async function call(method, route, { body, key = sessionKey(), timeoutMs = SLOW_TIMEOUT_MS }) {
  // A header holds bytes, and the node reads them as UTF-8.
  const bytes = String.fromCharCode(...new TextEncoder().encode(key ?? ""));
  const headers = new Headers({ Authorization: `Bearer ${bytes}` });
  const isFile = body instanceof Blob;
  if (body) headers.set("Content-Type", isFile ? "application/octet-stream" : "application/json");
  const content = isFile ? body : JSON.stringify(body);
  const signal = AbortSignal.timeout(timeoutMs);
  let response, answer;
  try {
    response = await fetch(`v1/${route}`, { method, headers, signal, body: content });
    answer = await response.arrayBuffer();
  } catch {
    throw new Problem(0, t(onlyReads(method, route) ? "app.unreachable" : "app.unanswered"));
  }
  if (response.ok) return answer;
  const problem = await refusal(response, answer);
  if (response.status === 401) keyRefused(key, problem.message);
  throw problem;
}

/** @param {string} method @param {string} route */
function onlyReads(method, route) {
  return method === "GET" || /^orders\/(search|export|read-file)\b/.test(route);
}

/** @param {Response} response @param {ArrayBuffer} answer */
async function refusal({ status, headers }, answer) {
  const isExplained = headers.get("Content-Type")?.includes("problem+json");
  if (!isExplained) return new Problem(status, t("app.unexplained", { status }));
  await loadMessages();
  return problemOf({ ...json(answer), status });
}

/** @param {ArrayBuffer} answer @returns {any} */
const json = (answer) => (answer.byteLength ? JSON.parse(new TextDecoder().decode(answer)) : null);
