// Dates, periods and the API's names, as people read them.

import { LOCALE } from "../platform.js";

/** @type {Record<string, string>} */
const REPAYMENTS = {
  annuity: "Equal monthly payments",
  equal_principal: "Equal principal each month",
  interest_only: "Interest monthly, principal at the end",
  bullet: "Everything at the end",
};
export const REPAYMENT_CHOICES = Object.entries(REPAYMENTS);

/** @param {string} kind */
export const repayment = (kind) => REPAYMENTS[kind] ?? words(kind);

/** `past_due` becomes "Past due". @param {string} name */
export function words(name) {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}

/** A calendar day such as 2030-01-31, which is the same in every time zone. @param {string} date */
export function day(date) {
  return new Date(date).toLocaleDateString(LOCALE, { dateStyle: "medium", timeZone: "UTC" });
}

/** @param {string} yearAndMonth Such as 2030-01. */
export function month(yearAndMonth) {
  return new Date(yearAndMonth).toLocaleDateString(LOCALE, { month: "short", year: "numeric", timeZone: "UTC" });
}

/** In the device's time zone. @param {string} moment */
export function time(moment) {
  return new Date(moment).toLocaleString(LOCALE, { dateStyle: "medium", timeStyle: "short" });
}

/** @param {number} number @param {string} noun */
export function count(number, noun) {
  return `${number.toLocaleString(LOCALE)} ${noun}${number === 1 ? "" : "s"}`;
}

/** In the largest unit that is exact. @param {number} seconds */
export function period(seconds) {
  for (const [unit, length] of Object.entries({ day: 86_400, hour: 3600, minute: 60 })) {
    if (seconds % length === 0) return count(seconds / length, unit);
  }
  return count(seconds, "second");
}

/** In groups of four, as banks print an IBAN or a reference. @param {string} number */
export function grouped(number) {
  return number.replace(/(.{4})(?=.)/g, "$1 ");
}
