// Writes the parameters of the read grammar.

import { textOf } from "./wording.js";

/** @import { Parameter, Row } from "./api.js" */
/** @import { Table } from "./schema.js" */

const RESERVED = ["select", "order", "limit", "offset", "and", "or", "not", "count"];

/**
 * @param {string} text
 * @returns {string}
 */
function quoted(text) {
  return `"${text.replace(/["\\]/g, "\\$&")}"`;
}

/**
 * @param {string} name A column's.
 * @returns {string}
 */
export function field(name) {
  return /^[A-Za-z]\w*$/.test(name) && !RESERVED.includes(name) ? name : quoted(name);
}

/**
 * @param {string} column
 * @param {unknown} value
 * @returns {Parameter}
 */
export function equality(column, value) {
  return [field(column), value === null ? "is.null" : `eq.${textOf(value)}`];
}

/**
 * @param {{name: string}[]} key
 * @param {Row} row
 * @returns {Parameter[]}
 */
export function keyFilters(key, row) {
  return key.map(({ name }) => equality(name, row[name]));
}

/**
 * @param {string} text
 * @returns {string} The pattern for `ilike` of what contains it.
 */
export function containing(text) {
  return `*${text.replace(/[*%_\\]/g, "\\$&")}*`;
}

/**
 * The columns that a search looks in: those with a full-text index, or else all that may hold text.
 * @param {Table} table
 * @returns {string[]}
 */
export function searchedColumns(table) {
  if (table.entity?.search.length) return table.entity.search;
  return table.columns
    .filter(({ type }) => type === "text" || type === "enum" || type === null)
    .map(({ name }) => name);
}

/**
 * Each word must be in one of the searched columns, or else be the row's numeric key.
 * @param {Table} table
 * @param {string} text
 * @returns {Parameter[]}
 */
export function searchFilters(table, text) {
  const key = table.columns.filter(({ name, type }) => type === "integer" && table.entity?.key.includes(name));
  return (text.match(/\S+/g) ?? []).map((word) => {
    const tokens = table.entity?.search.length ? word.match(/[\p{L}\p{N}\p{M}]+/gu) : null;
    const test = tokens ? `fts.${quoted(`${tokens.join("<->")}:*`)}` : `ilike.${quoted(containing(word))}`;
    const tests = searchedColumns(table).map((name) => `${field(name)}.${test}`);
    if (/^\d{1,18}$/.test(word)) tests.push(...key.map(({ name }) => `${field(name)}.eq.${word}`));
    return ["or", `(${tests.join(",")})`];
  });
}
