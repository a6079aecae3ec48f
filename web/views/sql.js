// The SQL view: one read-only statement and its result.

import { parseExactly, Refusal, request } from "../core/api.js";
import { html, update } from "../core/dom.js";
import { address, parameter } from "../core/route.js";
import { columnsOf } from "../core/schema.js";
import { counted, duration, figure, visible } from "../core/wording.js";
import { commands, downloadButton } from "../parts/commands.js";
import { emptiness, loading, Region } from "../parts/notices.js";
import { briefValue, isNumber } from "../parts/values.js";

/** @import { Content } from "../core/dom.js" */
/** @import { View } from "../core/route.js" */
/** @import { Schema } from "../core/schema.js" */

const ROWS_SHOWN = 1000;
/** The names and values of a JSON object that nests nothing. */
const TOKENS = /"[^"\\]*(?:\\.[^"\\]*)*"|[^,:{}"]+/g;

/**
 * @param {Schema} schema
 * @returns {View}
 */
export function sqlView(schema) {
  const placeholder = `SELECT * FROM "${schema.entities[0]?.name}" LIMIT 10`;
  const editor = html("textarea", {
    "aria-label": "SQL",
    rows: 6,
    spellcheck: "false",
    autocapitalize: "off",
    placeholder,
  });
  const region = new Region();
  const [problems, terminal] = [html("div"), html("div")];
  let asked = "";
  const download = downloadButton("query.csv", () => ["_sql", [["q", asked]]], problems);
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    const sql = editor.value.trim() || placeholder;
    if (sql === asked) dispatchEvent(new HashChangeEvent("hashchange"));
    else location.assign(address("sql", [["q", sql]]));
  };
  const run = html("button", { class: "primary" }, "Run");
  const shortcut = html("span", { class: "aside" }, "or Ctrl+Enter");
  const toolbar = html("div", { class: "toolbar" }, run, shortcut, html("div", { class: "actions" }, download));
  const form = html("form", { class: "sql", onsubmit }, editor, toolbar);
  editor.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  };

  /** @type {View["show"]} */
  const show = (parameters, signal) => {
    asked = parameter(parameters, "q");
    if (editor.value.trim() !== asked) editor.value = asked;
    download.hidden = true;
    update(problems);
    update(terminal);
    if (!asked) return region.show();
    region.show(loading());
    region.expect();
    result(asked, signal).then(
      (content) => {
        region.show(content);
        download.hidden = false;
        update(terminal, commands(["sql", asked], "_sql", [["q", asked]]));
      },
      (error) => signal.aborted || region.fail(error),
    );
  };
  const header = html(
    "header",
    {},
    html("h1", {}, "SQL"),
    html("p", { class: "aside" }, "One SELECT, in SQLite’s dialect"),
  );
  return {
    title: "SQL",
    element: html("div", {}, header, form, problems, region.element, terminal, tables(schema)),
    show,
  };
}

/**
 * Asks for no more rows than are shown. A statement that cannot stand in a subquery is sent as it is, which also
 * gives the error that is about the user's own text.
 * @param {string} sql
 * @param {AbortSignal} signal
 * @returns {Promise<string[]>} A line of JSON for each row.
 */
async function firstRows(sql, signal) {
  const ask = async (/** @type {string} */ text) => {
    const response = await request("_sql", [["q", text]], { signal, headers: { Accept: "application/x-ndjson" } });
    return (await response.text()).split("\n", ROWS_SHOWN + 1).filter(Boolean);
  };
  return await ask(`SELECT * FROM (${sql.replace(/;\s*$/, "")}\n) LIMIT ${ROWS_SHOWN + 1}`).catch((error) => {
    if (error instanceof Refusal && ["42601", "25006"].includes(error.code)) return ask(sql);
    throw error;
  });
}

/**
 * @param {string} sql
 * @param {AbortSignal} signal
 * @returns {Promise<Content>}
 */
async function result(sql, signal) {
  const start = performance.now();
  const lines = await firstRows(sql, signal);
  const took = duration((performance.now() - start) / 1000);
  // An object would merge the columns that share a name, and reorder those whose name is a number.
  const rows = lines.slice(0, ROWS_SHOWN).map((line) => (line.match(TOKENS) ?? []).map(parseExactly));
  const [first] = rows;
  if (!first) return emptiness("No rows", `The query took ${took}.`);
  const columns = first.flatMap((name, place) =>
    place % 2
      ? []
      : {
          name: visible(String(name)),
          place: place + 1,
          kind: rows.some((row) => isNumber(row[place + 1])) && "number",
        },
  );
  const head = html(
    "tr",
    {},
    columns.map(({ name, kind }) => html("th", { scope: "col", class: kind }, name)),
  );
  const body = rows.map((row) =>
    html(
      "tr",
      {},
      columns.map(({ place, kind }) => html("td", { class: kind }, briefValue(row[place]))),
    ),
  );
  const table = html("table", { "aria-label": "Result" }, html("thead", {}, head), html("tbody", {}, body));
  const summary =
    lines.length > ROWS_SHOWN
      ? `The first ${figure(ROWS_SHOWN)} rows, in ${took}. The download has them all.`
      : `${counted(rows.length, "row")} in ${took}`;
  return [
    html("div", { class: "grid", tabindex: 0 }, table),
    html("p", { class: "pager aside", role: "status" }, summary),
  ];
}

/**
 * @param {Schema} schema
 * @returns {HTMLElement}
 */
function tables(schema) {
  const entities = schema.entities.map((entity) => ({ name: entity.name, columns: columnsOf(schema, entity) }));
  const entries = [...entities, ...(schema.views ?? [])].flatMap(({ name, columns }) => [
    html(
      "dt",
      {},
      html(
        "a",
        { href: address("sql", [["q", `SELECT * FROM "${name}" LIMIT 10`]]), "aria-label": `Query ${name}` },
        name,
      ),
    ),
    html("dd", { class: "aside" }, columns.map((column) => column.name).join(", ")),
  ]);
  return html("section", {}, html("h2", {}, "Tables"), html("dl", { class: "fields" }, entries));
}
