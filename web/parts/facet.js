// The most common values of a column among the rows that match, each as a link that filters by it.

import { read } from "../core/api.js";
import { html } from "../core/dom.js";
import { equality, field } from "../core/grammar.js";
import { figure } from "../core/wording.js";
import { briefValue } from "./values.js";

/** @import { Parameter } from "../core/api.js" */
/** @import { Content } from "../core/dom.js" */
/** @import { RowQuery } from "./row-query.js" */

const VALUES_SHOWN = 15;

/**
 * @param {RowQuery} query
 * @param {AbortSignal} signal
 * @returns {Promise<Content>}
 */
export async function facet(query, signal) {
  const column = query.table.columns.find(({ name }) => name === query.countedColumn);
  if (!column) return null;
  /** @type {Parameter[]} */
  const page = [
    ["order", "_rows.desc"],
    ["limit", String(VALUES_SHOWN + 1)],
  ];
  const parameters = [...query.matching([`_value:${field(column.name)}`, "_rows:count()"]), ...page];
  const groups = /** @type {{_value: unknown, _rows: number}[]} */ (
    (await read(query.table.name, parameters, signal)).body
  );
  const links = groups
    .slice(0, VALUES_SHOWN)
    .map(({ _value: value, _rows: rows }) =>
      html(
        "a",
        { class: "chip", href: query.withFilter(equality(column.name, value)) },
        briefValue(value, column.type),
        html("span", { class: "aside" }, figure(rows)),
      ),
    );
  const more = groups.length > VALUES_SHOWN && html("span", { class: "aside" }, "and rarer values");
  return html("div", { class: "chips", role: "group", "aria-label": `Rows by ${column.name}` }, links, more);
}
