// The view of one row: its fields, its related rows, the feeds that send it, and its history.

import { read } from "../core/api.js";
import { html, update } from "../core/dom.js";
import { keyFilters } from "../core/grammar.js";
import { follow } from "../core/live.js";
import { address, parameter } from "../core/route.js";
import { keyColumns, labelOf } from "../core/schema.js";
import { visible } from "../core/wording.js";
import { emptiness, failure, Region } from "../parts/notices.js";
import { RelatedRows } from "../parts/related.js";
import { timeline } from "../parts/timeline.js";
import { briefValue, wholeValue } from "../parts/values.js";

/** @import { Row } from "../core/api.js" */
/** @import { Content } from "../core/dom.js" */
/** @import { View } from "../core/route.js" */
/** @import { Entity, Schema } from "../core/schema.js" */

/**
 * @param {Schema} schema
 * @param {Entity} entity
 * @returns {View}
 */
export function rowView(schema, entity) {
  const heading = html("h1");
  const region = new Region();
  const parent = html("a", { class: "parent", href: address(`rows/${entity.name}`) }, entity.name);
  const columns = keyColumns(schema, entity);

  /** @type {View["show"]} */
  const show = (parameters, signal) => {
    const key = Object.fromEntries(columns.map(({ name }) => [name, parameter(parameters, name)]));
    const related = new RelatedRows(schema, entity, key);
    const fail = (/** @type {unknown} */ error) => signal.aborted || region.fail(error);
    /** @returns {Promise<string>} */
    const load = async () => {
      const { body, version } = await read(entity.name, keyFilters(columns, key), signal);
      const [row] = /** @type {Row[]} */ (body);
      // One part that fails leaves the others to be read.
      const [links, reasons, history] = await Promise.all([
        row &&
          related
            .load(() => load().catch(fail), signal)
            .then((entries) => entries.length > 0 && html("dl", { class: "fields" }, entries), failure),
        why(entity, Object.values(key), signal).catch(failure),
        entity.keep_history && timeline(schema, entity, key, signal).catch(failure),
      ]);
      signal.throwIfAborted();
      update(heading, briefValue(row?.[labelOf(entity) ?? ""] || Object.values(key).join(", ")));
      document.title = `${heading.textContent} · ${entity.name} · syncd`;
      const own = row ? section("Fields", fields(entity, row)) : emptiness("This row is not in the cache");
      region.show(
        html(
          "div",
          { class: "columns" },
          html("div", {}, own, section("Related rows", links)),
          html("div", {}, section("Where it comes from", reasons), section("History", history)),
        ),
      );
      return version;
    };
    region.expect();
    scrollTo(0, 0);
    follow([], signal, load, fail);
  };
  return { title: entity.name, element: html("div", {}, html("header", {}, parent, heading), region.element), show };
}

/**
 * @param {string} heading
 * @param {Content} content
 * @returns {Content}
 */
function section(heading, content) {
  return content && html("section", { class: "card" }, html("h2", {}, heading), content);
}

/**
 * @param {Entity} entity
 * @param {Row} row
 * @returns {Content}
 */
function fields({ attributes }, row) {
  const entries = attributes.flatMap(({ name, type }) => [
    html("dt", {}, name, " ", html("span", { class: "aside" }, type)),
    html("dd", {}, wholeValue(row[name], type)),
  ]);
  return entries.length > 0 && html("dl", { class: "fields" }, entries);
}

/**
 * @param {Entity} entity
 * @param {string[]} key
 * @param {AbortSignal} signal
 * @returns {Promise<HTMLElement>}
 */
async function why(entity, key, signal) {
  const values = key.map((value) => /** @type {[string, string]} */ (["key", value]));
  const lines = /** @type {string[]} */ ((await read("_why", [["entity", entity.name], ...values], signal)).body);
  return html(
    "ul",
    { class: "reasons" },
    lines.map((line) => html("li", {}, visible(line))),
  );
}
