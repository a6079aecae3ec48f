// The page's addresses, as in `#/rows/film?year=gte.2000`. All that a view shows follows from its address.

import { queryString } from "./api.js";

/** @import { Parameter } from "./api.js" */
/** @typedef {{view: string, name: string, parameters: Parameter[]}} Route */

/**
 * A view stays on the screen while only the parameters of its address change.
 * @typedef {object} View
 * @property {string} title
 * @property {HTMLElement} element
 * @property {(parameters: Parameter[], signal: AbortSignal) => void} show The signal ends with that address.
 */

/** @returns {Route} */
export function currentRoute() {
  const [, view, name = "", query] = /^#?\/?([^/?]*)\/?([^?]*)(.*)$/.exec(location.hash) ?? [];
  return { view: view || "feeds", name, parameters: [...new URLSearchParams(query)] };
}

/**
 * @param {string} path Such as `rows/film`.
 * @param {Parameter[]} [parameters]
 * @returns {string}
 */
export function address(path, parameters = []) {
  return `#/${path}${queryString(parameters)}`;
}

/**
 * @param {Parameter[]} parameters
 * @param {string} name
 * @returns {string} Empty if there is none.
 */
export function parameter(parameters, name) {
  return parameters.find(([given]) => given === name)?.[1] ?? "";
}

/**
 * @param {Parameter[]} parameters
 * @param {Record<string, string>} changes An empty value removes its parameter.
 * @returns {Parameter[]}
 */
export function changed(parameters, changes) {
  const kept = parameters.filter(([name]) => !Object.hasOwn(changes, name));
  return [...kept, ...Object.entries(changes).filter(([, value]) => value)];
}
