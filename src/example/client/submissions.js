// A submission is a request that changes something: a bid, a repayment, a withdrawal.
//
// It gets one idempotency key, and is stored in the browser before it is first sent. It stays there
// until Fullbook itself has said yes or no. So neither a retry nor a reload can make it happen twice.

import { account, me } from "./account.js";
import { ApiError, attempt, backOff, isFinal } from "./api.js";

/**
 * @typedef {object} NewSubmission
 * @property {string} subject While a submission about it is open, no other can be made.
 * @property {string} what The start of a sentence, such as "Your bid of €50.00".
 * @property {string} [done] How that sentence ends on success. By default it gives the answer's `status`.
 * @property {string} path
 * @property {string} [method] POST by default.
 * @property {Record<string, unknown>} [body]
 * @property {string} [ticketPath] Where to get a ticket for each attempt.
 *
 * @typedef {NewSubmission & { key: string, sentAt: number }} Submission
 * @typedef {{ id?: string, status?: string, amount?: string, currency?: string }} Answer
 * @typedef {"sending" | "pending" | "retrying" | "paused" | "unknown" | "elsewhere" | "done" | "refused"} State
 * @typedef {{ submission: Submission, state: State, answer?: Answer, reason?: string }} Report
 */

/** After this long the user may no longer want the submission, so it is sent again only if they say so. */
const RETRY_MILLISECONDS = 10 * 60_000;

/** Emits `report`, whose `detail` is a {@link Report}. */
export const submissions = new EventTarget();

const prefix = () => `fullbook.submission.${me.id}.`;

/** @returns {Submission[]} Those of every tab. */
function stored() {
  const entries = Object.entries(localStorage).filter(([name]) => name.startsWith(prefix()));
  return entries.map(([, submission]) => JSON.parse(submission));
}

/** @param {string} subject */
export function isOpen(subject) {
  return stored().some((submission) => submission.subject === subject);
}

/**
 * @param {NewSubmission} submission
 * @returns {Promise<Answer | undefined>} Nothing unless it succeeded.
 */
export async function submit(submission) {
  if (isOpen(submission.subject)) return undefined;
  // `crypto.randomUUID` needs HTTPS, which a demo on a local network does not have.
  return send(store({ ...submission, key: crypto.getRandomValues(new Uint32Array(4)).join("-") }), false);
}

/** Takes up the submissions that an earlier visit left open. */
export function resumeSubmissions() {
  for (const submission of stored()) void send(submission, true);
}

/** @param {Submission} submission */
export function sendAgain(submission) {
  return send(store(submission), true);
}

/** @param {Submission} submission */
export function discard(submission) {
  localStorage.removeItem(prefix() + submission.key);
  account.dispatchEvent(new Event("change"));
}

/** @param {NewSubmission & { key: string }} keyed @returns {Submission} */
function store(keyed) {
  const submission = { ...keyed, sentAt: Date.now() };
  localStorage.setItem(prefix() + submission.key, JSON.stringify(submission));
  return submission;
}

/** @param {Report} detail */
function report(detail) {
  submissions.dispatchEvent(new CustomEvent("report", { detail }));
}

/** @param {Submission} submission @param {boolean} wasSent Whether an earlier attempt may have had its effect. */
async function send(submission, wasSent) {
  report({ submission, state: wasSent ? "retrying" : "sending" });
  for (let failures = 0; Date.now() - submission.sentAt < RETRY_MILLISECONDS; failures++) {
    if (!localStorage.getItem(prefix() + submission.key)) {
      report({ submission, state: "elsewhere" });
      return undefined;
    }
    let failure;
    try {
      const answer = await sendOnce(submission);
      if (answer.status !== "pending") {
        discard(submission);
        report({ submission, state: "done", answer });
        return answer;
      }
      report({ submission, state: "pending" });
    } catch (error) {
      failure = error;
      const isPaused = error instanceof ApiError && error.problem.code === "paused";
      // A pause refuses this attempt, but says nothing of an earlier one.
      if (error instanceof ApiError && (isRefusal(error) || (isPaused && !wasSent))) {
        discard(submission);
        const reason = isPaused ? "The platform has paused this. Try again later." : error.message;
        // An attempt that is still on its way could yet succeed, unless the refusal was stored under the key.
        const doubt =
          wasSent && !error.problem.bid_id ? " An earlier attempt got no answer, so check before you try again." : "";
        report({ submission, state: "refused", reason: reason + doubt });
        return undefined;
      }
      report({ submission, state: isPaused ? "paused" : "retrying" });
    }
    wasSent = true;
    await backOff(failures, failure);
  }
  report({ submission, state: "unknown" });
  return undefined;
}

/** A request that was garbled, or that made Fullbook fail, may have worked on another attempt. @param {ApiError} error */
function isRefusal(error) {
  return isFinal(error) && !["malformed_request", "internal_error"].includes(error.problem.code);
}

/** @param {Submission} submission @returns {Promise<Answer>} */
async function sendOnce({ key, path, method = "POST", body, ticketPath }) {
  /** @type {Record<string, string>} */
  const headers = { "Idempotency-Key": key, "Content-Type": "application/json" };
  try {
    if (ticketPath) headers["Fullbook-Ticket"] = (await (await attempt(ticketPath, { method: "POST" })).json()).ticket;
  } catch (error) {
    // The listing may have closed after an earlier attempt succeeded. Only the bid's own answer tells.
    if (!isFinal(error)) throw error;
  }
  const response = await attempt(path, { method, headers, body: JSON.stringify(body) });
  return response.status === 204 ? {} : response.json();
}
