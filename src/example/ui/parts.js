// The pieces that views are made of.

import { attempt, keepTrying } from "../client/api.js";
import { el } from "./dom.js";
import { words } from "./format.js";

/** @import { Content } from "../types.js" */

/** The view's title, with anything that goes beside it. @param {string} title @param {Content[]} beside */
export function heading(title, ...beside) {
  return el("div", "heading", el("h1", {}, title), beside);
}

/** @param {string} title @param {Content[]} content */
export function card(title, ...content) {
  return el("section", "card", el("h2", {}, title), content);
}

/** @param {Content[]} content */
export const note = (...content) => el("p", "note", content);

/** @param {string} href @param {Content[]} content */
export const link = (href, ...content) => el("a", { href }, content);

/** The stylesheet colours it by `status`. @param {string} status */
export function badge(status, text = words(status)) {
  return el("span", `badge is-${status}`, text);
}

/** Large numbers in a row. @param {([label: string, value: Content, detail?: Content] | false)[]} items */
export function figures(items) {
  const figure = (/** @type {Content[]} */ [label, value, detail]) =>
    el("div", {}, el("dt", {}, label), el("dd", {}, value), detail && el("dd", "note", detail));
  return el(
    "dl",
    "figures",
    items.map((item) => item && figure(item)),
  );
}

/** Labels and values, one pair to a line. Pairs without a value are left out. @param {[string, Content][]} items */
export function facts(items) {
  return el(
    "dl",
    "facts",
    items.map(([label, value]) => value && el("div", {}, el("dt", {}, label), el("dd", {}, value))),
  );
}

/**
 * On a phone each row becomes a block, and each cell shows its column's label.
 * @template Row
 * @param {Row[]} rows
 * @param {[label: string, cell: (row: Row) => Content, align?: "number"][]} columns
 */
export function table(rows, columns) {
  const cells = (/** @type {Row} */ row) =>
    columns.map(([label, cell, align = ""]) => {
      const td = el("td", align, cell(row));
      td.dataset.label = label;
      return td;
    });
  const head = columns.map(([label, , align = ""]) => el("th", { className: align, scope: "col" }, label));
  return el(
    "table",
    {},
    el("thead", {}, el("tr", {}, head)),
    el(
      "tbody",
      {},
      rows.map((row) => el("tr", {}, cells(row))),
    ),
  );
}

/** @param {string} label @param {() => unknown} action The button is off until it has ended. */
export function button(label, action, className = "") {
  const element = el("button", { type: "button", className }, label);
  element.onclick = async () => {
    element.disabled = true;
    try {
      await action();
    } finally {
      element.disabled = false;
    }
  };
  return element;
}

/** A plain link could not send the token. @param {string} path @param {string} name @param {AbortSignal} signal */
export function downloadButton(path, name, signal) {
  return button("Download CSV", async () => {
    const href = URL.createObjectURL(await keepTrying(async () => (await attempt(path, { signal })).blob(), signal));
    el("a", { href, download: name }).click();
    URL.revokeObjectURL(href);
  });
}
