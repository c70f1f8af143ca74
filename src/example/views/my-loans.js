// A borrower's applications and loans.

import { me } from "../client/account.js";
import { isZero, money } from "../client/money.js";
import { el } from "../ui/dom.js";
import { count, day } from "../ui/format.js";
import { deadline, fundingBar, standing } from "../ui/listing.js";
import { live, paged } from "../ui/live.js";
import { badge, facts, heading, link, note } from "../ui/parts.js";

/** @import { Listing, Loan, Page, Visit } from "../types.js" */

const POLL_SECONDS = 5;

/** @param {Visit} visit */
export function showMyLoans(visit) {
  const empty = ["You have no loans. ", link("#/apply", "Apply for one.")];
  const list = { path: "/v1/listings", filters: { borrower_id: me.id }, empty, everySeconds: POLL_SECONDS };
  /** Each loan is loaded once, however often the list is drawn. @type {Map<string, HTMLElement>} */
  const dues = new Map();
  const due = (/** @type {string} */ id) => {
    if (!dues.has(id)) dues.set(id, live(`/v1/listings/${id}/loan`, visit.signal, whatIsDue));
    return dues.get(id);
  };
  const tile = (/** @type {Listing} */ listing) =>
    el(
      "a",
      { className: `card tile is-${listing.status}`, id: listing.id, href: `#/listings/${listing.id}` },
      el("div", "spread", el("h2", {}, listing.title), badge(listing.status)),
      note(
        `${money(listing.amount, listing.currency)} at ${listing.annual_rate}% for ${count(listing.term_months, "month")}`,
      ),
      ["open", "funded"].includes(listing.status) && el("div", "funding", fundingBar(listing)),
      listing.status === "repaying" ? due(listing.id) : deadline(listing) && note(deadline(listing)),
    );
  return [
    heading("Your loans", el("a", { className: "button primary", href: "#/apply" }, "Apply for a loan")),
    paged(visit, list, (/** @type {Page<Listing>} */ page) => el("div", "tiles", page.data.map(tile))),
  ];
}

/** @param {Loan} loan */
function whatIsDue(loan) {
  const { arrears, currency, next_payment, next_due_on } = loan;
  return facts([
    ["Standing", standing(loan)],
    isZero(arrears)
      ? ["Next payment", next_payment && next_due_on && `${money(next_payment, currency)} on ${day(next_due_on)}`]
      : ["Overdue", el("span", "bad", money(arrears, currency))],
  ]);
}
