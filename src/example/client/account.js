// The party that is signed in, and its wallets as they change.

import { get } from "./api.js";
import { watch } from "./stream.js";

/** @import { Me, Wallet } from "../types.js" */

/** Set before any view is shown. @type {Me} */
export let me;
/** Emits `change` when the party's wallets or bids have changed, or one of its requests has ended. */
export const account = new EventTarget();

let serverAhead = 0;

export async function signIn() {
  me = await get("/v1/me");
  serverAhead = Date.parse(me.now) - Date.now();
  void watch(mine("stream"), (/** @type {{ wallets: Wallet[] }} */ update) => {
    me.wallets = update.wallets;
    account.dispatchEvent(new Event("change"));
  });
}

/** The path of one of the party's own routes. @param {string} route */
export function mine(route) {
  return `/v1/parties/${me.id}/${route}`;
}

/** Deadlines go by the server's clock, because the device's may be wrong. */
export function serverNow() {
  return Date.now() + serverAhead;
}

/** @param {string} currency */
export function available(currency) {
  return me.wallets.find((wallet) => wallet.currency === currency)?.available ?? "0";
}
