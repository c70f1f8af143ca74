// One listing, for an investor: its terms, the form to bid, and later its loan.

import { available } from "../client/account.js";
import { ApiError, get } from "../client/api.js";
import { isZero, money } from "../client/money.js";
import { el } from "../ui/dom.js";
import { decimalInput } from "../ui/fields.js";
import { count, day, period, repayment } from "../ui/format.js";
import { about, deadline, isLoan, liveFunding, scheduleTable, standing } from "../ui/listing.js";
import { live } from "../ui/live.js";
import { submissionForm } from "../ui/submission-form.js";
import { badge, card, facts, heading, link, note } from "../ui/parts.js";
import { bidList } from "./bids.js";
import { keyFigures } from "./listings.js";

/** @import { Listing, Loan, Visit } from "../types.js" */

/** @param {Visit} visit */
export async function showListing(visit) {
  const { id, signal } = visit;
  /** @type {Listing} */
  const listing = await get(`/v1/listings/${id}`, signal);
  const isMyLoan = isLoan(listing) && (await maySeeLoan(id, signal));
  return [
    link("#/listings", "← Listings"),
    heading(listing.title, badge(listing.status)),
    el(
      "div",
      "columns",
      el(
        "section",
        "card",
        keyFigures(listing),
        liveFunding(listing, signal),
        deadline(listing) && note(deadline(listing)),
      ),
      el("aside", {}, isMyLoan ? loanStanding(id, signal) : bidding(listing, signal)),
      about(listing),
      card("Terms", terms(listing)),
    ),
    card("Your bids on this listing", bidList(visit, { listing_id: id }, "You have not bid on this listing.")),
    isMyLoan && card("The whole loan's schedule", live(`/v1/listings/${id}/schedule`, signal, scheduleTable)),
  ];
}

/** Only those who are in a loan may see how it stands. @param {string} id @param {AbortSignal} signal */
async function maySeeLoan(id, signal) {
  try {
    return Boolean(await get(`/v1/listings/${id}/loan`, signal));
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return false;
    throw error;
  }
}

/** @param {Listing} listing */
function terms(listing) {
  const { currency, max_per_investor } = listing;
  return facts([
    ["Amount", money(listing.amount, currency)],
    ["Goes ahead from", listing.min_funding !== listing.amount && money(listing.min_funding, currency)],
    ["Repayment", repayment(listing.repayment)],
    ["Smallest bid", money(listing.min_bid, currency)],
    ["Bids in steps of", money(listing.bid_step, currency)],
    ["Most for one investor", max_per_investor ? money(max_per_investor, currency) : "No limit"],
    ["Bids for one investor", listing.one_bid_per_investor && "One"],
    ["Fee", fee(listing)],
    [
      "Cancelling a bid",
      listing.reflection_seconds ? `Within ${period(listing.reflection_seconds)}` : "Not possible: bids are final",
    ],
  ]);
}

/** @param {Listing} listing */
const fee = ({ servicing_fee }) => (isZero(servicing_fee) ? "None" : `${servicing_fee}% of your interest`);

/** @param {Listing} listing @param {AbortSignal} signal */
function bidding(listing, signal) {
  const { id, title, currency, max_per_investor, reflection_seconds } = listing;
  if (listing.status === "scheduled")
    return card("Not open yet", note(`${deadline(listing)}. The form to bid will appear here.`));
  if (listing.status !== "open")
    return card("Closed for bids", note("This listing takes no bids. ", link("#/listings", "See those that do.")));

  const cap = max_per_investor ? `, up to ${money(max_per_investor, currency)} in all` : "";
  const limits = `At least ${money(listing.min_bid, currency)}, in steps of ${money(listing.bid_step, currency)}${cap}.`;
  const finality = reflection_seconds
    ? `You can cancel your bid within ${period(reflection_seconds)}.`
    : "A bid is final: you cannot cancel it.";
  const form = submissionForm({
    subject: `bid on ${id}`,
    signal,
    fields: [
      decimalInput(`Amount in ${currency}`, "amount", { required: true }, limits),
      el("label", "check", el("input", { type: "checkbox", name: "partial" }), "If less remains, bid what remains"),
    ],
    button: "Review bid",
    async prepare(values) {
      const amount = values.amount("amount", currency) ?? "0";
      const shown = money(amount, currency);
      return {
        question: {
          title: `Bid ${shown}?`,
          facts: [
            ["Listing", title],
            ["Interest", `${listing.annual_rate}% a year for ${count(listing.term_months, "month")}`],
            ["Fee", fee(listing)],
            ["Available in your wallet", money(available(currency), currency)],
          ],
          warning: finality,
          yes: `Bid ${shown}`,
        },
        submission: {
          what: `Your bid of ${shown} on “${title}”`,
          path: `/v1/listings/${id}/bids`,
          body: { amount, allow_partial: values.text("partial") !== null },
          ticketPath: listing.requires_ticket ? `/v1/listings/${id}/tickets` : undefined,
        },
      };
    },
  });
  return card("Place a bid", form, note(finality));
}

/** @param {string} id @param {AbortSignal} signal */
function loanStanding(id, signal) {
  const draw = (/** @type {Loan} */ loan) =>
    facts([
      ["Standing", standing(loan)],
      ["Principal repaid", money(loan.principal_paid, loan.currency)],
      ["Principal to come", money(loan.principal_outstanding, loan.currency)],
      ["Overdue", !isZero(loan.arrears) && money(loan.arrears, loan.currency)],
      [loan.days_past_due ? "Unpaid since" : "Next due", loan.next_due_on && day(loan.next_due_on)],
    ]);
  return card(
    "The whole loan",
    live(`/v1/listings/${id}/loan`, signal, draw),
    note("Your part is in your ", link("#/portfolio", "portfolio"), "."),
  );
}
