// A borrower's application, with the schedule that it would have.

import { attempt, keepTrying } from "../client/api.js";
import { InputError, money } from "../client/money.js";
import { submit } from "../client/submissions.js";
import { el, fill } from "../ui/dom.js";
import { Values, currencySelect, decimalInput, input, labelled, select } from "../ui/fields.js";
import { REPAYMENT_CHOICES, count, repayment } from "../ui/format.js";
import { scheduleTable } from "../ui/listing.js";
import { failure } from "../ui/live.js";
import { submissionForm } from "../ui/submission-form.js";
import { card, figures, heading, note } from "../ui/parts.js";

/** @import { Preview, Visit } from "../types.js" */

const TYPING_MILLISECONDS = 250;
const FEE_NOTE =
  "The platform sets its fee when it approves the application. The fee is taken from the payout, and raises the APR.";

/** @param {Visit} visit */
export function showApplication({ signal }) {
  const form = submissionForm({
    subject: "application",
    signal,
    fields: [
      input("What is the loan for?", "title", { required: true, maxLength: 200 }),
      currencySelect(),
      decimalInput("Amount", "amount", { required: true }),
      el(
        "div",
        "pair",
        decimalInput("Interest a year, %", "rate", { required: true }),
        input("Term, months", "term", { type: "number", min: "1", max: "480", required: true }),
      ),
      select("Repayment", "repayment", REPAYMENT_CHOICES),
      labelled(
        "Description",
        el("textarea", { name: "description", rows: 4, maxLength: 20_000 }),
        "Investors read this. Leave out who you are.",
      ),
    ],
    button: "Review application",
    prepare: (values) => prepare(values, signal),
    async onDone({ id = "" }) {
      // If the page is closed before this, the application waits as a draft with a button to submit it.
      await submitForReview(id);
      if (!signal.aborted) location.assign(`#/listings/${id}`);
    },
  });
  return [
    heading("Apply for a loan"),
    el("div", "halves", card("Your application", form), card("What you would pay", livePreview(form, signal))),
  ];
}

/** @param {string} id A draft's. */
export function submitForReview(id) {
  return submit({ subject: id, what: "Your application", done: "sent for review", path: `/v1/listings/${id}/submit` });
}

/** @param {Values} values */
function termsOf(values) {
  const currency = values.text("currency") ?? "";
  const [amount, annual_rate, term_months] = [
    values.amount("amount", currency),
    values.percent("rate"),
    values.integer("term"),
  ];
  if (amount === null || annual_rate === null || term_months === null)
    throw new InputError("Fill in the amount, the interest and the term.");
  return { currency, amount, annual_rate, term_months, repayment: values.text("repayment") ?? "" };
}

/** @param {ReturnType<typeof termsOf>} terms @param {AbortSignal} signal @returns {Promise<Preview>} */
function preview(terms, signal) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(terms) };
  return keepTrying(async () => (await attempt("/v1/schedules/preview", request)).json(), signal);
}

/** @param {Values} values @param {AbortSignal} signal @returns {ReturnType<Parameters<typeof submissionForm>[0]["prepare"]>} */
async function prepare(values, signal) {
  const [terms, title] = [termsOf(values), values.text("title")];
  const { total_interest } = await preview(terms, signal);
  const amount = money(terms.amount, terms.currency);
  return {
    question: {
      title: `Apply for ${amount}?`,
      facts: [
        ["For", title],
        ["Interest", `${terms.annual_rate}% a year for ${count(terms.term_months, "month")}`],
        ["Repayment", repayment(terms.repayment)],
        ["Interest in all", money(total_interest, terms.currency)],
      ],
      warning: "You can withdraw the application until the loan is paid out.",
      yes: "Apply",
    },
    submission: {
      what: `Your application for ${amount}`,
      done: "saved as a draft",
      path: "/v1/listings",
      body: { ...terms, title, description: values.text("description") ?? undefined },
    },
  };
}

/** @param {HTMLFormElement} form @param {AbortSignal} signal */
function livePreview(form, signal) {
  const box = el("div", { className: "stack", id: "preview" });
  let [timer, latest] = [0, new AbortController()];
  async function show() {
    latest.abort();
    latest = new AbortController();
    const outdated = AbortSignal.any([signal, latest.signal]);
    try {
      const schedule = await preview(termsOf(new Values(form)), outdated);
      if (!outdated.aborted) fill(box, cost(schedule), note(FEE_NOTE), scheduleTable(schedule));
    } catch (error) {
      if (!outdated.aborted) fill(box, error instanceof InputError ? note(error.message) : failure(error));
    }
  }
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(show, TYPING_MILLISECONDS);
  });
  void show();
  return box;
}

/** @param {Preview} preview */
function cost({ instalments, total_interest, apr, currency }) {
  return figures([
    ["First payment", money(instalments[0]?.payment ?? "0", currency)],
    ["Interest in all", money(total_interest, currency)],
    ["APR before fees", apr ? `${apr}%` : "–"],
  ]);
}
