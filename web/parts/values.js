// One value of a row, and links to rows.

import { html } from "../core/dom.js";
import { field } from "../core/grammar.js";
import { address } from "../core/route.js";
import { entityNamed, keyColumns, labelOf } from "../core/schema.js";
import { counted, moment, textOf, visible } from "../core/wording.js";

/** @import { Row } from "../core/api.js" */
/** @import { Entity, Relationship, Schema } from "../core/schema.js" */

const BRIEF_LENGTH = 200;
const WHOLE_LENGTH = 100_000;

/**
 * @param {unknown} value
 * @returns {boolean}
 */
export function isNumber(value) {
  return typeof value === "number" || JSON.isRawJSON?.(value) === true;
}

/**
 * On one line, for a table.
 * @param {unknown} value
 * @param {string | null} [type]
 * @returns {HTMLElement}
 */
export function briefValue(value, type) {
  if (value === null || value === "") return html("span", { class: "absent" }, value === null ? "null" : "empty");
  const whole = type === "json" ? JSON.stringify(value) : textOf(value);
  const text = visible(whole.length > BRIEF_LENGTH ? `${whole.slice(0, BRIEF_LENGTH)}…` : whole);
  const title = text.length > 40 || type === "timestamp" ? text : undefined;
  return html("bdi", { class: `value ${type ?? ""}`, title }, type === "timestamp" ? moment(text) : text);
}

/**
 * @param {unknown} value
 * @param {string | null} [type]
 * @returns {HTMLElement}
 */
export function wholeValue(value, type) {
  if (value === null || value === "") return briefValue(value);
  const text = type === "json" ? JSON.stringify(value, null, 2) : textOf(value);
  if (type === "timestamp" && text.endsWith(".000000Z")) return briefValue(value, type);
  const rest = text.length - WHOLE_LENGTH;
  return html(
    "bdi",
    { class: `whole ${type ?? ""}` },
    visible(text.slice(0, WHOLE_LENGTH)),
    rest > 0 && html("span", { class: "absent" }, ` and ${counted(rest, "more character")}`),
  );
}

/**
 * @param {string} entity
 * @param {Row} key
 * @returns {string}
 */
export function rowAddress(entity, key) {
  return address(
    `row/${entity}`,
    Object.entries(key).map(([name, value]) => [name, textOf(value)]),
  );
}

/**
 * @param {Schema} schema
 * @param {Entity} entity
 * @param {Row} row
 * @returns {Row}
 */
export function keyOf(schema, entity, row) {
  return Object.fromEntries(keyColumns(schema, entity).map(({ name }) => [name, row[name]]));
}

/**
 * The columns that `rowLink` needs of a related row, for `select`.
 * @param {Schema} schema
 * @param {Relationship} relationship
 * @returns {string}
 */
export function linkSelection(schema, relationship) {
  const target = entityNamed(schema, relationship.to);
  const names = new Set([...keyColumns(schema, target).map(({ name }) => name), labelOf(target)]);
  return [...names].flatMap((name) => (name ? field(name) : [])).join(",");
}

/**
 * A link that shows the row's label, if it has one, and its key.
 * @param {Schema} schema
 * @param {string} entityName
 * @param {Row} row
 * @returns {HTMLElement}
 */
export function rowLink(schema, entityName, row) {
  const entity = entityNamed(schema, entityName);
  const key = keyOf(schema, entity, row);
  const keyText = Object.values(key).map(textOf).join(", ");
  const label = row[labelOf(entity) ?? ""] || keyText;
  return html(
    "span",
    {},
    html("a", { href: rowAddress(entityName, key) }, briefValue(label)),
    label !== keyText && [" ", html("span", { class: "aside" }, "#", briefValue(keyText))],
  );
}
