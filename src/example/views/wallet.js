// Money in and out: how to deposit, and withdrawals.

import { available, me, mine } from "../client/account.js";
import { get } from "../client/api.js";
import { money } from "../client/money.js";
import { BANK_ACCOUNTS } from "../platform.js";
import { el } from "../ui/dom.js";
import { currencySelect, decimalInput, select } from "../ui/fields.js";
import { grouped, time } from "../ui/format.js";
import { paged } from "../ui/live.js";
import { submissionForm } from "../ui/submission-form.js";
import { badge, card, facts, heading, note, table } from "../ui/parts.js";

/** @import { Page, PayoutAccount, Visit, Withdrawal } from "../types.js" */

/** @type {Record<string, string>} */
const STATUSES = { sent: "Sent to the bank" };

/** @param {Visit} visit */
export async function showWallet(visit) {
  /** @type {Page<PayoutAccount>} */
  const accounts = await get(mine("payout-accounts"), visit.signal);
  return [
    heading("Deposit and withdraw"),
    el("div", "halves", card("Deposit", howToDeposit()), card("Withdraw", withdrawing(accounts.data, visit.signal))),
    card(
      "Your withdrawals",
      paged(visit, { path: mine("withdrawals"), empty: "You have made no withdrawals." }, withdrawals),
    ),
  ];
}

function howToDeposit() {
  return [
    el("p", {}, "Make a bank transfer with your reference. The money is available once the bank's statement shows it."),
    BANK_ACCOUNTS.map(({ currency, holder, number }) =>
      facts([
        ["Your reference", el("strong", "copy", me.payment_reference)],
        [`Account for ${currency}`, el("span", "copy", grouped(number))],
        ["Account holder", holder],
      ]),
    ),
  ];
}

/** @param {PayoutAccount[]} accounts @param {AbortSignal} signal */
function withdrawing(accounts, signal) {
  if (!me.wallets.length) return note("You have no money to withdraw.");
  if (!accounts.length)
    return note("Ask the platform to register your bank account. Money can be withdrawn only to such an account.");
  return submissionForm({
    subject: "withdrawal",
    signal,
    fields: [
      currencySelect(me.wallets.map((wallet) => wallet.currency)),
      decimalInput("Amount", "amount", { required: true }),
      select(
        "To",
        "account",
        accounts.map((account) => [account.id, `${grouped(account.account_number)} · ${account.holder}`]),
      ),
    ],
    button: "Review withdrawal",
    async prepare(values) {
      const currency = values.text("currency") ?? "";
      const amount = values.amount("amount", currency) ?? "0";
      const account = accounts.find((account) => account.id === values.text("account"));
      const shown = money(amount, currency);
      return {
        question: {
          title: `Withdraw ${shown}?`,
          facts: [
            ["To", account && grouped(account.account_number)],
            ["Account holder", account?.holder],
            ["Available in your wallet", money(available(currency), currency)],
          ],
          warning: "The money leaves your wallet now, and you cannot cancel the withdrawal.",
          yes: `Withdraw ${shown}`,
        },
        submission: {
          what: `Your withdrawal of ${shown}`,
          path: mine("withdrawals"),
          body: { amount, currency, payout_account_id: account?.id },
        },
      };
    },
  });
}

/** @param {Page<Withdrawal>} page */
function withdrawals(page) {
  const status = (/** @type {Withdrawal} */ { status, on_hold }) => [
    on_hold ? badge("on_hold") : badge(status, STATUSES[status]),
    status === "failed" && note("The money is back in your wallet."),
  ];
  return table(page.data, [
    ["Requested", (withdrawal) => [time(withdrawal.created_at), note(`To ${grouped(withdrawal.account_number)}`)]],
    ["Status", status],
    ["Amount", (withdrawal) => money(withdrawal.amount, withdrawal.currency), "number"],
  ]);
}
