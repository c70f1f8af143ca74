// Amounts are decimal strings. They are read, written and added without ever being a float.

import { LOCALE } from "../platform.js";

/** No currency has more. */
const MOST_DECIMALS = 4;

/** What a user typed cannot be used. The message says why. */
export class InputError extends Error {}

/** @param {string} amount */
const decimalsOf = (amount) => amount.split(".")[1]?.length ?? 0;

/** @param {string} currency */
function usualDecimals(currency) {
  return new Intl.NumberFormat(LOCALE, { style: "currency", currency }).resolvedOptions().maximumFractionDigits ?? 2;
}

/**
 * Writes every digit of the string, so nothing is rounded.
 * @param {string} amount @param {string} currency @param {"auto" | "exceptZero"} signDisplay
 */
export function money(amount, currency, signDisplay = "auto") {
  const minimumFractionDigits = Math.max(decimalsOf(amount), usualDecimals(currency));
  const format = new Intl.NumberFormat(LOCALE, { style: "currency", currency, minimumFractionDigits, signDisplay });
  return format.format(/** @type {`${number}`} */ (amount));
}

/**
 * Reads `2500`, `2,500.00`, `2 500,00` and `2.500,00` alike. It refuses `2.500`, which some people
 * write for 2500 and others for 2.50.
 * @param {string} typed @param {string} currency
 * @returns {string} As the API takes it.
 */
export function parseAmount(typed, currency) {
  const text = typed.replace(/[\s'’]|^\s*\p{Sc}|\p{Sc}\s*$/gu, "");
  const [, whole, fraction] =
    /^(\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.(\d+))?$/.exec(text) ??
    /^(\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,(\d+))?$/.exec(text) ??
    [];
  if (whole === undefined) throw new InputError("Write an amount such as 250 or 1,250.50.");
  const digits = whole.replace(/\D/g, "");
  if (fraction && fraction.length > Math.max(2, usualDecimals(currency))) {
    const hint = fraction.length === 3 ? ` For thousands, write ${BigInt(digits + fraction)}.` : "";
    throw new InputError(`“${text}” has more decimals than ${currency} has.${hint}`);
  }
  return fraction ? `${digits}.${fraction}` : digits;
}

/** An integer for comparing amounts. @param {string} amount */
export function units(amount, decimals = MOST_DECIMALS) {
  const [whole = "", fraction = ""] = amount.split(".");
  return BigInt(whole + fraction.padEnd(decimals, "0"));
}

/** @param {string} amount */
export const isZero = (amount) => units(amount) === 0n;

/** @param {string[]} amounts None is below zero. */
export function sum(amounts) {
  const decimals = Math.max(0, ...amounts.map(decimalsOf));
  const digits = String(amounts.reduce((total, amount) => total + units(amount, decimals), 0n)).padStart(
    decimals + 1,
    "0",
  );
  return decimals ? `${digits.slice(0, -decimals)}.${digits.slice(-decimals)}` : digits;
}

/** For drawing bars. It rounds down, so only a full listing shows 100. @param {string} part @param {string} whole */
export function percentOf(part, whole) {
  return isZero(whole) ? 0 : Number((units(part) * 1000n) / units(whole)) / 10;
}
