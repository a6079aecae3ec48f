// A row's history, as the differences between its versions.

import { read } from "../core/api.js";
import { html } from "../core/dom.js";
import { keyFilters } from "../core/grammar.js";
import { address } from "../core/route.js";
import { columnsOf, keyColumns } from "../core/schema.js";
import { ago, moment, textOf } from "../core/wording.js";
import { briefValue } from "./values.js";

/** @import { Parameter, Row } from "../core/api.js" */
/** @import { Content } from "../core/dom.js" */
/** @import { Attribute, Entity, Schema } from "../core/schema.js" */
/** @typedef {Row & {valid_from: string, valid_to: string | null}} Version */

const VERSIONS_SHOWN = 50;

/**
 * @param {Schema} schema
 * @param {Entity} entity
 * @param {Row} key
 * @param {AbortSignal} signal
 * @returns {Promise<Content>} The newest event first.
 */
export async function timeline(schema, entity, key, signal) {
  const table = `${entity.name}_history`;
  /** @type {Parameter[]} */
  const query = [...keyFilters(keyColumns(schema, entity), key), ["order", "valid_from.desc.nullslast"]];
  const { body } = await read(table, [...query, ["limit", String(VERSIONS_SHOWN + 1)]], signal);
  const versions = /** @type {Version[]} */ (body);
  if (!versions.length) return html("p", { class: "aside" }, "No version of it is kept.");
  const ignored = entity.keep_history?.ignore ?? [];
  const columns = columnsOf(schema, entity).filter(
    ({ name, stamp }) => !stamp && !ignored.includes(name) && !Object.hasOwn(key, name),
  );
  const events = versions.slice(0, VERSIONS_SHOWN).flatMap((version, index) => {
    const [newer, older] = [versions[index - 1], versions[index + 1]];
    const before = older?.valid_to === version.valid_from ? older : undefined;
    const { valid_to: end } = version;
    return [
      end !== null && end !== newer?.valid_from && event("deleted", end, []),
      event(before ? "updated" : "inserted", version.valid_from, differences(columns, before, version)),
    ];
  });
  const all = html(
    "a",
    { class: "button small", href: address(`rows/${table}`, query) },
    "Open all versions as a table",
  );
  return [html("ol", { class: "timeline" }, events), all];
}

/**
 * @param {string} kind
 * @param {string} at
 * @param {HTMLElement[]} changes
 * @returns {HTMLElement}
 */
function event(kind, at, changes) {
  const time = html("time", { class: "aside", datetime: at }, `${moment(at)} · ${ago(at)}`);
  return html("li", { class: kind }, html("strong", {}, kind), " ", time, html("ul", {}, changes));
}

/**
 * @param {Attribute[]} columns
 * @param {Row | undefined} before
 * @param {Row} after
 * @returns {HTMLElement[]}
 */
function differences(columns, before, after) {
  return columns.flatMap(({ name, type }) => {
    const [old, now] = [before?.[name] ?? null, after[name] ?? null];
    if (JSON.stringify(old) === JSON.stringify(now)) return [];
    const shown = (/** @type {unknown} */ value) =>
      typeof old === "string" && typeof now === "string"
        ? briefValue(fromDifference(textOf(value), old, now), type)
        : briefValue(value, type);
    const from = before && [html("del", {}, shown(old)), " → "];
    return html(
      "li",
      {},
      html("span", { class: "aside" }, `${name}: `),
      from,
      html(before ? "ins" : "span", {}, shown(now)),
    );
  });
}

/**
 * Leaves out a long start that two texts share, since only the first part of each is shown.
 * @param {string} text
 * @param {string} old
 * @param {string} now
 * @returns {string}
 */
function fromDifference(text, old, now) {
  let shared = 0;
  while (shared < old.length && old[shared] === now[shared]) shared += 1;
  return shared > 80 ? `…${text.slice(shared - 40)}` : text;
}
