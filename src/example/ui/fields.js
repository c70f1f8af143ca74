// Form fields, and reading what was typed into them.

import { withQuery } from "../client/api.js";
import { InputError, parseAmount } from "../client/money.js";
import { BANK_ACCOUNTS } from "../platform.js";
import { el } from "./dom.js";

/** @import { Content } from "../types.js" */

/** @param {string} label @param {HTMLElement} control @param {Content} [hint] */
export function labelled(label, control, hint) {
  return el("label", "field", el("span", {}, label), control, hint && el("small", "note", hint));
}

/** @param {string} label @param {string} name @param {Partial<HTMLInputElement>} properties @param {Content} [hint] */
export function input(label, name, properties = {}, hint = undefined) {
  return labelled(label, el("input", { name, id: name, autocomplete: "off", ...properties }), hint);
}

/** For money and rates. `type="number"` would make a float of them. @type {typeof input} */
export function decimalInput(label, name, properties = {}, hint = undefined) {
  return input(label, name, { inputMode: "decimal", maxLength: 30, ...properties }, hint);
}

/** @param {string} label @param {string} name @param {[value: string, text: string][]} choices @param {string | null} [chosen] */
export function select(label, name, choices, chosen) {
  const options = choices.map(([value, text]) =>
    el("option", { value, selected: value === chosen, defaultSelected: value === chosen }, text),
  );
  return labelled(label, el("select", { name, id: name }, options));
}

/** Asks only if there is a choice. @param {string[]} currencies */
export function currencySelect(currencies = BANK_ACCOUNTS.map((account) => account.currency)) {
  if (currencies.length === 1) return el("input", { type: "hidden", name: "currency", value: currencies[0] });
  return select(
    "Currency",
    "currency",
    currencies.map((currency) => [currency, currency]),
  );
}

/** Puts its fields into the address, from where the view reads them. @param {Content[]} fields */
export function filters(...fields) {
  const form = el("form", { className: "filters", role: "search" }, fields);
  const apply = (/** @type {Event} */ event) => {
    event.preventDefault();
    const values = /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form)));
    location.hash = withQuery(location.hash.split("?")[0] || "#/", values);
  };
  form.onsubmit = apply;
  // A field that is typed into waits for its form's button or for Enter.
  form.onchange = (event) => event.target instanceof HTMLSelectElement && apply(event);
  return form;
}

/** What a form holds. Each reader gives `null` for an empty field, and names the label of a wrong one. */
export class Values {
  /** @param {HTMLFormElement} form */
  constructor(form) {
    this.form = form;
    this.data = new FormData(form);
  }

  /** @param {string} name */
  text(name) {
    return String(this.data.get(name) ?? "").trim() || null;
  }

  /** @param {string} name @param {string} currency */
  amount(name, currency) {
    return this.#parse(name, (text) => parseAmount(text, currency));
  }

  /** @param {string} name */
  percent(name) {
    return this.#parse(name, (text) => {
      const percent = text.replace(",", ".").replace(/\s*%$/, "");
      if (!/^\d+(\.\d{1,4})?$/.test(percent)) throw new InputError("Write a percentage such as 8.5.");
      return percent;
    });
  }

  /** @param {string} name */
  integer(name) {
    return this.#parse(name, Number);
  }

  /** @template T @param {string} name @param {(text: string) => T} parse */
  #parse(name, parse) {
    const text = this.text(name);
    try {
      return text === null ? null : parse(text);
    } catch (error) {
      const label = this.form.querySelector(`label:has([name=${name}]) > span`)?.textContent;
      throw error instanceof InputError ? new InputError(`${label}: ${error.message}`) : error;
    }
  }
}
