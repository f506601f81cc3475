// Calls to the node that served the page.

import { t } from "./i18n.js";
import { adminKey, operator, signOut } from "./session.js";

/** A node answers within 5 s even when its database is down. */
const TIMEOUT_MS = 10_000;
const SLOW_TIMEOUT_MS = 600_000;

/** A refusal with the node's own explanation, or no answer at all, which has status 0. */
export class Problem extends Error {
  /** @param {number} status @param {string} detail */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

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
 * @param {string | null} [key] To try a key before signing in with it.
 */
export async function send(method, route, body, key = adminKey()) {
  return json(await call(method, route, { body, key, timeoutMs: TIMEOUT_MS }));
}

/**
 * For a call that reads every sale of some days, or every supplier's listing.
 * @param {string} method @param {string} route @param {object} [body]
 */
export async function sendSlow(method, route, body) {
  return json(await call(method, route, { body, key: adminKey(), timeoutMs: SLOW_TIMEOUT_MS }));
}

/** The whole answer, byte for byte. One that is cut off fails. @param {string} route */
export const getFile = (route) =>
  call("GET", route, { key: adminKey(), timeoutMs: SLOW_TIMEOUT_MS });

/**
 * @param {string} method @param {string} route
 * @param {{ body?: object, key: string | null, timeoutMs: number }} request
 */
async function call(method, route, { body, key, timeoutMs }) {
  // A header holds bytes, and the node reads them as UTF-8.
  const bytes = String.fromCharCode(...new TextEncoder().encode(key ?? ""));
  const headers = new Headers({ Authorization: `Bearer ${bytes}` });
  if (operator()) headers.set("X-Seatwatch-Actor", encodeURIComponent(operator()));
  if (body) headers.set("Content-Type", "application/json");
  const signal = AbortSignal.timeout(timeoutMs);
  let response, answer;
  try {
    response = await fetch(`v1/${route}`, { method, headers, signal, body: JSON.stringify(body) });
    answer = await response.arrayBuffer();
  } catch {
    throw new Problem(0, t(method === "GET" ? "app.unreachable" : "app.unanswered"));
  }
  if (response.ok) return answer;
  if (response.status === 401 && key === adminKey()) signOut();
  const explained = response.headers.get("Content-Type")?.includes("problem+json");
  const detail = explained ? json(answer).detail : `HTTP ${response.status}`;
  throw new Problem(response.status, detail);
}

/** @param {ArrayBuffer} answer @returns {any} */
const json = (answer) => (answer.byteLength ? JSON.parse(new TextDecoder().decode(answer)) : null);
