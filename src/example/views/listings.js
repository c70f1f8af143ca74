// The listings that an investor can browse.

import { el } from "../ui/dom.js";
import { filters, input, select } from "../ui/fields.js";
import { count } from "../ui/format.js";
import { deadline, fundingBar } from "../ui/listing.js";
import { paged } from "../ui/live.js";
import { badge, figures, heading, note } from "../ui/parts.js";

/** @import { Listing, Page, Visit } from "../types.js" */

/** A stream for each listing would use up the browser's connections. */
const POLL_SECONDS = 3;

/** @type {[string, string][]} */
const STATUSES = [
  ["open", "Open for bids"],
  ["scheduled", "Opening soon"],
  ["funded,repaying,repaid,written_off,expired", "Closed"],
];
/** @type {[string, string][]} */
const ORDERS = [
  ["newest", "Newest"],
  ["closing_soonest", "Closing soonest"],
  ["highest_rate", "Highest rate"],
];

/** @param {Visit} visit */
export function showListings(visit) {
  const [q, status, sort] = [visit.query.get("q"), visit.query.get("status") ?? "open", visit.query.get("sort")];
  const empty = q ? "No listing matches your search." : "There are no such listings at the moment.";
  const list = { path: "/v1/listings", filters: { q, status, sort }, empty, everySeconds: POLL_SECONDS };
  return [
    heading(
      "Listings",
      filters(
        input("Search", "q", { type: "search", value: q ?? "", maxLength: 200, placeholder: "Title or description" }),
        select("Show", "status", STATUSES, status),
        select("Order", "sort", ORDERS, sort),
      ),
    ),
    paged(visit, list, (/** @type {Page<Listing>} */ page) => el("div", "tiles", page.data.map(tile))),
  ];
}

/** @param {Listing} listing */
function tile(listing) {
  return el(
    "a",
    { className: `card tile is-${listing.status}`, id: listing.id, href: `#/listings/${listing.id}` },
    el("div", "spread", el("h2", {}, listing.title), badge(listing.status)),
    keyFigures(listing),
    el("div", "funding", fundingBar(listing)),
    note(deadline(listing) || "Closed for bids"),
  );
}

/** @param {Listing} listing */
export function keyFigures(listing) {
  return figures([
    ["Interest a year", el("span", "rate", `${listing.annual_rate}%`)],
    ["Term", count(listing.term_months, "month")],
    ["Grade", listing.grade ?? "None"],
  ]);
}
