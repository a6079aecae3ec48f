// The Rows view: a table of an entity, a history or a view, which follows changes.

import { countRows, read } from "../core/api.js";
import { html, update } from "../core/dom.js";
import { searchedColumns } from "../core/grammar.js";
import { follow } from "../core/live.js";
import { address } from "../core/route.js";
import { counted } from "../core/wording.js";
import { commands, downloadButton } from "../parts/commands.js";
import { facet } from "../parts/facet.js";
import { filterChip, filterForm } from "../parts/filters.js";
import { emptiness, failure, Region } from "../parts/notices.js";
import { gridOutputs, pager, rowGrid } from "../parts/row-grid.js";
import { PAGE_SIZE, RowQuery } from "../parts/row-query.js";

/** @import { Row } from "../core/api.js" */
/** @import { View } from "../core/route.js" */
/** @import { Schema, Table } from "../core/schema.js" */

const TYPING_MILLISECONDS = 200;

/**
 * @param {Schema} schema
 * @param {Table} table
 * @returns {View}
 */
export function rowsView(schema, table) {
  let query = new RowQuery(table, []);
  const region = new Region();
  const [count, chips] = [html("p", { class: "aside", role: "status" }), html("div", { class: "chips" })];
  const [groups, problems, terminal] = [html("div"), html("div"), html("div")];
  let typed = "";
  const search = searchBox(table, (text) => {
    typed = text;
    location.replace(query.with({ _search: text }));
  });
  const grouping = groupingMenu(table, (name) => location.assign(query.with({ _by: name })));
  const filter = filterForm(table.columns, (added) => location.assign(query.withFilter(added)));
  const history =
    table.entity?.keep_history &&
    html("a", { class: "button", href: address(`rows/${table.name}_history`) }, "History");
  const download = downloadButton(`${table.name}.csv`, () => [table.name, query.sorted()], problems);
  const element = html(
    "div",
    {},
    html("header", {}, html("h1", {}, table.name), count, html("div", { class: "actions" }, history, download)),
    html("div", { class: "toolbar" }, search, filter, grouping),
    [chips, groups, problems, region.element, terminal],
  );

  /** @type {View["show"]} */
  const show = (parameters, signal) => {
    query = new RowQuery(table, parameters);
    // What the user has typed since then stays.
    if (query.search !== typed) search.value = query.search;
    typed = query.search;
    grouping.value = query.countedColumn;
    update(
      chips,
      query.filters.map((each) => filterChip(each, query.withoutFilter(each))),
    );
    const words = query.paged().map((pair) => pair.join("="));
    update(terminal, commands(["query", table.name, ...words], table.name, query.paged()));
    update(problems);
    if (!query.countedColumn) update(groups);
    region.expect();
    const source = table.entity ?? table.historyOf;
    const linked = table.entity?.relationships.map(({ to }) => to) ?? [];
    const load = loader(schema, query, { region, count, groups }, signal);
    follow(source ? [source.name, ...linked] : [], signal, load, (error) => {
      region.fail(error);
      if (!region.element.querySelector("table")) update(count);
    });
  };
  return { title: table.name, element, show };
}

/**
 * The rows come first, because counting a large table takes longer than reading a page of it.
 * @param {Schema} schema
 * @param {RowQuery} query
 * @param {{region: Region, count: HTMLElement, groups: HTMLElement}} places
 * @param {AbortSignal} signal
 * @returns {() => Promise<string>}
 */
function loader(schema, query, { region, count, groups }, signal) {
  const { table } = query;
  /** @type {Set<string> | undefined} */
  let seen;
  /** @type {number | undefined} */
  let total;
  return async () => {
    const { body, version } = await read(table.name, query.paged(gridOutputs(schema, table)), signal);
    const [rows, earlier] = [/** @type {Row[]} */ (body), seen];
    seen = new Set(rows.map((row) => JSON.stringify(row)));
    const draw = () => {
      if (!rows.length) return region.show(nothing(query));
      const grid = rowGrid(schema, query, rows, (row) => earlier?.has(JSON.stringify(row)) === false);
      region.show(grid, pager(query, rows.length, total));
    };
    const isLastPage = rows.length < PAGE_SIZE && (rows.length > 0 || query.offset === 0);
    if (!isLastPage) draw();
    if (!earlier) region.element.querySelector(".grid")?.scrollTo({ top: 0 });
    try {
      total = isLastPage ? query.offset + rows.length : await countRows(table.name, query.matching(), signal);
      update(count, counted(total, query.matching().length ? "matching row" : "row"));
    } catch {
      signal.throwIfAborted();
      update(count, "The rows could not be counted");
    }
    draw();
    const values = await facet(query, signal).catch(failure);
    signal.throwIfAborted();
    update(groups, values);
    return version;
  };
}

/**
 * @param {RowQuery} query
 * @returns {HTMLElement}
 */
function nothing(query) {
  const link = (/** @type {string} */ href, /** @type {string} */ text) => html("a", { href }, text);
  if (query.offset) return emptiness("This page is past the last row", link(query.with({}), "Go to the first page"));
  if (query.matching().length)
    return emptiness("No row matches", link(address(`rows/${query.table.name}`), "Show all rows"));
  return emptiness(
    "No rows yet",
    "They will appear here as they arrive. See how the ",
    link("#/feeds", "feeds"),
    " stand.",
  );
}

/**
 * @param {Table} table
 * @param {(text: string) => void} search
 * @returns {HTMLInputElement}
 */
function searchBox(table, search) {
  const columns = searchedColumns(table);
  const placeholder = `Search ${columns.join(", ")}`;
  const input = html("input", { type: "search", "aria-label": "Search", placeholder, hidden: !columns.length });
  let timer = 0;
  input.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(() => input.isConnected && search(input.value.trim()), TYPING_MILLISECONDS);
  };
  return input;
}

/**
 * @param {Table} table
 * @param {(column: string) => void} choose
 * @returns {HTMLSelectElement}
 */
function groupingMenu(table, choose) {
  const options = table.columns
    .filter(({ type }) => type !== "json")
    .map(({ name }) => html("option", { value: name }, `Count by ${name}`));
  const menu = html("select", { "aria-label": "Count by" }, html("option", { value: "" }, "Count by…"), options);
  menu.onchange = () => choose(menu.value);
  return menu;
}
