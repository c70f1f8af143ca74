// A bar for each month of the payments that an investor expects.

import { money, percentOf, units } from "../client/money.js";
import { el } from "./dom.js";
import { month } from "./format.js";
import { table } from "./parts.js";

/** @import { ExpectedPayment } from "../types.js" */

const MONTHS_DRAWN = 24;

/** @param {[ExpectedPayment, ...ExpectedPayment[]]} payments In order. @param {string} currency */
export function paymentsChart(payments, currency) {
  const byMonth = new Map(payments.map((payment) => [payment.month, payment]));
  const last = payments.at(-1)?.month ?? "";
  // A month without a payment keeps its place, or the bars would misstate when the money comes.
  const months = Array.from({ length: MONTHS_DRAWN }, (_, index) => monthsAfter(payments[0].month, index)).filter(
    (name) => name <= last,
  );
  const highest = months
    .map((name) => byMonth.get(name)?.payment ?? "0")
    .reduce((a, b) => (units(a) > units(b) ? a : b));

  const part = (/** @type {string} */ className, /** @type {string} */ amount) => {
    const block = el("div", className);
    block.style.height = `${percentOf(amount, highest)}%`;
    return block;
  };
  const bars = months.map((name) => {
    const { payment = "0", principal = "0", interest = "0" } = byMonth.get(name) ?? {};
    const title = `${month(name)}: ${money(payment, currency)}`;
    return el(
      "div",
      { className: "bar", title },
      part("interest", interest),
      part("principal", principal),
      el("span", {}, month(name)),
    );
  });
  const key = [el("span", "principal", "Principal"), el("span", "interest", "Interest")];
  return [
    el("p", "legend note", el("span", {}, money(highest, currency)), key),
    el(
      "div",
      { className: "chart", role: "img", ariaLabel: "Expected payments by month. The table below has the figures." },
      bars,
    ),
    el(
      "details",
      {},
      el("summary", {}, "Every month as a table"),
      table(payments, [
        ["Month", (row) => month(row.month)],
        ["Principal", (row) => money(row.principal, currency), "number"],
        ["Interest", (row) => money(row.interest, currency), "number"],
        ["Payment", (row) => money(row.payment, currency), "number"],
      ]),
    ),
  ];
}

/** @param {string} first Such as 2030-01. @param {number} months */
function monthsAfter(first, months) {
  const date = new Date(first);
  date.setUTCMonth(date.getUTCMonth() + months);
  return date.toISOString().slice(0, "2030-01".length);
}
