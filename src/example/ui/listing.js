// How a listing and its loan look, to investors and to its borrower alike.

import { isZero, money, percentOf } from "../client/money.js";
import { watch } from "../client/stream.js";
import { el, fill } from "./dom.js";
import { count, day, time } from "./format.js";
import { badge, card, note, table } from "./parts.js";
import { reloadView } from "./shell.js";

/** @import { Instalment, Listing, Progress, Schedule } from "../types.js" */

/** @param {Listing} listing */
export const isLoan = (listing) => ["repaying", "repaid", "written_off"].includes(listing.status);

/** @param {Listing} listing */
export function fundingBar({ status, amount, raised, remaining, currency }) {
  return [
    el("progress", { max: 100, value: percentOf(raised, amount), ariaLabel: "Funding" }),
    el(
      "p",
      "spread",
      el("span", {}, el("strong", {}, money(raised, currency)), " raised"),
      el("span", "note", status === "open" ? `${money(remaining, currency)} to go` : `of ${money(amount, currency)}`),
    ),
  ];
}

/** Follows the listing's stream. A new status changes what can be done, so it draws the view anew.
 * @param {Listing} listing @param {AbortSignal} signal */
export function liveFunding(listing, signal) {
  const box = el("div", "funding", fundingBar(listing));
  const show = (/** @type {Progress} */ progress) =>
    progress.status === listing.status ? fill(box, fundingBar({ ...listing, ...progress })) : reloadView();
  void watch(`/v1/listings/${listing.id}/stream`, show, signal);
  return box;
}

/** @param {Listing} listing */
export function deadline({ status, opens_at, closes_at }) {
  if (status === "scheduled" && opens_at) return `Opens ${time(opens_at)}`;
  return status === "open" && closes_at ? `Closes ${time(closes_at)}` : "";
}

/** The borrower wrote all of this. @param {Listing} listing */
export function about({ description, documents = [] }) {
  const links = documents
    .filter(({ url }) => /^https:\/\//i.test(url))
    .map(({ title, url }) => el("li", {}, el("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, title)));
  if (!description && !links.length) return null;
  return card(
    "About this loan",
    description && el("p", "written", description),
    links.length > 0 && el("ul", "documents", links),
  );
}

/** @param {{ status: string, standing: string, days_past_due: number }} loan */
export function standing({ status, standing, days_past_due }) {
  if (status !== "repaying") return badge(status);
  if (standing === "current") return badge(standing, "On time");
  return badge(standing, `${standing === "defaulted" ? "In default, " : ""}${count(days_past_due, "day")} late`);
}

/** @param {Schedule} schedule */
export function scheduleTable({ instalments, currency }) {
  const rest = (/** @type {Instalment} */ { owed, payment }) =>
    !isZero(owed) && owed !== payment && note(`${money(owed, currency)} to pay`);
  return table(instalments, [
    ["Due", (row) => [day(row.due_on), " ", row.status !== "upcoming" && badge(row.status)]],
    ["Principal", (row) => money(row.principal, currency), "number"],
    ["Interest", (row) => money(row.interest, currency), "number"],
    ["Payment", (row) => [money(row.payment, currency), rest(row)], "number"],
  ]);
}
