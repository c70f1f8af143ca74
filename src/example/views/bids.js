// An investor's bids, and cancelling one.

import { mine, serverNow } from "../client/account.js";
import { money } from "../client/money.js";
import { submit } from "../client/submissions.js";
import { el } from "../ui/dom.js";
import { filters, select } from "../ui/fields.js";
import { time, words } from "../ui/format.js";
import { paged } from "../ui/live.js";
import { confirm } from "../ui/submission-form.js";
import { badge, button, heading, link, note, table } from "../ui/parts.js";

/** @import { Bid, Page, Visit } from "../types.js" */

/** @type {[string, string][]} */
const STATUSES = [
  ["", "All bids"],
  ["accepted", "Holding money"],
  ["invested", "Invested"],
  ["cancelled,released,rejected", "Ended without a loan"],
];

/** @param {Visit} visit */
export function showBids(visit) {
  const status = visit.query.get("status");
  return [
    heading("Your bids", filters(select("Show", "status", STATUSES, status))),
    el("section", "card", bidList(visit, { status }, status ? "You have no such bids." : "You have not bid yet.")),
  ];
}

/** @param {Visit} visit @param {Record<string, string | null>} filters @param {string} empty */
export function bidList(visit, filters, empty) {
  return paged(visit, { path: mine("bids"), filters, empty }, (/** @type {Page<Bid>} */ page) =>
    table(page.data, [
      ["Listing", (bid) => [link(`#/listings/${bid.listing_id}`, bid.listing_title), note(time(bid.created_at))]],
      ["Amount", (bid) => money(bid.amount, bid.currency), "number"],
      ["Status", (bid) => [badge(bid.status), bid.reason && note(words(bid.reason))]],
      ["", cancelling],
    ]),
  );
}

/** @param {Bid} bid */
function cancelling(bid) {
  if (bid.status !== "accepted") return null;
  const until = bid.cancellable_until;
  // The page's idea of the server's time lags a little, and may be before a bid that was just made.
  const now = Math.max(serverNow(), Date.parse(bid.created_at));
  if (!until || Date.parse(until) <= now) return note("Final");
  const amount = money(bid.amount, bid.currency);
  async function cancel() {
    const warning = "The money becomes available again, and others can take your place.";
    if (
      await confirm({
        title: `Cancel your bid of ${amount}?`,
        facts: [["Listing", bid.listing_title]],
        warning,
        yes: "Cancel the bid",
      })
    ) {
      await submit({
        subject: bid.id,
        what: `Your bid of ${amount} on “${bid.listing_title}”`,
        path: `/v1/bids/${bid.id}/cancel`,
      });
    }
  }
  return el("div", "actions", note(`Until ${time(until)}`), button("Cancel", cancel));
}
