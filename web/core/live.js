// Keeps what is on the screen current. A hidden tab asks for nothing, since a browser has few connections to a host.

import { Refusal, request } from "./api.js";

/** @import { Parameter } from "./api.js" */

const RETRY_MILLISECONDS = 2000;
const LEAST_REST_MILLISECONDS = 300;
/** However often the data changes, a page spends at most a fifth of its time on reading it. */
const REST_FACTOR = 4;

/**
 * @param {number} milliseconds
 * @returns {Promise<void>}
 */
export function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/**
 * Runs `step` again and again until the signal ends it, or until it fails in a way that will not pass.
 * @param {AbortSignal} signal
 * @param {() => Promise<unknown>} step
 * @param {(error: unknown) => void} fail
 * @returns {Promise<void>}
 */
export async function repeat(signal, step, fail) {
  while (!signal.aborted) {
    try {
      await step();
    } catch (error) {
      if (signal.aborted) return;
      fail(error);
      if (error instanceof Refusal && error.status >= 400 && error.status < 500) return;
      await pause(RETRY_MILLISECONDS);
    }
    while (document.hidden) {
      await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
    }
  }
}

/**
 * Runs `load` now, and after each change.
 * @param {string[]} entities Whose changes matter. None stands for all.
 * @param {AbortSignal} signal
 * @param {() => Promise<string>} load Gives the version that it read.
 * @param {(error: unknown) => void} fail
 * @returns {Promise<void>}
 */
export function follow(entities, signal, load, fail) {
  const step = async () => {
    const start = performance.now();
    const version = await load();
    await pause(Math.max(LEAST_REST_MILLISECONDS, REST_FACTOR * (performance.now() - start)));
    await nextChange(entities, version, signal);
  };
  return repeat(signal, step, fail);
}

/**
 * Also returns when the tab is hidden, or when the version can no longer be followed.
 * @param {string[]} entities
 * @param {string} version
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
async function nextChange(entities, version, signal) {
  const visible = new AbortController();
  document.addEventListener("visibilitychange", () => visible.abort(), { signal: visible.signal });
  const options = { signal: AbortSignal.any([signal, visible.signal]) };
  /** @type {Parameter[]} */
  const scope = entities.length ? [["entity", entities.join(",")]] : [];
  try {
    let page = { version, changes: [] };
    while (!page.changes.length && !document.hidden) {
      const response = await request(
        "_changes",
        [["since", page.version], ["limit", "1"], ["wait", "25"], ...scope],
        options,
      );
      page = await response.json();
    }
  } catch (error) {
    if (!visible.signal.aborted && !(error instanceof Refusal && error.status === 410)) throw error;
  } finally {
    visible.abort();
  }
}
