// Rules that bid for an investor.

import { mine } from "../client/account.js";
import { get } from "../client/api.js";
import { isZero, money } from "../client/money.js";
import { submit } from "../client/submissions.js";
import { el } from "../ui/dom.js";
import { currencySelect, decimalInput, input } from "../ui/fields.js";
import { count } from "../ui/format.js";
import { paged } from "../ui/live.js";
import { confirm, submissionForm } from "../ui/submission-form.js";
import { badge, button, card, facts, heading, link, note } from "../ui/parts.js";

/** @import { Page, Rule, Visit } from "../types.js" */

/** @param {Visit} visit */
export function showRules(visit) {
  const empty = "You have no rules. A rule bids for you on each matching listing that opens after you make it.";
  const rules = paged(visit, { path: mine("autoinvest"), empty }, (/** @type {Page<Rule>} */ page) =>
    page.data.map(ruleCard),
  );
  return [heading("Auto-invest"), el("div", "halves", rules, card("New rule", ruleForm(visit.signal)))];
}

/** @param {Visit} visit */
export async function showRule({ id, signal }) {
  const rule = await get(`/v1/autoinvest/${id}`, signal);
  return [
    link("#/autoinvest", "← Auto-invest"),
    heading("Change a rule"),
    el("div", "halves", card("Rule", ruleForm(signal, rule))),
  ];
}

/** @param {Omit<Rule, "id" | "status" | "total" | "outstanding">} rule @returns {[string, string][]} */
function terms({ currency, grades, min_rate, max_term_months, max_outstanding, cash_reserve }) {
  return [
    ["Grades", grades.join(", ") || "Any"],
    ["Interest", min_rate ? `At least ${min_rate}%` : "Any"],
    ["Term", max_term_months ? `At most ${count(max_term_months, "month")}` : "Any"],
    ["Most lent at a time", max_outstanding ? money(max_outstanding, currency) : "No limit"],
    ["Leaves in the wallet", isZero(cash_reserve) ? "" : money(cash_reserve, currency)],
  ];
}

/** @param {Rule} rule */
function ruleCard(rule) {
  const amount = money(rule.amount_per_listing, rule.currency);
  const submission = { subject: rule.id, what: `Your rule of ${amount} a listing`, path: `/v1/autoinvest/${rule.id}` };
  const [label, action] = rule.status === "active" ? ["Pause", "pause"] : ["Resume", "resume"];
  async function remove() {
    const question = {
      title: "Delete this rule?",
      facts: terms(rule),
      warning: "The bids that it has made stay.",
      yes: "Delete",
    };
    if (await confirm(question)) await submit({ ...submission, method: "DELETE", done: "deleted" });
  }
  return el(
    "section",
    "card rule",
    el("div", "spread", el("h2", {}, `${amount} a listing`), badge(rule.status)),
    facts([...terms(rule), ["Bid so far", money(rule.total, rule.currency)]]),
    el(
      "div",
      "buttons",
      el("a", { className: "button", href: `#/autoinvest/${rule.id}` }, "Change"),
      button(label, () => submit({ ...submission, path: `${submission.path}/${action}` })),
      button("Delete", remove),
    ),
  );
}

/** @param {AbortSignal} signal @param {Rule} [rule] The one to change. */
function ruleForm(signal, rule) {
  const filled = (/** @type {string | number | null | undefined} */ value) => ({ defaultValue: String(value ?? "") });
  return submissionForm({
    subject: rule?.id ?? "new rule",
    signal,
    fields: [
      currencySelect(rule && [rule.currency]),
      decimalInput("Amount for each listing", "amount", { required: true, ...filled(rule?.amount_per_listing) }),
      note("Leave any of these empty for no limit."),
      el(
        "div",
        "pair",
        decimalInput("Lowest interest, %", "min_rate", filled(rule?.min_rate)),
        input("Longest term, months", "max_term", {
          type: "number",
          min: "1",
          max: "480",
          ...filled(rule?.max_term_months),
        }),
        decimalInput("Most lent at a time", "max_outstanding", filled(rule?.max_outstanding)),
        decimalInput("Leave in the wallet", "reserve", filled(rule?.cash_reserve)),
      ),
      input("Grades", "grades", filled(rule?.grades.join(", ")), "Such as A, B"),
    ],
    button: "Review rule",
    async prepare(values) {
      const currency = values.text("currency") ?? "";
      const body = {
        currency,
        amount_per_listing: values.amount("amount", currency) ?? "0",
        min_rate: values.percent("min_rate"),
        max_term_months: values.integer("max_term"),
        max_outstanding: values.amount("max_outstanding", currency),
        cash_reserve: values.amount("reserve", currency) ?? "0",
        grades:
          values
            .text("grades")
            ?.toUpperCase()
            .match(/[^\s,]+/g) ?? [],
      };
      const amount = money(body.amount_per_listing, currency);
      const target = rule
        ? { method: "PATCH", path: `/v1/autoinvest/${rule.id}`, done: "changed" }
        : { path: mine("autoinvest") };
      return {
        question: { title: `Bid ${amount} on each matching listing?`, facts: terms(body), yes: "Save the rule" },
        submission: { what: `Your rule of ${amount} a listing`, body, ...target },
      };
    },
    onDone: () => rule && !signal.aborted && location.assign("#/autoinvest"),
  });
}
