// The Model view: the graph, the same relationships in words, and the views.

import { html } from "../core/dom.js";
import { address } from "../core/route.js";
import { counted, visible } from "../core/wording.js";
import { modelGraphs } from "../parts/graph.js";

/** @import { View } from "../core/route.js" */
/** @import { Entity, Relationship, Schema } from "../core/schema.js" */

/**
 * @param {Schema} schema
 * @returns {View}
 */
export function modelView(schema) {
  const rows = schema.entities.flatMap((entity) => entity.relationships.map((each) => relationshipRow(entity, each)));
  const headings = ["Relationship", "Leads to", "Inverse", "When its own row is deleted"];
  const table = html(
    "table",
    {},
    html(
      "thead",
      {},
      html(
        "tr",
        {},
        headings.map((name) => html("th", { scope: "col" }, name)),
      ),
    ),
    html("tbody", {}, rows),
  );
  const views = (schema.views ?? []).map(({ name, sql }) =>
    html("div", { class: "card" }, rowsLink(name), html("pre", {}, visible(sql))),
  );
  const legend = rows.length ? " · one arrowhead leads to one row, and two lead to many" : "";
  const element = html(
    "div",
    {},
    html(
      "header",
      {},
      html("h1", {}, "Model"),
      html("p", { class: "aside" }, counted(schema.entities.length, "entity", "entities") + legend),
    ),
    html("div", { class: "graph" }, modelGraphs(schema)),
    rows.length > 0 && [html("h2", {}, "Relationships"), html("div", { class: "grid unbounded", tabindex: 0 }, table)],
    views.length > 0 && [html("h2", {}, "Views"), ...views],
  );
  return { title: "Model", element, show() {} };
}

/**
 * @param {string} name
 * @returns {HTMLElement}
 */
function rowsLink(name) {
  return html("a", { href: address(`rows/${name}`) }, name);
}

/**
 * @param {Entity} entity
 * @param {Relationship} relationship
 * @returns {HTMLElement}
 */
function relationshipRow(entity, { name, to, many, inverse, derived, ordered, required, orphans, delete: rule }) {
  const traits = [required && "required", ordered && "ordered", orphans && "orphans are deleted"].filter(Boolean);
  const aside = (/** @type {string} */ text) => html("span", { class: "aside" }, text);
  return html(
    "tr",
    {},
    html("td", {}, aside(`${entity.name}.`), name),
    html("td", {}, many ? "many " : "one ", rowsLink(to), traits.length > 0 && aside(` · ${traits.join(" · ")}`)),
    html("td", {}, inverse ? [aside(`${to}.`), inverse] : aside(derived ? `derived from ${derived}` : "none")),
    html("td", {}, rule),
  );
}
