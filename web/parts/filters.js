// The filters of the Rows view: the form that adds one, and the list of those that apply.

import { html, update } from "../core/dom.js";
import { containing, field } from "../core/grammar.js";
import { visible } from "../core/wording.js";

/** @import { Parameter } from "../core/api.js" */
/** @import { Attribute } from "../core/schema.js" */

/** Each operator of the read grammar that the form offers, in words. */
const OPERATORS = new Map([
  ["ilike", "contains"],
  ["eq", "is"],
  ["neq", "is not"],
  ["gt", ">"],
  ["gte", "≥"],
  ["lt", "<"],
  ["lte", "≤"],
  ["imatch", "matches the regex"],
  ["cs", "contains the JSON"],
  ["is.null", "is null"],
  ["not.is.null", "is not null"],
]);
/** @type {Record<string, string>} */
const EXAMPLES = { timestamp: "2025-01-31T12:00Z", date: "2025-01-31", json: '{"key": "value"}' };

/**
 * @param {Attribute} column
 * @returns {string[]}
 */
function operatorsFor({ type }) {
  const nulls = ["is.null", "not.is.null"];
  if (type === "json") return ["cs", ...nulls];
  if (type === "boolean" || type === "enum") return ["eq", "neq", ...nulls];
  const comparisons = ["eq", "neq", "gt", "gte", "lt", "lte"];
  if (type === null) return [...comparisons, "ilike", ...nulls];
  return type === "text" ? ["ilike", ...comparisons, "imatch", ...nulls] : [...comparisons, ...nulls];
}

/**
 * @param {Attribute[]} columns
 * @param {(filter: Parameter) => void} add
 * @returns {HTMLFormElement}
 */
export function filterForm(columns, add) {
  const option = (/** @type {string} */ value, text = value) => html("option", { value }, text);
  const column = html(
    "select",
    { "aria-label": "Column" },
    columns.map(({ name }) => option(name)),
  );
  const operator = html("select", { "aria-label": "Operator" });
  const value = html("input", { "aria-label": "Value", list: "choices", autocomplete: "off" });
  const choices = html("datalist", { id: "choices" });
  operator.onchange = () => {
    value.hidden = operator.value.endsWith("null");
  };
  const adapt = () => {
    const chosen = columns[column.selectedIndex];
    if (!chosen) return;
    operator.replaceChildren(...operatorsFor(chosen).map((name) => option(name, OPERATORS.get(name))));
    update(
      choices,
      (chosen.type === "boolean" ? ["true", "false"] : (chosen.values ?? [])).map((name) => option(name)),
    );
    value.placeholder = EXAMPLES[chosen.type ?? ""] ?? "value";
    value.required = chosen.type !== "text";
    value.hidden = false;
  };
  column.onchange = adapt;
  adapt();
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    if (!value.hidden && !value.reportValidity()) return;
    const operand = operator.value === "ilike" ? containing(value.value) : value.value;
    add([field(column.value), value.hidden ? operator.value : `${operator.value}.${operand}`]);
    value.value = "";
  };
  const button = html("button", {}, "Add filter");
  return html("form", { class: "filter", novalidate: true, onsubmit }, column, operator, value, choices, button);
}

/**
 * A filter that the form did not make is shown as it is written.
 * @param {Parameter} filter
 * @returns {string}
 */
function inWords([name, test]) {
  const subject = name.replace(/^"(.*)"$/, "$1");
  const contained = /^ilike\.\*((?:[^*%_\\]|\\.)*)\*$/s.exec(test)?.[1];
  if (contained !== undefined) return `${subject} contains ${contained.replace(/\\(.)/gs, "$1")}`;
  const [, operator = test, operand = ""] = OPERATORS.has(test) ? [] : (/^(\w+)\.(.*)$/s.exec(test) ?? []);
  const words = operator !== "ilike" && OPERATORS.get(operator);
  return words ? `${subject} ${words} ${operand}`.trim() : `${name}=${test}`;
}

/**
 * @param {Parameter} filter
 * @param {string} href The address without it.
 * @returns {HTMLElement}
 */
export function filterChip(filter, href) {
  const words = visible(inWords(filter));
  const attributes = { class: "chip applied", href, "aria-label": `Remove the filter ${words}` };
  return html("a", attributes, html("bdi", {}, words), html("span", { class: "aside" }, "×"));
}
