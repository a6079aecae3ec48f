// Asks for the token.

import { html, update } from "../core/dom.js";
import { isAdmitted, keepToken } from "../core/token.js";
import { failure, notice } from "../parts/notices.js";

/**
 * @param {HTMLElement} content
 * @returns {Promise<void>} Settles once a token has been accepted.
 */
export function signIn(content) {
  return new Promise((resolve) => {
    const input = html("input", { id: "token", type: "password", required: true, autocomplete: "off" });
    const verdict = html("div", { role: "alert" });
    const onsubmit = async (/** @type {Event} */ event) => {
      event.preventDefault();
      keepToken(input.value.trim());
      try {
        if (await isAdmitted()) resolve();
        else update(verdict, notice("bad", "That is not the token."));
      } catch (error) {
        update(verdict, failure(error));
      }
    };
    content.replaceChildren(
      html(
        "form",
        { class: "sign-in", onsubmit },
        html("h1", {}, "This cache needs its token"),
        html(
          "p",
          { class: "aside" },
          ["It is the secret that ", html("code", {}, "listen.token"), " names. If you started "],
          [html("code", {}, "syncd ui"), ", open the link that it printed."],
        ),
        html("label", { for: "token" }, "Token"),
        html("div", { class: "toolbar" }, input, html("button", { class: "primary" }, "Open")),
        verdict,
      ),
    );
    input.focus();
  });
}
