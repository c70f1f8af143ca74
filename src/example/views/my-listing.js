// One of a borrower's applications, until it is paid out.

import { get } from "../client/api.js";
import { isZero, money } from "../client/money.js";
import { submit } from "../client/submissions.js";
import { el } from "../ui/dom.js";
import { count, repayment } from "../ui/format.js";
import { about, deadline, isLoan, liveFunding } from "../ui/listing.js";
import { confirm } from "../ui/submission-form.js";
import { badge, button, card, facts, heading, link, note } from "../ui/parts.js";
import { submitForReview } from "./apply.js";
import { myLoan } from "./my-loan.js";

/** @import { Listing, Visit } from "../types.js" */

/** @type {Record<string, string>} */
const WHAT_NEXT = {
  draft: "This is a draft. The platform reviews it once you submit it.",
  in_review: "The platform is reviewing your application.",
  scheduled: "Your application is approved, and will open for bids.",
  open: "Investors are bidding.",
  funded: "Your loan is funded. The platform pays it into your wallet once all bids are final.",
  declined: "The platform has declined your application.",
  cancelled: "This application was withdrawn.",
  expired: "This listing ended without a loan.",
};

/** @param {Visit} visit */
export async function showMyListing(visit) {
  /** @type {Listing} */
  const listing = await get(`/v1/listings/${visit.id}`, visit.signal);
  const body = isLoan(listing)
    ? myLoan(listing, visit)
    : [el("div", "halves", progress(listing, visit.signal), card("Terms", terms(listing))), about(listing)];
  return [link("#/listings", "← Your loans"), heading(listing.title, badge(listing.status)), body];
}

/** @param {Listing} listing @param {AbortSignal} signal */
function progress(listing, signal) {
  const { id, status, title } = listing;
  async function withdraw() {
    const warning = "Investors get their bids back. This cannot be undone.";
    if (await confirm({ title: "Withdraw this application?", facts: [["For", title]], warning, yes: "Withdraw" })) {
      await submit({
        subject: id,
        what: `Your application “${title}”`,
        done: "withdrawn",
        path: `/v1/listings/${id}/cancel`,
      });
    }
  }
  const hasEnded = ["declined", "cancelled", "expired"].includes(status);
  return card(
    "Funding",
    el("p", {}, WHAT_NEXT[status]),
    listing.decline_reason && el("p", "written", `Its reason: ${listing.decline_reason}`),
    !hasEnded && [
      liveFunding(listing, signal),
      deadline(listing) && note(deadline(listing)),
      el(
        "div",
        "buttons",
        status === "draft" && button("Submit for review", () => submitForReview(id), "primary"),
        button("Withdraw application", withdraw),
      ),
    ],
  );
}

/** @param {Listing} listing */
function terms(listing) {
  const { currency, late_fee, late_rate } = listing;
  const isApproved = ["scheduled", "open", "funded", "expired"].includes(listing.status);
  return facts([
    ["Amount", money(listing.amount, currency)],
    ["Interest", `${listing.annual_rate}% a year for ${count(listing.term_months, "month")}`],
    ["Repayment", repayment(listing.repayment)],
    ["Fee, taken from the payout", isApproved ? `${listing.origination_fee}%` : "Set on approval"],
    ["Interest on late principal", !isZero(late_rate) && `${late_rate}% a year`],
    ["Late fee", !isZero(late_fee) && `${money(late_fee, currency)} after ${count(listing.grace_days, "day")}`],
  ]);
}
