// A borrower's loan: what is due, repaying, and paying it off.

import { available } from "../client/account.js";
import { get } from "../client/api.js";
import { isZero, money } from "../client/money.js";
import { el } from "../ui/dom.js";
import { decimalInput, select } from "../ui/fields.js";
import { day } from "../ui/format.js";
import { scheduleTable, standing } from "../ui/listing.js";
import { live, paged } from "../ui/live.js";
import { submissionForm } from "../ui/submission-form.js";
import { badge, card, facts, figures, link, note, table } from "../ui/parts.js";
import { reloadView } from "../ui/shell.js";

/** @import { Listing, Loan, Page, Payoff, Repayment, Visit } from "../types.js" */

/** What a payment does with anything beyond what is due. @type {[string, string][]} */
const REDUCE = [
  ["next", "Pays the next instalments ahead"],
  ["term", "Ends the loan sooner"],
  ["payment", "Lowers the monthly payment"],
];

/** @param {Listing} listing @param {Visit} visit */
export function myLoan(listing, visit) {
  const [path, { signal }] = [`/v1/listings/${listing.id}`, visit];
  const drawSummary = (/** @type {Loan} */ loan) => {
    if (loan.status !== listing.status && !signal.aborted) reloadView();
    return summary(loan);
  };
  return [
    el("section", "card totals", live(`${path}/loan`, signal, drawSummary)),
    listing.status !== "repaid" &&
      el(
        "div",
        "halves",
        card("Repay", repayForm(listing, signal)),
        listing.status === "repaying" && card("Pay off", payOff(listing, signal)),
      ),
    card("Schedule", live(`${path}/schedule`, signal, scheduleTable)),
    card(
      "Your payments",
      paged(visit, { path: `${path}/repayments`, empty: "You have made no payments yet." }, payments),
    ),
  ];
}

/** @param {Loan} loan */
function summary(loan) {
  const { arrears, next_payment, next_due_on } = loan;
  const amount = (/** @type {string} */ amount) => money(amount, loan.currency);
  const how =
    loan.collection === "automatic"
      ? "What is due is taken from your wallet. "
      : "Pay what is due here, from your wallet. ";
  return [
    figures([
      !isZero(arrears) && ["Overdue", el("span", "bad", amount(arrears)), "with late charges"],
      isZero(arrears) &&
        !!next_payment && ["Next payment", amount(next_payment), next_due_on && `due on ${day(next_due_on)}`],
      ["Principal to repay", amount(loan.principal_outstanding), `of ${amount(loan.principal)}`],
      [
        "Interest paid",
        amount(loan.interest_paid),
        `${loan.annual_rate}% a year${loan.apr ? `, APR ${loan.apr}%` : ""}`,
      ],
      ["Standing", standing(loan)],
    ]),
    loan.status === "repaying" && note(how, link("#/wallet", "How to deposit")),
  ];
}

/** @param {Listing} listing @param {AbortSignal} signal */
function repayForm({ id, title, currency, status }, signal) {
  return submissionForm({
    subject: `payment of ${id}`,
    signal,
    fields: [
      decimalInput(`Amount in ${currency}`, "amount", { required: true }),
      status === "repaying" && select("Anything more than is due", "reduce", REDUCE),
    ],
    button: "Review payment",
    async prepare(values) {
      const [amount, reduce] = [values.amount("amount", currency) ?? "0", values.text("reduce")];
      const shown = money(amount, currency);
      return {
        question: {
          title: `Repay ${shown}?`,
          facts: [
            ["Loan", title],
            ["Anything more than is due", REDUCE.find(([name]) => name === reduce)?.[1]],
            ["Available in your wallet", money(available(currency), currency)],
          ],
          yes: `Repay ${shown}`,
        },
        submission: {
          what: `Your payment of ${shown} for “${title}”`,
          done: "booked",
          path: `/v1/listings/${id}/repayments`,
          body: { amount, reduce },
        },
      };
    },
  });
}

/** @param {Listing} listing @param {AbortSignal} signal */
function payOff({ id, title, currency }, signal) {
  const path = `/v1/listings/${id}/payoff`;
  /** @param {Payoff} quote @returns {[string, string][]} */
  const parts = (quote) => [
    ["Principal", money(quote.principal, currency)],
    ["Interest until today", money(quote.interest, currency)],
    ["Late fees", isZero(quote.late_fees) ? "" : money(quote.late_fees, currency)],
  ];
  const form = submissionForm({
    subject: `payment of ${id}`,
    signal,
    button: "Review payoff",
    async prepare() {
      // The quote on the page may be yesterday's.
      const quote = /** @type {Payoff} */ (await get(path, signal));
      const shown = money(quote.amount, currency);
      return {
        question: {
          title: `Pay off the loan with ${shown}?`,
          facts: [...parts(quote), ["Available in your wallet", money(available(currency), currency)]],
          yes: `Pay ${shown}`,
        },
        submission: {
          what: `Your payoff of ${shown} for “${title}”`,
          done: "booked",
          path,
          body: { amount: quote.amount },
        },
      };
    },
  });
  const draw = (/** @type {Payoff} */ quote) =>
    facts([...parts(quote), ["Ends the loan today", el("strong", {}, money(quote.amount, currency))]]);
  return [live(path, signal, draw), form];
}

/** @param {Page<Repayment>} page */
function payments(page) {
  return table(page.data, [
    ["Day", (row) => [day(row.value_date), " ", row.reversed_at && badge("reversed")]],
    ["Principal", (row) => money(row.principal, row.currency), "number"],
    ["Interest", (row) => money(row.interest, row.currency), "number"],
    [
      "Paid",
      (row) => [
        money(row.amount, row.currency),
        !isZero(row.late_fees) && note(`with ${money(row.late_fees, row.currency)} of late fees`),
      ],
      "number",
    ],
  ]);
}
