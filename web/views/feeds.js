// The Feeds view: a card for each feed.

import { read } from "../core/api.js";
import { html, update } from "../core/dom.js";
import { pause, repeat } from "../core/live.js";
import { figure } from "../core/wording.js";
import { FeedCard } from "../parts/feed-card.js";
import { emptiness, Region } from "../parts/notices.js";

/** @import { View } from "../core/route.js" */
/** @import { Feed } from "../parts/feed-card.js" */
/** @import { Run } from "../parts/runs.js" */
/** @typedef {{version: string | null, feeds: Feed[]}} Status */

const POLL_MILLISECONDS = 1000;

/** @returns {View} */
export function feedsView() {
  const summary = html("p", { class: "aside" });
  const region = new Region();
  /** @type {Map<string, {card: FeedCard, charted?: string}>} */
  const known = new Map();

  const load = async (/** @type {AbortSignal} */ signal) => {
    const { feeds } = /** @type {Status} */ ((await read("_status", [], signal)).body);
    const cards = feeds.map((feed) => {
      const entry = known.get(feed.name) ?? { card: new FeedCard() };
      known.set(feed.name, entry);
      entry.card.showStatus(feed);
      return entry.card.element;
    });
    update(summary, summarize(feeds));
    // An update would copy one feed's card over another's.
    if (cards.some((card, index) => card !== region.element.children[index])) region.show();
    region.show(cards.length ? cards : emptiness("There are no feeds", "The configuration names none."));
    for (const { name, last_attempt: attempt, last_report: report } of feeds) {
      // A refresh stores its rows a moment before its report.
      const latest = JSON.stringify([attempt, report]);
      const entry = known.get(name);
      if (!entry || entry.charted === latest) continue;
      entry.card.showRuns(/** @type {{runs: Run[]}} */ ((await read("_runs", [["feed", name]], signal)).body).runs);
      entry.charted = latest;
    }
    await pause(POLL_MILLISECONDS);
  };
  return {
    title: "Feeds",
    element: html("div", { class: "feeds" }, html("header", {}, html("h1", {}, "Feeds"), summary), region.element),
    show: (_parameters, signal) =>
      repeat(
        signal,
        () => load(signal),
        (error) => region.fail(error),
      ),
  };
}

/**
 * @param {Feed[]} feeds
 * @returns {string}
 */
function summarize(feeds) {
  if (!feeds.length) return "";
  const tally = (/** @type {string} */ word, /** @type {(feed: Feed) => boolean} */ test) =>
    feeds.some(test) ? [`${figure(feeds.filter(test).length)} ${word}`] : [];
  const parts = [
    ...tally("failing", ({ state }) => state === "failing"),
    ...tally("stale", ({ state }) => state === "stale"),
    ...tally("not yet fetched", ({ state }) => state === "never"),
    ...tally("fresh", ({ state }) => state === "fresh"),
    ...tally("with warnings", ({ warnings = [] }) => warnings.length > 0),
    ...tally("with rejected records", ({ rejected = 0 }) => rejected > 0),
  ];
  const isIdle = feeds.every((feed) => !feed.next_attempt && !feed.activity);
  return parts.join(" · ") + (isIdle ? " · no daemon is running, so nothing refreshes by itself" : "");
}
