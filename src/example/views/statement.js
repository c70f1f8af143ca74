// Every movement of a party's money.

import { mine } from "../client/account.js";
import { withQuery } from "../client/api.js";
import { isZero, money } from "../client/money.js";
import { el } from "../ui/dom.js";
import { filters, input } from "../ui/fields.js";
import { time, words } from "../ui/format.js";
import { paged } from "../ui/live.js";
import { downloadButton, figures, heading, link, note, table } from "../ui/parts.js";

/** @import { Statement, StatementLine, Visit } from "../types.js" */

/** The kinds whose own name would not be understood. @type {Record<string, string>} */
const KINDS = {
  hold: "Held for a bid",
  release: "Released from a bid",
  investment: "Lent",
  payout: "Loan paid out",
  principal: "Principal repaid",
  purchase: "Bought on the market",
  sale: "Sold on the market",
  seller_fee: "Fee on a sale",
  withdrawal_failed: "Withdrawal returned",
};

/** @param {Visit} visit */
export function showStatement(visit) {
  const [from, to] = [visit.query.get("from"), visit.query.get("to")];
  const list = {
    path: mine("statement"),
    filters: { from, to, sort: "newest" },
    empty: "No money moved in this period.",
  };
  return [
    heading(
      "Statement",
      filters(
        input("From", "from", { type: "date", value: from ?? "" }),
        input("To", "to", { type: "date", value: to ?? "" }),
        el("button", {}, "Show"),
        downloadButton(withQuery(mine("statement.csv"), { from, to }), "statement.csv", visit.signal),
      ),
    ),
    el("section", "card", paged(visit, list, movements)),
  ];
}

/** @param {Statement} statement */
function movements({ balances, data }) {
  const kind = (/** @type {StatementLine} */ { kind, listing_id }) => {
    const name = KINDS[kind] ?? words(kind);
    return listing_id ? link(`#/listings/${listing_id}`, name) : name;
  };
  const change = (/** @type {string} */ amount, /** @type {string} */ currency) =>
    isZero(amount) ? "–" : money(amount, currency, "exceptZero");
  return [
    balances.map(({ currency, opening, closing }) =>
      figures([
        ["Opening balance", money(opening, currency)],
        ["Closing balance", money(closing, currency)],
      ]),
    ),
    table(data, [
      ["Movement", (line) => [kind(line), note(time(line.posted_at))]],
      ["Available", (line) => change(line.available_change, line.currency), "number"],
      ["Held", (line) => change(line.held_change, line.currency), "number"],
      ["Balance", (line) => money(line.balance, line.currency), "number"],
    ]),
  ];
}
