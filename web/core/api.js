// Requests to syncd's routes.

import { authorization } from "./token.js";

/** @typedef {[name: string, value: string]} Parameter */
/** @typedef {Record<string, unknown>} Row */
/** @typedef {{signal: AbortSignal, method?: string, headers?: Record<string, string>}} Options */

/** An answer that is no success, or no answer at all, which has the status 0. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {{message?: string, hint?: string | null, code?: string}} body
   */
  constructor(status, body) {
    super(body.message ?? `the answer has status ${status}`);
    this.status = status;
    this.hint = body.hint ?? "";
    this.code = body.code ?? "";
  }
}

/**
 * Leaves the marks of the read grammar as they are, so that a URL stays readable.
 * @param {Parameter[]} parameters
 * @returns {string} With its `?`, or empty.
 */
export function queryString(parameters) {
  const escaped = (/** @type {string} */ text) =>
    encodeURIComponent(text.toWellFormed()).replace(/%2C|%3A/g, decodeURIComponent);
  return parameters.map(([name, value], index) => `${index ? "&" : "?"}${escaped(name)}=${escaped(value)}`).join("");
}

/**
 * It is relative to the page, so that a proxy may serve syncd under any prefix.
 * @param {string} route
 * @param {Parameter[]} parameters
 * @returns {string}
 */
export function urlOf(route, parameters) {
  return new URL(`../${encodeURIComponent(route)}${queryString(parameters)}`, location.href).href;
}

/**
 * @param {string} route
 * @param {Parameter[]} parameters
 * @param {Options} options
 * @returns {Promise<Response>}
 */
export async function request(route, parameters, options) {
  const headers = { ...authorization(), ...options.headers };
  const response = await fetch(urlOf(route, parameters), { ...options, headers, cache: "no-store" }).catch(() => {
    options.signal.throwIfAborted();
    throw new Refusal(0, { message: "syncd does not answer", hint: "Check that it is still running." });
  });
  if (response.ok) return response;
  throw new Refusal(response.status, await response.json().catch(() => ({})));
}

/**
 * @template Body
 * @param {string} route
 * @param {Parameter[]} parameters
 * @param {AbortSignal} signal
 * @returns {Promise<{body: Body, version: string}>}
 */
export async function read(route, parameters, signal) {
  const response = await request(route, parameters, { signal });
  const body = /** @type {Body} */ (parseExactly(await response.text()));
  return { body, version: response.headers.get("Syncd-Version") ?? "" };
}

/**
 * @param {string} table
 * @param {Parameter[]} parameters
 * @param {AbortSignal} signal
 * @returns {Promise<number>}
 */
export async function countRows(table, parameters, signal) {
  const response = await request(table, parameters, { signal, method: "HEAD", headers: { Prefer: "count=exact" } });
  return Number(response.headers.get("Content-Range")?.split("/")[1]);
}

/**
 * A plain link could not carry the token.
 * @param {string} route
 * @param {Parameter[]} parameters
 * @param {string} fileName
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
export async function downloadCSV(route, parameters, fileName, signal) {
  const response = await request(route, parameters, { signal, headers: { Accept: "text/csv" } });
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  URL.revokeObjectURL(href);
}

/**
 * An integer that a double cannot hold, such as a 64-bit key, keeps its digits as raw JSON.
 * @param {string} text
 * @returns {unknown}
 */
export function parseExactly(text) {
  return JSON.parse(text, (_name, value, context) =>
    typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER && context
      ? JSON.rawJSON(context.source)
      : value,
  );
}
