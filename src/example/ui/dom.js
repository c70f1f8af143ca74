// Builds elements. A string always becomes text, and the page's Content-Security-Policy forbids writing HTML.

/** @import { Content } from "../types.js" */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} properties A string is the element's classes.
 * @param {Content[]} content
 */
export function el(tag, properties = {}, ...content) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  element.append(...nodes(content));
  return element;
}

/** Replaces what an element holds. If the focused element comes back with the same id, it keeps the focus.
 * @param {Element} parent @param {Content[]} content */
export function fill(parent, ...content) {
  const focused = parent.contains(document.activeElement) && document.activeElement?.id;
  parent.replaceChildren(...nodes(content));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`The page has no #${id}`);
  return element;
}

/** @param {Content} content @returns {(Node | string)[]} */
function nodes(content) {
  if (Array.isArray(content)) return content.flatMap(nodes);
  return content ? [content] : [];
}
