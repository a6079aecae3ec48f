// A feed's past refreshes, as a chart and as a list.

import { html, svg } from "../core/dom.js";
import { ago, counted, duration, figure, moment, visible } from "../core/wording.js";

/** @import { Child } from "../core/dom.js" */
/** @import { Problem } from "./feed-card.js" */

/**
 * @typedef {object} Run
 * @property {"updated" | "unchanged" | "failed"} status
 * @property {string} started
 * @property {number} [count] How many unchanged ones in a row it stands for.
 * @property {number} seconds
 * @property {Record<string, Record<Change, number>>} entities
 * @property {number} rejected
 * @property {Problem[]} problems
 * @property {Problem | null} error
 * @property {{total: number, fetched: number, failed: number}} [parts]
 */

/** @typedef {"inserted" | "updated" | "deleted"} Change */

/** @type {Change[]} */
const CHANGES = ["inserted", "updated", "deleted"];
const [FEWEST_SLOTS, MOST_SLOTS] = [20, 48];
/** In pixels. Changed rows rise from the axis, and the time taken hangs below it. */
const [ROWS_HEIGHT, TIME_HEIGHT, GAP] = [44, 14, 3];

/**
 * @param {Run} run
 * @param {Change[]} changes
 * @returns {number}
 */
function rowsOf(run, changes) {
  return Object.values(run.entities)
    .flatMap((counts) => changes.map((change) => counts[change]))
    .reduce((sum, count) => sum + count, 0);
}

/**
 * @param {Run} run
 * @returns {string}
 */
function outcome(run) {
  if (run.status === "failed") return visible(run.error?.message ?? "");
  const parts = CHANGES.flatMap((change) =>
    rowsOf(run, [change]) ? `${figure(rowsOf(run, [change]))} ${change}` : [],
  );
  if (run.rejected) parts.push(`${figure(run.rejected)} rejected`);
  if (run.parts?.failed) parts.push(`${counted(run.parts.failed, "part")} failed`);
  if (run.count && run.count > 1) parts.push(`${figure(run.count)} times in a row`);
  return parts.join(", ");
}

/**
 * @param {Run[]} runs Newest first.
 * @returns {HTMLElement}
 */
export function runChart(runs) {
  const shown = runs.slice(0, MOST_SLOTS);
  const oldest = shown.at(-1);
  if (!oldest) return html("figure", { class: "chart aside" }, html("p", {}, "It has not run yet."));
  const most = Math.max(...shown.map((run) => rowsOf(run, CHANGES)));
  const longest = Math.max(...shown.map((run) => run.seconds));
  const failures = shown.filter((run) => run.status === "failed").length;
  const label = `${counted(shown.length, "run")}, of which ${failures} failed`;
  const slots = Math.max(FEWEST_SLOTS, shown.length);
  const bars = shown.map((run, age) => bar(run, slots - 1 - age, { slots, most, longest }));
  const axis = svg("rect", { class: "axis", y: ROWS_HEIGHT + 1, width: "100%", height: 1 });
  const legend = [...CHANGES, "failed", "time"].map((name) =>
    html("span", { class: `key ${name}` }, name === "time" ? "time taken" : name),
  );
  return html(
    "figure",
    { class: "chart" },
    svg(
      "svg",
      { role: "img", "aria-label": label, width: "100%", height: ROWS_HEIGHT + GAP + TIME_HEIGHT },
      axis,
      bars,
    ),
    html(
      "figcaption",
      {},
      html("span", {}, legend),
      html("span", {}, `from ${ago(oldest.started)} · at most ${counted(most, "row")} and ${duration(longest)} a run`),
    ),
  );
}

/**
 * @param {Run} run
 * @param {number} slot
 * @param {{slots: number, most: number, longest: number}} scale
 * @returns {SVGElement}
 */
function bar(run, slot, { slots, most, longest }) {
  const box = (/** @type {string} */ kind, /** @type {number} */ y, /** @type {number} */ height) =>
    svg("rect", { class: kind, x: `${((slot + 0.25) * 100) / slots}%`, width: `${75 / slots}%`, y, height });
  const total = rowsOf(run, CHANGES);
  // On a linear scale, a first load would flatten all that came after it.
  const height = total && (ROWS_HEIGHT * Math.log1p(total)) / Math.log1p(most);
  let top = ROWS_HEIGHT;
  const stack = CHANGES.map((change) => {
    const share = total && (height * rowsOf(run, [change])) / total;
    top -= share;
    return box(change, top, share);
  });
  const words = [moment(run.started), `${run.status} in ${duration(run.seconds)}`, outcome(run)];
  return svg(
    "g",
    { class: "run" },
    svg("title", {}, words.join("\n")),
    box("target", 0, ROWS_HEIGHT + GAP + TIME_HEIGHT),
    run.status === "failed" && box("failed shade", 0, ROWS_HEIGHT),
    total ? stack : box(run.status, ROWS_HEIGHT - 4, 4),
    box("time", ROWS_HEIGHT + GAP, Math.max(1, longest && (TIME_HEIGHT * run.seconds) / longest)),
  );
}

/**
 * @param {Run[]} runs
 * @returns {Child}
 */
export function runList(runs) {
  const headings = ["Started", "Result", "Took", "Details"].map((name) => html("th", { scope: "col" }, name));
  const rows = runs.map((run) =>
    html(
      "tr",
      {},
      html("td", {}, moment(run.started)),
      html("td", { class: run.status === "failed" ? "failed" : undefined }, run.status),
      html("td", {}, duration(run.seconds)),
      html("td", { class: "wide" }, outcome(run)),
    ),
  );
  const table = html("table", {}, html("thead", {}, html("tr", {}, headings)), html("tbody", {}, rows));
  const grid = html("div", { class: "grid", tabindex: 0 }, table);
  return runs.length > 0 && html("details", {}, html("summary", {}, counted(runs.length, "run")), grid);
}
