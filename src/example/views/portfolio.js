// What an investor has lent, earned and still expects, and each of their loans.

import { mine } from "../client/account.js";
import { isZero, money, sum } from "../client/money.js";
import { paymentsChart } from "../ui/chart.js";
import { el } from "../ui/dom.js";
import { count, day } from "../ui/format.js";
import { standing } from "../ui/listing.js";
import { live, paged } from "../ui/live.js";
import { card, figures, heading, link, note, table } from "../ui/parts.js";

/** @import { Investment, Page, Portfolio, Visit } from "../types.js" */

/** @param {Visit} visit */
export function showPortfolio(visit) {
  const empty = ["You have no loans yet. A bid becomes one when its ", link("#/listings", "listing"), " is paid out."];
  return [
    heading("Portfolio"),
    !visit.query.has("cursor") &&
      live(mine("portfolio"), visit.signal, (/** @type {Page<Portfolio>} */ page) => page.data.map(summary)),
    card("Your loans", paged(visit, { path: mine("investments"), empty }, loans)),
  ];
}

/** @param {Portfolio} portfolio */
function summary(portfolio) {
  const { currency, arrears, losses, net_annual_return, expected_payments } = portfolio;
  const amount = (/** @type {string} */ amount) => money(amount, currency);
  const [next, ...later] = expected_payments;
  const interestToCome = sum(expected_payments.map((month) => month.interest));
  return [
    el(
      "section",
      "card totals",
      figures([
        [
          "Lent",
          amount(portfolio.invested),
          `in ${count(portfolio.loans, "loan")}; ${amount(portfolio.principal_received)} is back`,
        ],
        ["Earned", amount(portfolio.interest_received), "interest after fees, before tax"],
        ["Return a year", net_annual_return ? `${net_annual_return}%` : "–", "after fees and losses"],
        [
          "To come",
          amount(sum(expected_payments.map((month) => month.payment))),
          `of which ${amount(interestToCome)} is interest`,
        ],
        [
          "Late",
          el("span", isZero(arrears) ? "" : "bad", amount(arrears)),
          isZero(arrears) ? "nothing is overdue" : `on loans with ${amount(portfolio.principal_at_risk)} outstanding`,
        ],
        !isZero(losses) && ["Lost", el("span", "bad", amount(losses)), "written off and not recovered"],
      ]),
    ),
    next && card(`Payments to come in ${currency}`, paymentsChart([next, ...later], currency)),
  ];
}

/** @param {Page<Investment>} page */
function loans(page) {
  const due = (/** @type {Investment} */ { next_due_on, days_past_due }) =>
    next_due_on ? ` · ${days_past_due ? "unpaid since" : "next due"} ${day(next_due_on)}` : "";
  return table(page.data, [
    ["Loan", (loan) => [link(`#/listings/${loan.listing_id}`, loan.title), note(`${loan.annual_rate}%${due(loan)}`)]],
    ["Standing", standing],
    ["Lent", (loan) => money(loan.invested, loan.currency), "number"],
    ["Earned", (loan) => money(loan.interest_received, loan.currency), "number"],
    [
      "Outstanding",
      (loan) => [
        money(loan.principal_outstanding, loan.currency),
        !isZero(loan.losses) && note(`${money(loan.losses, loan.currency)} lost`),
      ],
      "number",
    ],
  ]);
}
