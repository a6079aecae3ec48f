// What the address of a Rows view asks for. Its parameters are the read grammar's, plus `_search` and `_by`.

import { searchFilters } from "../core/grammar.js";
import { address, changed, parameter } from "../core/route.js";

/** @import { Parameter } from "../core/api.js" */
/** @import { Table } from "../core/schema.js" */

export const PAGE_SIZE = 50;

export class RowQuery {
  #parameters;

  /**
   * @param {Table} table
   * @param {Parameter[]} parameters
   */
  constructor(table, parameters) {
    this.#parameters = parameters;
    this.table = table;
    this.search = parameter(parameters, "_search");
    this.countedColumn = parameter(parameters, "_by");
    this.order = parameter(parameters, "order");
    this.offset = Math.max(0, Math.trunc(Number(parameter(parameters, "offset"))) || 0);
    this.filters = parameters.filter(([name]) => !["_search", "_by", "order", "offset"].includes(name));
  }

  /**
   * The parameters for all the rows that match. A filter on a relationship keeps the rows that have such a link.
   * @param {string[]} [outputs]
   * @returns {Parameter[]}
   */
  matching(outputs = ["*"]) {
    const joins = (this.table.entity?.relationships ?? [])
      .filter((relationship) => this.filters.some(([name]) => name.startsWith(`${relationship.name}.`)))
      .map(({ name }) => `${name}!inner()`);
    const select = [...outputs, ...joins].join(",");
    const filters = [...this.filters, ...searchFilters(this.table, this.search)];
    return select === "*" ? filters : [["select", select], ...filters];
  }

  /**
   * @param {string[]} [outputs]
   * @returns {Parameter[]}
   */
  sorted(outputs) {
    return [...this.matching(outputs), ...changed([], { order: this.order })];
  }

  /**
   * @param {string[]} [outputs]
   * @returns {Parameter[]}
   */
  paged(outputs) {
    return [...this.sorted(outputs), ...changed([], { limit: String(PAGE_SIZE), offset: String(this.offset || "") })];
  }

  /**
   * The address of this query with some changes, at its first page unless they name another.
   * @param {Record<string, string>} changes
   * @returns {string}
   */
  with(changes) {
    return this.#address(this.#parameters, changes);
  }

  /**
   * @param {Parameter} filter
   * @returns {string}
   */
  withFilter(filter) {
    const others = this.#parameters.filter(([name, test]) => name !== filter[0] || test !== filter[1]);
    return this.#address([...others, filter], {});
  }

  /**
   * @param {Parameter} filter
   * @returns {string}
   */
  withoutFilter(filter) {
    return this.#address(
      this.#parameters.filter((other) => other !== filter),
      {},
    );
  }

  /**
   * @param {Parameter[]} parameters
   * @param {Record<string, string>} changes
   * @returns {string}
   */
  #address(parameters, changes) {
    return address(`rows/${this.table.name}`, changed(parameters, { offset: "", ...changes }));
  }
}
