// The query on the screen, as commands to copy and as a file to download.

import { downloadCSV, urlOf } from "../core/api.js";
import { html, update } from "../core/dom.js";
import { hasToken } from "../core/token.js";
import { escapeSequence } from "../core/wording.js";
import { failure } from "./notices.js";

/** @import { Parameter } from "../core/api.js" */

/**
 * @param {string} text
 * @returns {string} One word for a shell, which cannot steer the terminal that it is pasted into.
 */
function shellWord(text) {
  if (/^[\w.,:=/@%+-]+$/.test(text)) return text;
  if (!/(?!\n)\p{Cc}/u.test(text)) return `'${text.replaceAll("'", "'\\''")}'`;
  return `$'${text.replace(/['\\]/g, "\\$&").replace(/\p{Cc}/gu, escapeSequence)}'`;
}

/**
 * @param {string} command
 * @returns {HTMLElement}
 */
function commandLine(command) {
  const copy = async (/** @type {Event} */ { currentTarget: button }) => {
    if (!(button instanceof HTMLElement)) return;
    await navigator.clipboard.writeText(command);
    button.textContent = "Copied";
  };
  // Only a page from loopback or over TLS may use the clipboard.
  const button = isSecureContext && html("button", { type: "button", class: "small", onclick: copy }, "Copy");
  return html("div", { class: "command" }, html("code", {}, command), button);
}

/**
 * @param {string[]} words The arguments of `syncd`.
 * @param {string} route
 * @param {Parameter[]} parameters
 * @returns {HTMLElement}
 */
export function commands(words, route, parameters) {
  const header = hasToken() ? '-H "Authorization: Bearer $TOKEN" ' : "";
  return html(
    "section",
    { class: "commands" },
    html("h2", {}, "The same from a terminal"),
    commandLine(`syncd ${words.map(shellWord).join(" ")}`),
    commandLine(`curl ${header}${shellWord(urlOf(route, parameters))}`),
  );
}

/**
 * @param {string} fileName
 * @param {() => [route: string, parameters: Parameter[]]} query
 * @param {HTMLElement} problems Where a failure is told.
 * @returns {HTMLButtonElement}
 */
export function downloadButton(fileName, query, problems) {
  const onclick = async () => {
    if (button.hasAttribute("aria-disabled")) return;
    update(problems);
    button.setAttribute("aria-disabled", "true");
    button.textContent = "Preparing…";
    // It goes on if the user moves to another view.
    await downloadCSV(...query(), fileName, new AbortController().signal).catch((error) => {
      update(problems, failure(error));
    });
    button.removeAttribute("aria-disabled");
    button.textContent = "Download CSV";
  };
  const button = html("button", { type: "button", onclick }, "Download CSV");
  return button;
}
