// The links to the views and to each entity's rows, which every view has beside it.

import { countRows } from "../core/api.js";
import { html, update } from "../core/dom.js";
import { address, currentRoute } from "../core/route.js";

/** @import { Child } from "../core/dom.js" */
/** @import { Schema } from "../core/schema.js" */
/** @import { Status } from "../views/feeds.js" */

const compact = new Intl.NumberFormat("en", { notation: "compact" });

export class Navigation {
  /** @type {Map<string, number>} */
  #counts = new Map();
  #countedVersion = "";
  #failing = 0;
  #element;

  /** @param {HTMLElement} element */
  constructor(element) {
    this.#element = element;
  }

  /**
   * @param {Schema} schema
   * @returns {void}
   */
  draw(schema) {
    const route = currentRoute();
    const link = (/** @type {string} */ path, /** @type {string} */ name, /** @type {Child} */ note) => {
      const isCurrent = path === route.view || path === `rows/${route.name}`;
      const attributes = { href: address(path), "aria-current": isCurrent && "page" };
      return html("li", {}, html("a", attributes, html("span", {}, name), note));
    };
    const tables = (/** @type {string} */ heading, /** @type {{name: string}[]} */ list) =>
      list.length > 0 && [
        html("h2", {}, heading),
        html(
          "ul",
          {},
          list.map(({ name }) => link(`rows/${name}`, name, this.#count(name))),
        ),
      ];
    const alarm = this.#failing > 0 && html("span", { class: "pill bad" }, `${this.#failing} failing`);
    update(
      this.#element,
      html(
        "ul",
        { class: "main" },
        link("feeds", "Feeds", alarm),
        link("model", "Model", null),
        link("sql", "SQL", null),
      ),
      html("div", { class: "tables" }, tables("Entities", schema.entities), tables("Views", schema.views ?? [])),
    );
  }

  /**
   * Counts one entity at a time, and only after a change, so that it does not hold up the view.
   * @param {Schema} schema
   * @param {Status} status
   * @param {AbortSignal} signal
   * @returns {Promise<void>}
   */
  async catchUp(schema, status, signal) {
    this.#failing = status.feeds.filter(({ state }) => state === "failing").length;
    this.draw(schema);
    if (!status.version || status.version === this.#countedVersion) return;
    for (const { name } of schema.entities) this.#counts.set(name, await countRows(name, [], signal));
    this.#countedVersion = status.version;
    this.draw(schema);
  }

  /**
   * @param {string} name
   * @returns {Child}
   */
  #count(name) {
    const count = this.#counts.get(name);
    return count !== undefined && html("span", { class: "aside", "aria-hidden": "true" }, compact.format(count));
  }
}
