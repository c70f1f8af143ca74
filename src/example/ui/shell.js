// The frame of a page: its menu, its wallet, and the view that the address names.

import { account, me, signIn } from "../client/account.js";
import { money } from "../client/money.js";
import { resumeSubmissions } from "../client/submissions.js";
import { byId, el, fill } from "./dom.js";
import { failure, loading } from "./live.js";
import { showNotices } from "./notices.js";
import { figures } from "./parts.js";

/** @import { View } from "../types.js" */

let leave = new AbortController();

/** @param {[View, ...View[]]} views In the menu's order. The page opens with the first. */
export async function start(views) {
  showNotices();
  await signIn();
  fill(byId("user"), me.name);
  byId("suspended").hidden = !me.suspended;
  showWallets();
  account.addEventListener("change", showWallets);
  resumeSubmissions();
  addEventListener("hashchange", () => showView(views));
  await showView(views);
}

/** Draws the view anew, for a change that alters more than one of its parts. */
export function reloadView() {
  dispatchEvent(new Event("hashchange"));
}

function showWallets() {
  const wallets = me.wallets.map(({ currency, available, held }) =>
    figures([
      ["Available", money(available, currency)],
      document.body.dataset.user === "investor" && ["Held for bids", money(held, currency)],
    ]),
  );
  fill(byId("wallets"), wallets);
}

/** @param {[View, ...View[]]} views */
async function showView(views) {
  leave.abort();
  leave = new AbortController();
  const { signal } = leave;
  // An id goes into the API's paths, so it may hold nothing but an id's characters.
  const [, path, id = "", query] = /^#\/([\w-]*)(?:\/(\w+))?(?:\?(.*))?$/.exec(location.hash) ?? [];
  const view = views.find((view) => view.path === path) ?? views[0];
  const entry = (/** @type {View} */ { path, title }) =>
    el("a", { href: `#/${path}`, id: `menu-${path}`, ariaCurrent: path === view.path ? "page" : null }, title);
  fill(byId("menu"), views.map(entry));

  const main = byId("view");
  try {
    let content = ((id && view.showOne) || view.show)({ id, query: new URLSearchParams(query), signal });
    if (content instanceof Promise) {
      fill(main, loading());
      content = await content;
    }
    if (signal.aborted) return;
    fill(main, content);
    document.title = `${main.querySelector("h1")?.textContent ?? view.title} · Fullbook example`;
    scrollTo(0, 0);
  } catch (error) {
    if (!signal.aborted) fill(main, failure(error));
  }
}
