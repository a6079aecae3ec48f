// Numbers, times and values as people read them.

const UNITS = /** @type {const} */ ([
  ["d", 86400],
  ["h", 3600],
  ["min", 60],
]);

/**
 * @param {number} number
 * @returns {string}
 */
export function figure(number) {
  return number.toLocaleString("en");
}

/**
 * @param {number} number
 * @param {string} noun
 * @param {string} [plural]
 * @returns {string}
 */
export function counted(number, noun, plural = `${noun}s`) {
  return `${figure(number)} ${number === 1 ? noun : plural}`;
}

/**
 * @param {number} seconds
 * @returns {string}
 */
export function duration(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  const [unit, size] = UNITS.find(([, length]) => seconds >= length * 1.5) ?? ["s", 1];
  return `${seconds < 10 ? Number(seconds.toFixed(1)) : Math.round(seconds / size)} ${unit}`;
}

/**
 * @param {string} timestamp
 * @returns {string}
 */
export function ago(timestamp) {
  const seconds = Math.round((Date.now() - Date.parse(timestamp)) / 1000);
  return seconds < 2 ? "just now" : `${duration(seconds)} ago`;
}

/**
 * @param {string} timestamp
 * @returns {string}
 */
export function ahead(timestamp) {
  const seconds = Math.round((Date.parse(timestamp) - Date.now()) / 1000);
  return seconds < 1 ? "now" : `in ${duration(seconds)}`;
}

/**
 * @param {string} timestamp
 * @returns {string} To the second.
 */
export function moment(timestamp) {
  return timestamp.replace(/^([\d-]+)T([\d:]+)(\.\d+)?Z$/, "$1 $2 UTC");
}

/**
 * @param {unknown} value
 * @returns {string} As a filter takes it.
 */
export function textOf(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/**
 * Spells out the characters that would be invisible, or would turn the text around them.
 * @param {string} text
 * @returns {string}
 */
export function visible(text) {
  return text.replace(/(?![\t\n]|\r\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, escapeSequence);
}

/**
 * @param {string} character
 * @returns {string}
 */
export function escapeSequence(character) {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}
