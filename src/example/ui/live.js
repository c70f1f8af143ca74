// Parts of a view that load their data, and keep it up to date.

import { account } from "../client/account.js";
import { ApiError, get, pause, withQuery } from "../client/api.js";
import { el, fill } from "./dom.js";
import { link, note } from "./parts.js";

/** @import { Content, Page, Visit } from "../types.js" */

const PAGE_SIZE = "20";

/** What stands in for data that has not come. It never claims that there is none. */
export const loading = () => el("p", "note loading", "Loading …");

/** @param {unknown} error */
export function failure(error) {
  if (!(error instanceof ApiError)) reportError(error);
  return el(
    "p",
    { className: "error", role: "alert" },
    error instanceof ApiError ? error.message : "This could not be shown.",
  );
}

/**
 * Draws what `path` answers, and again whenever the party's account has changed.
 * @template T
 * @param {string} path
 * @param {AbortSignal} signal
 * @param {(data: T) => Content} draw
 * @param {number} [everySeconds] For data that others change.
 */
export function live(path, signal, draw, everySeconds) {
  const box = el("div", "stack", loading());
  let [shown, isStale, isLoading] = ["", false, false];

  async function refresh() {
    isStale = true;
    if (isLoading) return;
    isLoading = true;
    try {
      while (isStale) {
        isStale = false;
        const data = await get(path, signal);
        // Replacing a link while it is pressed would swallow the click.
        while (box.matches(":active")) await pause(0.1);
        if (JSON.stringify(data) !== shown) fill(box, draw(data));
        shown = JSON.stringify(data);
      }
    } catch (error) {
      shown = "";
      if (!signal.aborted) fill(box, failure(error));
    } finally {
      isLoading = false;
    }
  }

  void refresh();
  account.addEventListener("change", refresh, { signal });
  if (everySeconds && !signal.aborted) {
    const timer = setInterval(() => document.hidden || refresh(), everySeconds * 1000);
    signal.addEventListener("abort", () => clearInterval(timer));
  }
  return box;
}

/**
 * One page of a list. Its cursor is in the address, so a reload and the Back button keep the place.
 * @template {Page<unknown>} P
 * @param {Visit} visit
 * @param {{ path: string, filters?: Record<string, string | null>, empty: Content, everySeconds?: number }} list
 * @param {(page: P) => Content} draw
 */
export function paged({ query, signal }, { path, filters, empty, everySeconds }, draw) {
  const cursor = query.get("cursor");
  const address = (/** @type {string} */ cursor) =>
    withQuery(location.hash.split("?")[0] || "#/", { ...Object.fromEntries(query), cursor });
  const drawPage = (/** @type {P} */ page) => [
    page.data.length ? draw(page) : note(cursor ? "There is no more." : empty),
    (cursor || page.next_cursor) &&
      el(
        "nav",
        { className: "pages", ariaLabel: "Pages" },
        cursor && link(address(""), "← First page"),
        page.next_cursor && el("a", { href: address(page.next_cursor), rel: "next" }, "Next page →"),
      ),
  ];
  return live(withQuery(path, { ...filters, limit: PAGE_SIZE, cursor }), signal, drawPage, everySeconds);
}
