// Forms and buttons that make a submission. They first show it as it was understood, and ask.

import { account } from "../client/account.js";
import { InputError } from "../client/money.js";
import { isOpen, submissions, submit } from "../client/submissions.js";
import { el, fill } from "./dom.js";
import { Values } from "./fields.js";
import { failure } from "./live.js";
import { facts, note } from "./parts.js";

/** @import { Answer, NewSubmission } from "../client/submissions.js" */
/** @import { Content } from "../types.js" */
/** @typedef {{ title: string, facts: [string, Content][], warning?: Content, yes: string }} Question */

/**
 * @param {object} form
 * @param {string} form.subject The form is off while a submission about it is open, also after a reload.
 * @param {AbortSignal} form.signal
 * @param {Content} [form.fields]
 * @param {string} form.button
 * @param {(values: Values) => Promise<{ question: Question, submission: Omit<NewSubmission, "subject"> }>} form.prepare
 * @param {(answer: Answer) => unknown} [form.onDone]
 */
export function submissionForm({ subject, signal, fields, button, prepare, onDone }) {
  const problem = el("div");
  const fieldset = el("fieldset", {}, fields, problem, el("button", "primary", button));
  const waiting = note(
    "Your last request has no answer yet. You can send another once it has. It is safe to reload the page.",
  );
  const form = el("form", "submission", fieldset, waiting);

  function showState() {
    fieldset.disabled = isOpen(subject);
    waiting.hidden = !fieldset.disabled;
  }
  showState();
  submissions.addEventListener("report", showState, { signal });
  account.addEventListener("change", showState, { signal });
  addEventListener("storage", showState, { signal });

  let isBusy = false;
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (isBusy) return;
    isBusy = true;
    fill(problem);
    try {
      const { question, submission } = await prepare(new Values(form));
      const answer = !signal.aborted && (await confirm(question)) && (await submit({ ...submission, subject }));
      if (!answer) return;
      form.reset();
      await onDone?.(answer);
    } catch (error) {
      if (error instanceof InputError) fill(problem, el("p", { className: "error", role: "alert" }, error.message));
      else if (!signal.aborted) fill(problem, failure(error));
    } finally {
      isBusy = false;
    }
  };
  return form;
}

/** @param {Question} question @returns {Promise<boolean>} */
export function confirm({ title, facts: items, warning, yes }) {
  // "Back" has the focus, so that pressing Enter twice confirms nothing.
  const buttons = [
    el("button", { autofocus: true }, "Back"),
    el("button", { className: "primary", value: "yes" }, yes),
  ];
  const form = el("form", { method: "dialog", className: "buttons" }, buttons);
  const dialog = el(
    "dialog",
    { ariaLabel: title },
    el("h2", {}, title),
    facts(items),
    warning && el("p", {}, warning),
    form,
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}
