// What an investor declares for a year.

import { mine, serverNow } from "../client/account.js";
import { withQuery } from "../client/api.js";
import { isZero, money } from "../client/money.js";
import { filters, select } from "../ui/fields.js";
import { live } from "../ui/live.js";
import { card, downloadButton, facts, heading, note } from "../ui/parts.js";

/** @import { Page, TaxSummary, Visit } from "../types.js" */

const YEARS_OFFERED = 10;

/** @param {Visit} visit */
export function showTax({ query, signal }) {
  const thisYear = new Date(serverNow()).getFullYear();
  const years = Array.from({ length: YEARS_OFFERED }, (_, index) => String(thisYear - index));
  // A tax return is about the year that has ended.
  const year = query.get("year") ?? String(thisYear - 1);
  const draw = (/** @type {Page<TaxSummary>} */ { data }) =>
    data.length
      ? data.map((row) => summary(row, year))
      : card(year, note("You had no interest and no losses in this year."));
  return [
    heading(
      "Tax summary",
      filters(
        select(
          "Year",
          "year",
          years.map((year) => [year, year]),
          year,
        ),
        downloadButton(withQuery(mine("tax-summary.csv"), { year }), `tax-summary-${year}.csv`, signal),
      ),
    ),
    live(withQuery(mine("tax-summary"), { year }), signal, draw),
  ];
}

/** @param {TaxSummary} row @param {string} year */
function summary(row, year) {
  const amount = (/** @type {string} */ amount) => money(amount, row.currency);
  const ifAny = (/** @type {string} */ figure) => !isZero(figure) && amount(figure);
  return card(
    `${year} in ${row.currency}`,
    facts([
      ["Interest, before fees and tax", amount(row.gross_interest)],
      ["Servicing fees", amount(row.servicing_fees)],
      ["Tax withheld", amount(row.tax_withheld)],
      ["Principal written off", amount(row.losses)],
      ["Principal recovered after a write-off", amount(row.recoveries)],
      ["Gains from trades", ifAny(row.trading_gains)],
      ["Losses from trades", ifAny(row.trading_losses)],
      ["Fees on sales", ifAny(row.seller_fees)],
      ["Accrued interest bought", ifAny(row.accrued_interest_bought)],
      ["Accrued interest sold", ifAny(row.accrued_interest_sold)],
    ]),
    note("Each amount counts in the year in which the money moved."),
  );
}
