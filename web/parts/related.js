// The rows that one row's relationships lead to.

import { read } from "../core/api.js";
import { html } from "../core/dom.js";
import { field, keyFilters } from "../core/grammar.js";
import { address } from "../core/route.js";
import { entityNamed, keyColumns } from "../core/schema.js";
import { figure } from "../core/wording.js";
import { linkSelection, rowLink } from "./values.js";

/** @import { Parameter, Row } from "../core/api.js" */
/** @import { Entity, Relationship, Schema } from "../core/schema.js" */

const [FIRST_LINKS, MORE_LINKS] = [10, 100];

export class RelatedRows {
  #schema;
  #entity;
  #key;
  /** @type {Map<string, number>} */
  #limits = new Map();

  /**
   * @param {Schema} schema
   * @param {Entity} entity
   * @param {Row} key
   */
  constructor(schema, entity, key) {
    this.#schema = schema;
    this.#entity = entity;
    this.#key = key;
  }

  /**
   * @param {() => void} reload Is called when the user wants more links.
   * @param {AbortSignal} signal
   * @returns {Promise<HTMLElement[]>} The terms and descriptions of a `dl`.
   */
  async load(reload, signal) {
    const { name, relationships } = this.#entity;
    if (!relationships.length) return [];
    const outputs = relationships.flatMap((each) => [
      `_rows_${each.name}:${field(each.name)}(${linkSelection(this.#schema, each)})`,
      ...(each.many ? [`_count_${each.name}:${field(each.name)}(count())`] : []),
    ]);
    /** @type {Parameter[]} */
    const limits = relationships.map((each) => [`_rows_${each.name}.limit`, String(this.#limit(each))]);
    const { body } = await read(name, [["select", outputs.join(",")], ...this.#filters(), ...limits], signal);
    const [row = {}] = /** @type {Row[]} */ (body);
    return relationships.flatMap((each) => this.#entry(each, row, reload));
  }

  /**
   * @param {Relationship} relationship
   * @param {Row} row
   * @param {() => void} reload
   * @returns {HTMLElement[]}
   */
  #entry(relationship, row, reload) {
    const { name, to, many } = relationship;
    const rows = /** @type {Row[]} */ ([row[`_rows_${name}`] ?? []].flat());
    const total = /** @type {{count: number}[] | undefined} */ (row[`_count_${name}`])?.[0]?.count ?? rows.length;
    const onclick = () => {
      this.#limits.set(name, this.#limit(relationship) + MORE_LINKS);
      reload();
    };
    const table = many && total > 1 && this.#tableAddress(relationship);
    const actions = [
      total > rows.length && html("button", { type: "button", class: "small", onclick }, "Show more"),
      table && html("a", { class: "button small", href: table }, "Open as a table"),
    ];
    const links = html(
      "ul",
      {},
      rows.map((each) => html("li", {}, rowLink(this.#schema, to, each))),
    );
    return [
      html("dt", {}, name, " ", html("span", { class: "aside" }, many ? figure(total) : to)),
      html(
        "dd",
        {},
        rows.length ? links : html("span", { class: "absent" }, "none"),
        html("div", { class: "toolbar" }, actions),
      ),
    ];
  }

  /**
   * Only an inverse can pick those rows out of their entity.
   * @param {Relationship} relationship
   * @returns {string | undefined}
   */
  #tableAddress({ to, inverse: inverseName }) {
    const inverse = entityNamed(this.#schema, to).relationships.find(({ name }) => name === inverseName);
    if (!inverse) return undefined;
    const filters = this.#filters();
    return address(
      `rows/${to}`,
      filters.map(([name, test], index) => [inverse.columns[index] ?? `${inverse.name}.${name}`, test]),
    );
  }

  /** @returns {Parameter[]} */
  #filters() {
    return keyFilters(keyColumns(this.#schema, this.#entity), this.#key);
  }

  /**
   * @param {Relationship} relationship
   * @returns {number}
   */
  #limit({ name }) {
    return this.#limits.get(name) ?? FIRST_LINKS;
  }
}
