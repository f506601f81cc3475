// Calls to the node that served the page.

import { t } from "./i18n.js";
import { adminKey, operator, signOut } from "./session.js";

/** A node answers within 5 s even when its database is down. */
const TIMEOUT_MS = 10_000;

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
 * @returns {Promise<any>}
 */
export async function send(method, route, body, key = adminKey()) {
  // A header holds bytes, and the node reads them as UTF-8.
  const bytes = String.fromCharCode(...new TextEncoder().encode(key ?? ""));
  const headers = new Headers({ Authorization: `Bearer ${bytes}` });
  if (operator()) headers.set("X-Seatwatch-Actor", encodeURIComponent(operator()));
  if (body) headers.set("Content-Type", "application/json");
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  let response, text;
  try {
    response = await fetch(`v1/${route}`, { method, headers, signal, body: JSON.stringify(body) });
    text = await response.text();
  } catch {
    throw new Problem(0, t(method === "GET" ? "app.unreachable" : "app.unanswered"));
  }
  if (response.ok) return text ? JSON.parse(text) : null;
  if (response.status === 401 && key === adminKey()) signOut();
  const explained = response.headers.get("Content-Type")?.includes("problem+json");
  const detail = explained ? JSON.parse(text).detail : `HTTP ${response.status}`;
  throw new Problem(response.status, detail);
}
