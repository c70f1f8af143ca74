// Buying one offer, and offering a position.

import { available, me, mine } from "../client/account.js";
import { get, withQuery } from "../client/api.js";
import { InputError, isZero, money, sum, units } from "../client/money.js";
import { mostPrice, withPremium } from "../client/prices.js";
import { el } from "../ui/dom.js";
import { decimalInput, select } from "../ui/fields.js";
import { count, day, repayment } from "../ui/format.js";
import { standing } from "../ui/listing.js";
import { live } from "../ui/live.js";
import { submissionForm } from "../ui/submission-form.js";
import { card, facts, heading, link, note } from "../ui/parts.js";
import { reloadView } from "../ui/shell.js";

/** @import { Investment, Listing, Offer, Page, Visit } from "../types.js" */

/** @type {Record<string, string>} */
const ENDINGS = {
  standing_changed: "The loan fell behind or caught up.",
  rescheduled: "The loan has a new plan.",
  reversed: "A repayment was reversed.",
  written_off: "The loan was written off.",
  repaid: "It has been repaid.",
  not_tradable: "The loan can no longer be traded.",
  position_transferred: "The position was transferred.",
};

/** Why it cannot be bought. @param {Offer} offer */
export const ending = ({ end_reason, status }) => ENDINGS[end_reason ?? ""] ?? `It is ${status}.`;

/** "-2" becomes "2% discount". @param {string} percent */
export function premium(percent) {
  if (isZero(percent)) return "at face value";
  return percent.startsWith("-") ? `${percent.slice(1)}% discount` : `${percent}% premium`;
}

/** @param {Visit} visit */
export async function showBuying({ id, signal }) {
  const path = `/v1/offers/${id}`;
  /** @type {Offer} */
  const offer = await get(path, signal);
  const instead = offer.status !== "open" ? note(`This offer cannot be bought. ${ending(offer)}`) : offer.seller_id && note("This is ", link("#/market?show=offers", "your own offer"), ".");
  return [
    heading(offer.title, standing({ ...offer, status: "repaying" })),
    el("div", "halves", card("The offer", live(path, signal, terms, 10)), card("Buy", instead || buying(offer, path, signal))),
  ];
}

/** @param {Offer} offer */
function terms(offer) {
  const amount = (/** @type {string} */ amount) => money(amount, offer.currency);
  return [
    facts([
      ["Principal", `${amount(offer.principal)}, ${premium(offer.premium)}`],
      ["Accrued interest", amount(offer.accrued_interest)],
      ["Price today", el("strong", {}, amount(offer.price))],
      ["Yield a year", offer.yield_to_maturity && `${offer.yield_to_maturity}% after fees, if the borrower pays on time`],
      ["Rate", `${offer.annual_rate}%`],
      ["Grade", offer.grade],
      ["Repayment", repayment(offer.repayment)],
      ["Last payment", offer.matures_on && `${day(offer.matures_on)}, in ${count(offer.remaining_months, "month")}`],
      ["Given a new plan", offer.rescheduled_on && day(offer.rescheduled_on)],
    ]),
    note(link(`#/listings/${offer.listing_id}`, "Read the listing")),
  ];
}

/** @param {Offer} offer @param {string} path @param {AbortSignal} signal */
function buying({ id, currency, title, principal: all }, path, signal) {
  return submissionForm({
    subject: id,
    signal,
    fields: decimalInput("Principal", "principal", { required: true, defaultValue: all }, "You can buy a part."),
    button: "Review purchase",
    async prepare(values) {
      const principal = values.amount("principal", currency) ?? "0";
      // The price grows each day, and the page may have been open for long.
      /** @type {Offer} */
      const offer = await get(path, signal);
      if (offer.status !== "open") throw new InputError(`This offer can no longer be bought. ${ending(offer)}`);
      if (units(principal) > units(offer.principal)) throw new InputError(`Only ${money(offer.principal, currency)} is left.`);
      const [max_price, shown] = [mostPrice(offer, principal), money(principal, currency)];
      return {
        question: {
          title: `Buy ${shown} of this loan?`,
          facts: [
            ["Loan", title],
            [`Principal, ${premium(offer.premium)}`, money(withPremium(principal, offer.premium, offer.price), currency)],
            ["With accrued interest, at most", el("strong", {}, money(max_price, currency))],
            ["Yield a year, if paid on time", offer.yield_to_maturity && `${offer.yield_to_maturity}%`],
            ["Available in your wallet", money(available(currency), currency)],
          ],
          warning: `${offer.standing === "current" ? "" : "This loan is late. "}A purchase is final, and the borrower might not pay.`,
          yes: `Buy ${shown}`,
        },
        submission: { what: `Your purchase of ${shown} in “${title}”`, done: "complete", path: `${path}/purchases`, body: { principal, max_price } },
      };
    },
    onDone: () => go("#/market?show=trades"),
  });
}

/** @param {Visit} visit */
export async function showSelling({ id, signal }) {
  /** @type {[Listing, Page<Investment>, Page<Offer>]} */
  const [listing, positions, offers] = await Promise.all([
    get(`/v1/listings/${id}`, signal),
    get(withQuery(mine("investments"), { listing_id: id }), signal),
    get(withQuery("/v1/offers", { listing_id: id, seller_id: me.id, limit: "100" }), signal),
  ]);
  const [position, { currency, title, seller_fee, min_premium, max_premium }] = [positions.data[0], listing];
  if (!position) return [heading(title), note("You hold nothing of this loan.")];
  const form = submissionForm({
    subject: `offer-${id}`,
    signal,
    fields: [
      decimalInput("Principal", "principal", { required: true, defaultValue: offers.data.length ? "" : position.principal_outstanding }),
      select("Price", "sign", [["-", "Below face value: a discount"], ["", "Above face value: a premium"]], "-"),
      decimalInput("By how much, in percent", "percent", { placeholder: "0" }, "A discount sells sooner."),
    ],
    button: "Review offer",
    async prepare(values) {
      const principal = values.amount("principal", currency) ?? "0";
      const percent = `${values.text("sign") ?? ""}${values.percent("percent") ?? "0"}`;
      if (units(percent) < units(min_premium)) throw new InputError(`The lowest price allowed is ${premium(min_premium)}.`);
      if (units(percent) > units(max_premium)) throw new InputError(`The highest price allowed is ${premium(max_premium)}.`);
      const shown = money(principal, currency);
      return {
        question: {
          title: `Offer ${shown} of this loan?`,
          facts: [
            ["Loan", title],
            [`Price, ${premium(percent)}`, `${money(withPremium(principal, percent, position.principal_outstanding), currency)} and accrued interest`],
            ["The platform's fee", !isZero(seller_fee) && `${seller_fee}% of the price`],
          ],
          warning: "It earns for you until somebody buys it, and you can cancel until then.",
          yes: `Offer ${shown}`,
        },
        submission: { what: `Your offer of ${shown} in “${title}”`, path: `/v1/listings/${id}/offers`, body: { principal, premium: percent } },
      };
    },
    onDone: () => go("#/market?show=offers"),
  });
  const holding = facts([
    ["Outstanding", money(position.principal_outstanding, currency)],
    ["Already for sale", offers.data.length > 0 && money(sum(offers.data.map((offer) => offer.principal)), currency)],
    ["Rate", `${position.annual_rate}%`],
    ["The platform's fee on a sale", `${seller_fee}%`],
  ]);
  return [heading(title, standing(position)), el("div", "halves", card("Your position", holding), card("Sell", form))];
}

/** Unlike a link, this keeps the notice of the submission that has just succeeded. @param {string} address */
function go(address) {
  history.pushState(null, "", address);
  reloadView();
}
