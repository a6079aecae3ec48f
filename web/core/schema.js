// The model as `/_schema` gives it, and the tables that follow from it.

/**
 * @typedef {object} Attribute
 * @property {string} name
 * @property {string | null} type Null for a column that a view computes.
 * @property {string[]} [values]
 * @property {string} [derived]
 * @property {string} [stamp]
 */

/**
 * @typedef {object} Relationship
 * @property {string} name
 * @property {string} to
 * @property {boolean} many
 * @property {string | null} inverse
 * @property {string} [delete]
 * @property {boolean} required
 * @property {boolean} ordered
 * @property {string} [orphans]
 * @property {string} [derived]
 * @property {string[]} columns
 */

/**
 * @typedef {object} Entity
 * @property {string} name
 * @property {string[]} key
 * @property {Attribute[]} attributes
 * @property {Relationship[]} relationships
 * @property {string[]} search
 * @property {{ignore?: string[]} | null} [keep_history]
 */

/** @typedef {{entities: Entity[], views?: {name: string, sql: string, columns: Attribute[]}[]}} Schema */

/**
 * What the read grammar serves under one name: an entity, its history, or a view.
 * @typedef {object} Table
 * @property {string} name
 * @property {Attribute[]} columns
 * @property {Entity} [entity] Where the rows are an entity's own.
 * @property {Entity} [historyOf]
 */

const LABELS = ["name", "title", "label", "display_name", "full_name", "login", "username", "subject", "headline"];

/**
 * @param {Schema} schema
 * @param {string} name
 * @returns {Entity}
 */
export function entityNamed(schema, name) {
  const entity = schema.entities.find((each) => each.name === name);
  if (!entity) throw new Error(`the schema has no entity ${name}`);
  return entity;
}

/**
 * @param {Schema} schema
 * @param {string} name
 * @returns {Table | undefined}
 */
export function tableNamed(schema, name) {
  const entity = schema.entities.find((each) => each.name === name);
  if (entity) return { name, entity, columns: columnsOf(schema, entity) };
  const historyOf = schema.entities.find((each) => each.keep_history && `${each.name}_history` === name);
  if (!historyOf) return schema.views?.find((view) => view.name === name);
  const validity = ["valid_from", "valid_to"].map((column) => ({ name: column, type: "timestamp" }));
  return { name, historyOf, columns: [...validity, ...columnsOf(schema, historyOf)] };
}

/**
 * @param {Schema} schema
 * @param {Entity} entity
 * @returns {Attribute[]}
 */
export function columnsOf(schema, entity) {
  return [...entity.attributes, ...entity.relationships.flatMap((each) => linkColumns(schema, each))];
}

/**
 * @param {Schema} schema
 * @param {Entity} entity
 * @returns {Attribute[]}
 */
export function keyColumns(schema, entity) {
  return entity.key.flatMap((name) => {
    const relationship = entity.relationships.find((each) => each.name === name);
    return relationship ? linkColumns(schema, relationship) : entity.attributes.filter((each) => each.name === name);
  });
}

/**
 * The attribute by which a person would know a row, if there is one besides its key.
 * @param {Entity} entity
 * @returns {string | undefined}
 */
export function labelOf(entity) {
  const texts = entity.attributes.filter(({ type }) => type === "text").map(({ name }) => name);
  return LABELS.find((name) => texts.includes(name));
}

/**
 * @param {Schema} schema
 * @param {Relationship} relationship
 * @returns {Attribute[]}
 */
function linkColumns(schema, relationship) {
  if (!relationship.columns.length) return [];
  const target = keyColumns(schema, entityNamed(schema, relationship.to));
  return relationship.columns.map((name, index) => ({ name, type: target[index]?.type ?? null }));
}
