// Draws the entities as boxes, and each relationship as a line between its two names.

import { svg } from "../core/dom.js";
import { address } from "../core/route.js";
import { entityNamed } from "../core/schema.js";
import { layOut } from "./graph-layout.js";

/** @import { Entity, Relationship, Schema } from "../core/schema.js" */
/** @import { Drawing, PlacedBox } from "./graph-layout.js" */
/** @typedef {{name: string, note: string, kind: string}} Line */
/** @typedef {{x: number, y: number, outward: number}} Port `outward` is 1 on a box's right side, and -1 on its left. */

/** In pixels. The boxes are set in a monospaced font. */
const [HEADING, LINE, PADDING, CHARACTER, BEND] = [32, 22, 12, 7.3, 56];
const ATTRIBUTES_SHOWN = 12;

/**
 * @param {Schema} schema
 * @returns {SVGElement[]}
 */
export function modelGraphs(schema) {
  const boxes = schema.entities.map((entity) => {
    const lines = linesOf(entity);
    const longest = Math.max(entity.name.length + 4, ...lines.map(({ name, note }) => name.length + note.length + 3));
    const neighbours = schema.entities.filter((other) => leadsTo(entity, other) || leadsTo(other, entity));
    return {
      name: entity.name,
      width: Math.ceil(Math.max(longest, 20) * CHARACTER) + 2 * PADDING,
      height: HEADING + lines.length * LINE + 4,
      neighbours: neighbours.map(({ name }) => name),
    };
  });
  return layOut(boxes).map((drawing) => graph(schema, drawing));
}

/**
 * @param {Entity} entity
 * @param {Entity} other
 * @returns {boolean}
 */
function leadsTo(entity, other) {
  return entity.relationships.some(({ to, derived }) => to === other.name && !derived);
}

/**
 * @param {Entity} entity
 * @returns {Line[]} The relationships come last.
 */
function linesOf(entity) {
  const kind = (/** @type {{name: string, derived?: string}} */ { name, derived }) =>
    entity.key.includes(name) ? "primary" : derived ? "derived" : "";
  const hidden = entity.attributes.length - ATTRIBUTES_SHOWN;
  const attributes = hidden > 1 ? entity.attributes.slice(0, ATTRIBUTES_SHOWN) : entity.attributes;
  const keyed = (/** @type {string} */ name) => (entity.key.includes(name) ? "key · " : "");
  return [
    ...attributes.map((each) => ({ name: each.name, note: keyed(each.name) + each.type, kind: kind(each) })),
    ...(hidden > 1 ? [{ name: `and ${hidden} more`, note: "", kind: "derived" }] : []),
    ...entity.relationships.map((each) => ({
      name: each.name,
      note: `${keyed(each.name)}${each.many ? "many" : "one"} · ${each.delete ?? "derived"}`,
      kind: `${kind(each)} ${each.delete ?? ""}`,
    })),
  ];
}

/**
 * @param {Schema} schema
 * @param {Drawing} drawing
 * @returns {SVGElement}
 */
function graph(schema, drawing) {
  const placed = new Map(drawing.boxes.map((box) => [box.name, box]));
  let width = drawing.width;
  const edges = drawing.boxes.flatMap((box) => {
    const entity = entityNamed(schema, box.name);
    return entity.relationships.flatMap((relationship) => {
      const [target, other] = [entityNamed(schema, relationship.to), placed.get(relationship.to)];
      const inverse = target.relationships.find(({ name }) => name === relationship.inverse);
      const isDrawnFromOtherEnd = inverse && `${target.name}.${inverse.name}` < `${entity.name}.${relationship.name}`;
      if (relationship.derived || !other || isDrawnFromOtherEnd) return [];
      const from = port(box, entity, relationship, other.column >= box.column);
      const to = port(other, target, inverse, box.column >= other.column);
      if (box.column === other.column) width = Math.max(width, from.x + BEND);
      const title = `${entity.name}.${relationship.name}${inverse ? ` ↔ ${target.name}.${inverse.name}` : ""}`;
      return edge(title, from, to, [inverse && arrow(from, inverse.many), arrow(to, relationship.many)]);
    });
  });
  const boxes = drawing.boxes.map((box) => entityBox(entityNamed(schema, box.name), box));
  const size = { width: width + 2, height: drawing.height + 2, viewBox: `-1 -1 ${width + 2} ${drawing.height + 2}` };
  return svg("svg", size, edges, boxes);
}

/**
 * Beside the relationship's name, or beside the entity's where there is no inverse.
 * @param {PlacedBox} box
 * @param {Entity} entity
 * @param {Relationship | undefined} relationship
 * @param {boolean} isOnRight
 * @returns {Port}
 */
function port(box, entity, relationship, isOnRight) {
  const fromLast = relationship ? entity.relationships.length - entity.relationships.indexOf(relationship) : 0;
  const y = box.y + (relationship ? box.height - 2 - (fromLast - 0.5) * LINE : HEADING / 2);
  return { x: box.x + (isOnRight ? box.width : 0), y, outward: isOnRight ? 1 : -1 };
}

/**
 * One head for a to-one, and two for a to-many.
 * @param {Port} port
 * @param {boolean} isToMany
 * @returns {string}
 */
function arrow({ x, y, outward }, isToMany) {
  const head = (/** @type {number} */ back) =>
    `M${x + (back + 6) * outward} ${y - 4.5}l${-6 * outward} 4.5l${6 * outward} 4.5`;
  return head(1) + (isToMany ? head(7) : "");
}

/**
 * @param {string} title
 * @param {Port} from
 * @param {Port} to
 * @param {(string | undefined)[]} arrows
 * @returns {SVGElement}
 */
function edge(title, from, to, arrows) {
  const out = (/** @type {Port} */ { x, y, outward }, /** @type {number} */ by) => `${x + by * outward} ${y}`;
  const line = `M${out(from, 0)}L${out(from, 14)}C${out(from, BEND)} ${out(to, BEND)} ${out(to, 14)}L${out(to, 0)}`;
  return svg("path", { class: "edge", d: line + arrows.join("") }, svg("title", {}, title));
}

/**
 * @param {Entity} entity
 * @param {PlacedBox} box
 * @returns {SVGElement}
 */
function entityBox(entity, { x, y, width, height }) {
  const lines = linesOf(entity);
  const top = (/** @type {number} */ index) => HEADING + 2 + index * LINE;
  const divider = top(lines.length - entity.relationships.length);
  const hasBoth = entity.attributes.length > 0 && entity.relationships.length > 0;
  const texts = lines.flatMap(({ name, note, kind }, index) => [
    svg("text", { x: PADDING, y: top(index) + 15, class: kind }, name),
    svg("text", { x: width - PADDING, y: top(index) + 15, class: `note ${kind}` }, note),
  ]);
  return svg(
    "a",
    {
      href: address(`rows/${entity.name}`),
      class: "box",
      "aria-label": `Rows of ${entity.name}`,
      transform: `translate(${x} ${y})`,
    },
    svg("rect", { width, height, rx: 8 }),
    svg("path", { d: `M0 ${HEADING}H${width}${hasBoth ? `M0 ${divider}H${width}` : ""}` }),
    svg("text", { x: PADDING, y: 21, class: "name" }, entity.name),
    texts,
  );
}
