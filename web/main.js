// Starts the page, and shows the view that its address names.

import { Refusal, read } from "./core/api.js";
import { html, update } from "./core/dom.js";
import { pause, repeat } from "./core/live.js";
import { currentRoute } from "./core/route.js";
import { tableNamed } from "./core/schema.js";
import { isAdmitted, takeTokenFromAddress } from "./core/token.js";
import { Navigation } from "./parts/navigation.js";
import { emptiness, failure, loading, notice } from "./parts/notices.js";
import { feedsView } from "./views/feeds.js";
import { modelView } from "./views/model.js";
import { rowView } from "./views/row.js";
import { rowsView } from "./views/rows.js";
import { signIn } from "./views/sign-in.js";
import { sqlView } from "./views/sql.js";

/** @import { Route, View } from "./core/route.js" */
/** @import { Schema } from "./core/schema.js" */
/** @import { Status } from "./views/feeds.js" */

const POLL_MILLISECONDS = 4000;

const part = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const [content, connection] = [part("content"), part("connection")];
const navigation = new Navigation(part("navigation"));
const forever = new AbortController().signal;

/** @type {Schema | undefined} */
let schema;
/** @type {{path: string, view: View} | undefined} */
let shown;
let visit = new AbortController();

/**
 * @param {Schema} model
 * @param {Route} route
 * @returns {View}
 */
function viewFor(model, route) {
  const table = tableNamed(model, route.name);
  if (route.view === "feeds") return feedsView();
  if (route.view === "model") return modelView(model);
  if (route.view === "sql") return sqlView(model);
  if (route.view === "rows" && table) return rowsView(model, table);
  if (route.view === "row" && table?.entity) return rowView(model, table.entity);
  const heading = route.name ? `There is no entity named ${route.name}` : "There is no such view";
  const element = emptiness(heading, "The ", html("a", { href: "#/model" }, "model"), " shows what this cache holds.");
  return { title: "Not found", element, show() {} };
}

/** @returns {void} */
function showRoute() {
  if (!schema) return;
  const route = currentRoute();
  const path = `${route.view}/${route.name}`;
  visit.abort();
  visit = new AbortController();
  if (shown?.path !== path) {
    const isFirst = !shown;
    shown = { path, view: viewFor(schema, route) };
    content.replaceChildren(shown.view.element);
    document.title = `${shown.view.title} · syncd`;
    if (!isFirst) content.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  navigation.draw(schema);
  shown.view.show(route.parameters, visit.signal);
}

/**
 * Notices a new model, a failing feed, and that syncd has gone or come back.
 * @returns {Promise<void>}
 */
async function poll() {
  const latest = /** @type {Schema} */ ((await read("_schema", [], forever)).body);
  update(connection);
  if (JSON.stringify(latest) !== JSON.stringify(schema)) {
    [schema, shown] = [latest, undefined];
    showRoute();
  }
  await navigation.catchUp(latest, /** @type {Status} */ ((await read("_status", [], forever)).body), forever);
  await pause(POLL_MILLISECONDS);
}

/**
 * @param {unknown} error
 * @returns {void}
 */
function tellOfTrouble(error) {
  const isAway = error instanceof Refusal && error.status === 0;
  const advice = "What you see may be out of date. The page keeps trying.";
  update(connection, isAway ? notice("warning", "syncd does not answer.", advice) : failure(error));
  if (!schema) content.replaceChildren();
}

part("skip").onclick = () => content.focus();
addEventListener("hashchange", () => (takeTokenFromAddress() ? location.reload() : showRoute()));
addEventListener("keydown", (event) => {
  const search = content.querySelector("input[type=search]");
  const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
  if (event.key !== "/" || isTyping || !(search instanceof HTMLElement)) return;
  event.preventDefault();
  search.focus();
});

takeTokenFromAddress();
content.replaceChildren(loading());
// Polling ends only at a refusal, such as that of a token which has been replaced.
while (true) {
  if (!(await isAdmitted().catch(() => true))) {
    visit.abort();
    schema = undefined;
    update(connection);
    update(part("navigation"));
    await signIn(content);
  }
  await repeat(forever, poll, tellOfTrouble);
  await pause(POLL_MILLISECONDS / 4);
}
