// Says how each submission stands. A notice names its submission and stays above every view, so an outcome
// is neither missed nor taken for that of another listing.

import { connection, isFailing } from "../client/api.js";
import { money, units } from "../client/money.js";
import { discard, submissions, sendAgain } from "../client/submissions.js";
import { byId, el, fill } from "./dom.js";
import { button } from "./parts.js";

/** @import { Report } from "../client/submissions.js" */

export function showNotices() {
  connection.addEventListener("change", () => (byId("offline").hidden = !isFailing()));
  submissions.addEventListener("report", (event) => show(/** @type {CustomEvent<Report>} */ (event).detail));
  // A success has been seen by the time the user moves on. A refusal stays until it is closed.
  addEventListener("hashchange", (event) => event.isTrusted && remove(".is-done"));
}

/** @param {string} selector */
function remove(selector) {
  byId("notices")
    .querySelectorAll(selector)
    .forEach((notice) => notice.remove());
}

/** @param {Report} report */
function show(report) {
  const { submission, state } = report;
  if (state === "sending") remove(".is-done, .is-refused, .is-elsewhere");
  const id = `submission-${submission.key}`;
  const notice = document.getElementById(id) ?? byId("notices").appendChild(el("li", { id }));
  const close = () => notice.remove();
  const giveUp = () => {
    discard(submission);
    close();
  };
  notice.className = `is-${state}`;
  fill(
    notice,
    el("p", {}, sentence(report)),
    state === "unknown" && [button("Send again", () => sendAgain(submission)), button("Discard", giveUp)],
    ["done", "refused", "elsewhere"].includes(state) && button("Close", close),
  );
}

/** @param {Report} report */
function sentence({ submission: { what, done, body }, state, answer = {}, reason }) {
  switch (state) {
    case "sending":
      return `${what} is being sent …`;
    case "pending":
      return `${what} has arrived, and is waiting for its turn …`;
    case "retrying":
      return `${what} has no answer yet. It is being sent again, and cannot happen twice …`;
    case "paused":
      return `${what} has no answer yet, and the platform has paused such requests. It is being sent again, and cannot happen twice …`;
    case "unknown":
      return `${what} got no answer. Sending it again cannot make it happen twice. Before you discard it, check whether it went through.`;
    case "elsewhere":
      return `${what} was dealt with in another tab.`;
    case "refused":
      return `${what} did not go through. ${reason}`;
    case "done": {
      const { amount, currency, status } = answer;
      const wasReduced = body?.allow_partial && amount && currency && units(amount) < units(String(body.amount));
      return `${what} is ${done ?? status}${wasReduced ? ` for the ${money(amount, currency)} that remained` : ""}.`;
    }
  }
}
