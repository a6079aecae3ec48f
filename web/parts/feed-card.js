// How one feed stands, and what is wrong with it.

import { html, update } from "../core/dom.js";
import { ago, ahead, counted, figure, moment, textOf, visible } from "../core/wording.js";
import { notice } from "./notices.js";
import { runChart, runList } from "./runs.js";
import { briefValue, rowAddress } from "./values.js";

/** @import { Row } from "../core/api.js" */
/** @import { Child, Content } from "../core/dom.js" */
/** @import { Run } from "./runs.js" */

/** @typedef {{code: string, message: string, hint?: string, path?: string | null, entity?: string, key?: Row}} Problem */

/**
 * @typedef {object} Feed
 * @property {string} name
 * @property {"fresh" | "stale" | "failing" | "never"} state
 * @property {number} rows
 * @property {string | null} last_success
 * @property {string | null} last_attempt
 * @property {string | null} next_attempt
 * @property {{doing: string, until: string | null} | null} activity
 * @property {Problem | null} error
 * @property {string[]} [warnings] An earlier release has neither this nor the next two.
 * @property {number} [rejected]
 * @property {Problem[]} [rejections]
 * @property {Run | null} last_report
 */

const TONES = { fresh: "good", stale: "warning", failing: "bad", never: "" };

export class FeedCard {
  #standing = html("div");
  #chart = html("div");
  #troubles = html("div");
  #runs = html("div");
  element = html(
    "article",
    { class: "card feed" },
    html("div", { class: "overview" }, this.#standing, this.#chart),
    this.#troubles,
    this.#runs,
  );

  /**
   * @param {Feed} feed
   * @returns {void}
   */
  showStatus(feed) {
    const { activity, error, last_report: report, warnings = [], rejected = 0, rejections = [] } = feed;
    const doing = activity && `${activity.doing}${activity.until ? `, resumes ${ahead(activity.until)}` : "…"}`;
    const told = new Set(rejections.map(({ message }) => message));
    const remarks = report?.problems.filter(({ message }) => !told.has(message)) ?? [];
    this.element.ariaLabel = feed.name;
    update(
      this.#standing,
      html(
        "header",
        {},
        html("h2", {}, visible(feed.name)),
        html("span", { class: `pill ${TONES[feed.state]}` }, feed.state),
        doing && html("span", { class: "activity" }, doing),
      ),
      html(
        "dl",
        { class: "facts" },
        fact("Rows", figure(feed.rows)),
        fact("Last success", feed.last_success ? time(feed.last_success, ago) : "never"),
        fact("Next attempt", feed.next_attempt ? time(feed.next_attempt, ahead) : "no daemon"),
        report?.parts && fact("Parts fetched", `${figure(report.parts.fetched)} of ${figure(report.parts.total)}`),
      ),
    );
    // Each part that comes and goes has a place of its own, so that an open list stays the same list.
    update(
      this.#troubles,
      html(
        "div",
        {},
        error && notice("bad", "The last refresh failed.", html("code", {}, error.code), explanation(error)),
      ),
      html(
        "div",
        {},
        warnings.map((warning) => notice("warning", "Warning", html("p", {}, visible(warning)))),
      ),
      html("div", {}, problemList(counted(rejected, "rejected record"), rejections, rejected)),
      html(
        "div",
        {},
        problemList(`${counted(remarks.length, "problem")} in the last refresh`, remarks, remarks.length),
      ),
    );
  }

  /**
   * @param {Run[]} runs Newest first.
   * @returns {void}
   */
  showRuns(runs) {
    update(this.#chart, runChart(runs));
    update(this.#runs, runList(runs));
  }
}

/**
 * @param {string} name
 * @param {Content} value
 * @returns {HTMLElement}
 */
function fact(name, value) {
  return html("div", {}, html("dt", {}, name), html("dd", {}, value));
}

/**
 * @param {string} timestamp
 * @param {(timestamp: string) => string} word
 * @returns {HTMLElement}
 */
function time(timestamp, word) {
  return html("time", { datetime: timestamp, title: moment(timestamp) }, word(timestamp));
}

/**
 * @param {Problem} problem
 * @returns {HTMLElement}
 */
function explanation({ message, hint }) {
  return html("p", {}, visible(message), hint && ` ${visible(hint)}`);
}

/**
 * @param {string} heading
 * @param {Problem[]} problems
 * @param {number} total
 * @returns {Child}
 */
function problemList(heading, problems, total) {
  const items = problems.map((problem) => {
    const { entity, key, path } = problem;
    const name = key && briefValue([entity ?? "", Object.values(key).map(textOf).join(", ")].join(" ").trim());
    const subject = entity && key ? html("a", { href: rowAddress(entity, key) }, name) : name;
    const place = html("code", { class: "aside" }, visible([problem.code, path].filter(Boolean).join(" at ")));
    return html("li", {}, subject, " ", place, explanation(problem));
  });
  if (total > problems.length)
    items.push(html("li", { class: "aside" }, `and ${figure(total - problems.length)} more`));
  const list = html("ul", { tabindex: 0 }, items);
  return total > 0 && html("details", { class: "problems", open: total <= 3 }, html("summary", {}, heading), list);
}
