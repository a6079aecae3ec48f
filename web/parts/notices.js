// What stands in for data that is loading, absent or refused.

import { Refusal } from "../core/api.js";
import { html, update } from "../core/dom.js";
import { visible } from "../core/wording.js";

/** @import { Content } from "../core/dom.js" */

/** @returns {HTMLElement} */
export function loading() {
  return html("p", { class: "empty loading" }, "Loading…");
}

/**
 * @param {string} heading
 * @param {...Content} advice
 * @returns {HTMLElement}
 */
export function emptiness(heading, ...advice) {
  return html("div", { class: "empty" }, html("strong", {}, heading), html("p", {}, ...advice));
}

/**
 * @param {"bad" | "warning"} tone
 * @param {string} heading
 * @param {...Content} details
 * @returns {HTMLElement}
 */
export function notice(tone, heading, ...details) {
  return html("div", { class: `notice ${tone}` }, html("strong", {}, heading), " ", ...details);
}

/**
 * @param {unknown} error
 * @returns {HTMLElement}
 */
export function failure(error) {
  const message = visible(error instanceof Error ? error.message : String(error));
  const element = notice("bad", message, error instanceof Refusal && html("p", {}, visible(error.hint)));
  element.setAttribute("role", "alert");
  return element;
}

/** A part of a view that is filled from a request. */
export class Region {
  element = html("div", { class: "region" }, loading());
  #isCurrent = false;

  /**
   * Dims what it shows, which answers an earlier question.
   * @returns {void}
   */
  expect() {
    this.#isCurrent = false;
    this.element.setAttribute("aria-busy", "true");
  }

  /**
   * @param {...Content} content
   * @returns {void}
   */
  show(...content) {
    this.#isCurrent = true;
    this.element.removeAttribute("aria-busy");
    update(this.element, ...content);
  }

  /**
   * While syncd is away, the last answer stays, under the page's own notice of that.
   * @param {unknown} error
   * @returns {void}
   */
  fail(error) {
    if (!(this.#isCurrent && error instanceof Refusal && error.status === 0)) this.show(failure(error));
  }
}
