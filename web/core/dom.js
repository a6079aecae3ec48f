// Builds and updates elements. A string only ever becomes a text node or an attribute, so no data can turn into markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Child | Child[]} Content */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>} Attributes */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes] A function is an event's handler, as in `onclick`.
 * @param {...Content} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} [attributes]
 * @param {...Content} children
 * @returns {SVGElement}
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Gives `parent` these children, but keeps the nodes that it can. So the focus, a selection, a scroll position and
 * whether a `details` is open all outlast a live update.
 * @param {Element} parent
 * @param {...Content} children
 * @returns {void}
 */
export function update(parent, ...children) {
  const [present, wanted] = [[...parent.childNodes], nodes(children)];
  for (const [index, node] of wanted.entries()) {
    const old = present[index];
    if (old === node) continue;
    if (!old) parent.append(node);
    else if (old.nodeName !== node.nodeName) old.replaceWith(node);
    else if (old instanceof Element && node instanceof Element) imitate(old, node);
    else if (old.nodeValue !== node.nodeValue) old.nodeValue = node.nodeValue;
  }
  for (const surplus of present.slice(wanted.length)) surplus.remove();
}

/**
 * @param {Element} old
 * @param {Element} model
 * @returns {void}
 */
function imitate(old, model) {
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !model.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) {
    if (name !== "open" && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  if (old instanceof HTMLElement && model instanceof HTMLElement) old.onclick = model.onclick;
  update(old, [...model.childNodes]);
}

/**
 * @template {Element} Made
 * @param {Made} element
 * @param {Attributes} attributes
 * @param {Content[]} children
 * @returns {Made}
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") Reflect.set(element, name, value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const node of nodes(children)) element.append(node);
  return element;
}

/**
 * @param {Content[]} children
 * @returns {Node[]}
 */
function nodes(children) {
  return children.flat().flatMap((child) => (child ? (typeof child === "string" ? new Text(child) : child) : []));
}
