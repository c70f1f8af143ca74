// What a part of an offer costs. Fullbook has the last word: these only tell the user what to expect.

import { units } from "./money.js";

/** @import { Offer } from "../types.js" */

/** Halves go up. @param {bigint} numerator @param {bigint} denominator */
const nearest = (numerator, denominator) => (2n * numerator + denominator) / (2n * denominator);

/** Works in minor units. @param {string} sample An amount from the API, which has its currency's decimals. */
function minorUnits(sample) {
  const decimals = sample.split(".")[1]?.length ?? 0;
  const read = (/** @type {string} */ amount) => (units(amount) * 10n ** BigInt(decimals)) / units("1");
  function write(/** @type {bigint} */ minor) {
    const digits = String(minor).padStart(decimals + 1, "0");
    return decimals ? `${digits.slice(0, -decimals)}.${digits.slice(-decimals)}` : digits;
  }
  return { read, write };
}

/** @param {string} principal @param {string} premium Percent. @param {string} sample An amount in the same currency. */
export function withPremium(principal, premium, sample) {
  const { read, write } = minorUnits(sample);
  return write(nearest(read(principal) * (units("100") + units(premium)), units("100")));
}

/** The most that `principal` of an offer can cost today. @param {Offer} offer @param {string} principal */
export function mostPrice(offer, principal) {
  const { read, write } = minorUnits(offer.price);
  const [part, whole, accrued] = [read(principal), read(offer.principal), read(offer.accrued_interest)];
  if (part === whole) return offer.price;
  // The offer's interest has been rounded, so it may be up to half a unit more.
  const interest = nearest((2n * accrued + 1n) * part, 2n * whole);
  // Both parts of the price are rounded together with the offer's earlier purchases.
  const rounding = read(offer.principal_sold) > 0n ? 2n : 0n;
  return write(read(withPremium(principal, offer.premium, offer.price)) + interest + rounding);
}
