// The secondary market: others' offers, what the investor can sell, their own offers and their trades.

import { me, mine } from "../client/account.js";
import { isZero, money } from "../client/money.js";
import { submit } from "../client/submissions.js";
import { el } from "../ui/dom.js";
import { filters, select } from "../ui/fields.js";
import { count, time } from "../ui/format.js";
import { standing } from "../ui/listing.js";
import { paged } from "../ui/live.js";
import { confirm } from "../ui/submission-form.js";
import { badge, button, heading, link, note, table } from "../ui/parts.js";
import { ending, premium, showBuying, showSelling } from "./trading.js";

/** @import { Content, Investment, Offer, Page, Trade, Visit } from "../types.js" */

/** @type {[string, string][]} */
const SORTS = [
  ["highest_yield", "Highest yield"],
  ["lowest_premium", "Largest discount"],
  ["highest_rate", "Highest rate"],
  ["shortest_term", "Shortest term"],
  ["grade", "Grade"],
  ["newest", "Newest"],
];

/** @type {[string, string][]} */
const STANDINGS = [
  ["", "All loans"],
  ["current", "On time"],
  ["late", "Late"],
];

/** @type {[name: string, title: string, show: (visit: Visit) => Content][]} */
const PARTS = [
  ["", "Buy", offers],
  ["sell", "Sell", positions],
  ["offers", "Your offers", ownOffers],
  ["trades", "Your trades", trades],
];

/** @param {Visit} visit */
export function showMarket(visit) {
  const shown = visit.query.get("show") ?? "";
  const tab = (/** @type {(typeof PARTS)[number]} */ [name, title]) =>
    el("a", { href: name ? `#/market?show=${name}` : "#/market", ariaCurrent: name === shown ? "page" : null }, title);
  const sorting = filters(select("Sort by", "sort", SORTS, visit.query.get("sort")), select("Show", "standing", STANDINGS, visit.query.get("standing")));
  const show = PARTS.find(([name]) => name === shown)?.[2] ?? offers;
  return [
    heading("Market", !shown && sorting),
    el("nav", { className: "tabs", ariaLabel: "Market" }, PARTS.map(tab)),
    el("section", "card", show(visit)),
  ];
}

/** An offer's id opens it for buying, and a loan's for selling. @param {Visit} visit */
export const showMarketItem = (visit) => (visit.id.startsWith("lst_") ? showSelling(visit) : showBuying(visit));

/** @param {Visit} visit */
function offers(visit) {
  const asked = { sort: visit.query.get("sort") ?? "highest_yield", standing: visit.query.get("standing") };
  const terms = (/** @type {Offer} */ { grade, annual_rate, remaining_months }) =>
    `${grade ? `Grade ${grade} · ` : ""}${annual_rate}% · ${count(remaining_months, "month")} left`;
  return paged(visit, { path: "/v1/offers", filters: asked, empty: "Nobody is selling such a loan now.", everySeconds: 10 }, (/** @type {Page<Offer>} */ page) =>
    table(page.data, [
      ["Loan", (offer) => [link(`#/market/${offer.id}`, offer.title), note(terms(offer))]],
      ["Standing", (offer) => [standing({ ...offer, status: "repaying" }), offer.seller_id && [" ", badge("own", "Yours")]]],
      ["Principal", (offer) => money(offer.principal, offer.currency), "number"],
      ["Price", (offer) => [money(offer.price, offer.currency), note(premium(offer.premium))], "number"],
      ["Yield", (offer) => (offer.yield_to_maturity ? `${offer.yield_to_maturity}%` : "–"), "number"],
    ]),
  );
}

/** @param {Visit} visit */
function positions(visit) {
  function selling(/** @type {Investment} */ loan) {
    if (isZero(loan.principal_outstanding)) return note("Nothing to sell");
    if (!loan.tradable || loan.standing === "defaulted") return note("Cannot be sold");
    return el("div", "actions", button("Sell", () => (location.hash = `#/market/${loan.listing_id}`)));
  }
  return paged(visit, { path: mine("investments"), empty: "You have no loans yet." }, (/** @type {Page<Investment>} */ page) =>
    table(page.data, [
      ["Loan", (loan) => [link(`#/listings/${loan.listing_id}`, loan.title), note(`${loan.annual_rate}%`)]],
      ["Standing", standing],
      ["Outstanding", (loan) => money(loan.principal_outstanding, loan.currency), "number"],
      ["", selling],
    ]),
  );
}

/** @param {Visit} visit */
function ownOffers(visit) {
  const list = { path: "/v1/offers", filters: { seller_id: me.id, status: "open,sold,cancelled,ended" }, empty: "You have made no offers." };
  return paged(visit, list, (/** @type {Page<Offer>} */ page) =>
    table(page.data, [
      ["Loan", (offer) => [link(`#/listings/${offer.listing_id}`, offer.title), note(time(offer.created_at))]],
      ["Status", (offer) => [badge(offer.status), offer.end_reason && note(ending(offer))]],
      ["Offered", (offer) => [money(offer.offered_principal, offer.currency), note(premium(offer.premium))], "number"],
      ["Sold", (offer) => money(offer.principal_sold, offer.currency), "number"],
      ["For sale", (offer) => (offer.status === "open" ? money(offer.principal, offer.currency) : "–"), "number"],
      ["", cancelling],
    ]),
  );
}

/** @param {Offer} offer */
function cancelling(offer) {
  if (offer.status !== "open") return null;
  const amount = money(offer.principal, offer.currency);
  async function cancel() {
    const warning = "What has not been sold stays yours.";
    if (await confirm({ title: `Cancel your offer of ${amount}?`, facts: [["Loan", offer.title]], warning, yes: "Cancel the offer" })) {
      await submit({ subject: offer.id, what: `Your offer of ${amount} in “${offer.title}”`, path: `/v1/offers/${offer.id}/cancel` });
    }
  }
  return el("div", "actions", button("Cancel", cancel));
}

/** @param {Visit} visit */
function trades(visit) {
  const side = (/** @type {Trade} */ { offer_id, seller_id }) =>
    offer_id ? (seller_id ? "Sold" : "Bought") : seller_id ? "Transferred from you" : "Transferred to you";
  const price = (/** @type {Trade} */ { price, seller_fee, currency }) => [
    price ? money(price, currency) : "–",
    seller_fee && !isZero(seller_fee) && note(`less a fee of ${money(seller_fee, currency)}`),
  ];
  return paged(visit, { path: "/v1/trades", empty: "You have not bought or sold anything yet." }, (/** @type {Page<Trade>} */ page) =>
    table(page.data, [
      ["Trade", (trade) => [link(`#/listings/${trade.listing_id}`, side(trade)), note(time(trade.created_at))]],
      ["Principal", (trade) => money(trade.principal, trade.currency), "number"],
      ["Accrued interest", (trade) => money(trade.accrued_interest, trade.currency), "number"],
      ["Price", price, "number"],
    ]),
  );
}
