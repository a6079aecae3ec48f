// One page of rows as a table, and the links to the other pages.

import { html } from "../core/dom.js";
import { field } from "../core/grammar.js";
import { keyColumns } from "../core/schema.js";
import { figure } from "../core/wording.js";
import { PAGE_SIZE } from "./row-query.js";
import { briefValue, isNumber, keyOf, linkSelection, rowAddress, rowLink } from "./values.js";

/** @import { Row } from "../core/api.js" */
/** @import { Attribute, Relationship, Schema, Table } from "../core/schema.js" */
/** @import { RowQuery } from "./row-query.js" */

/**
 * The to-ones that are shown as the related row's label. One that is part of the key has to lead to its own row.
 * @param {Table} table
 * @returns {Relationship[]}
 */
function labelled({ entity }) {
  return entity?.relationships.filter(({ name, columns }) => columns.length > 0 && name !== entity.key[0]) ?? [];
}

/**
 * What `rowGrid` needs of each row, for `select`.
 * @param {Schema} schema
 * @param {Table} table
 * @returns {string[]}
 */
export function gridOutputs(schema, table) {
  return ["*", ...labelled(table).map((each) => `_${each.name}:${field(each.name)}(${linkSelection(schema, each)})`)];
}

/**
 * @param {Schema} schema
 * @param {RowQuery} query
 * @param {Row[]} rows
 * @param {(row: Row) => boolean} isNew Whether it has just changed.
 * @returns {HTMLElement}
 */
export function rowGrid(schema, query, rows, isNew) {
  const { table } = query;
  const entity = table.entity ?? table.historyOf;
  const key = entity ? keyColumns(schema, entity) : [];
  const rest = table.columns.filter(({ name }) => !key.some((column) => column.name === name));
  const columns = [...key, ...rest].map((column) => {
    const link = labelled(table).find((each) => each.columns[0] === column.name);
    return {
      ...column,
      link,
      isNumeric: !link && rows.some((row) => isNumber(row[column.name])) && column.type !== "json",
    };
  });
  const body = rows.map((row) => {
    const cells = columns.map(({ name, type, link, isNumeric }, index) => {
      const related = /** @type {Row | null | undefined} */ (link && row[`_${link.name}`]);
      let content = link && related ? rowLink(schema, link.to, related) : briefValue(row[name], type);
      if (entity && index === 0)
        content = html("a", { href: rowAddress(entity.name, keyOf(schema, entity, row)) }, content);
      return html("td", { class: isNumeric && "number" }, content);
    });
    return html("tr", { class: isNew(row) && "changed" }, cells);
  });
  const head = html(
    "tr",
    {},
    columns.map((column) => heading(query, column, column.isNumeric)),
  );
  const element = html("table", { "aria-label": table.name }, html("thead", {}, head), html("tbody", {}, body));
  return html("div", { class: "grid", tabindex: 0 }, element);
}

/**
 * A link that sorts up, then down, then not at all.
 * @param {RowQuery} query
 * @param {Attribute} column
 * @param {boolean} isNumeric
 * @returns {HTMLElement}
 */
function heading(query, { name, type }, isNumeric) {
  const [up, down] = [field(name), `${field(name)}.desc.nullslast`];
  const sort = query.order === up ? "ascending" : query.order === down && "descending";
  const order = sort === "ascending" ? down : sort ? "" : up;
  const link = html("a", { href: query.with({ order }), title: type ?? undefined }, name);
  return html("th", { scope: "col", class: isNumeric && "number", "aria-sort": sort }, link);
}

/**
 * @param {RowQuery} query
 * @param {number} shown
 * @param {number | undefined} total Undefined while it is being counted.
 * @returns {HTMLElement}
 */
export function pager(query, shown, total) {
  const { offset } = query;
  const hasMore = total === undefined ? shown === PAGE_SIZE : offset + shown < total;
  const step = (/** @type {string} */ name, /** @type {boolean} */ exists, /** @type {number} */ start) =>
    html("a", { class: "button small", href: exists && query.with({ offset: String(start || "") }) }, name);
  const range = `${figure(offset + 1)}–${figure(offset + shown)}${total === undefined ? "" : ` of ${figure(total)}`}`;
  return html(
    "nav",
    { class: "pager", "aria-label": "Pages" },
    html("span", { class: "aside" }, range),
    (offset > 0 || hasMore) && [
      step("First", offset > 0, 0),
      step("Previous", offset > 0, Math.max(0, offset - PAGE_SIZE)),
      step("Next", hasMore, offset + PAGE_SIZE),
      step("Last", hasMore && total !== undefined, Math.floor(((total ?? 1) - 1) / PAGE_SIZE) * PAGE_SIZE),
    ],
  );
}
