//! The kinds of break, and what to do about each.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::VariantArray,
    ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum BreakKind {
    Bid,
    Transfers,
    WalletBalance,
    Holds,
    Raised,
    Loan,
    LoanJournal,
    Offers,
    Portfolio,
    DayTotals,
    BankStatement,
    ClientMoney,
    Shortfall,
    InTransit,
    Gate,
}

impl BreakKind {
    pub fn what_to_do(self) -> &'static str {
        match self {
            Self::Bid => {
                "The bid's row was edited after it was written. Restore it from a backup, and find out who wrote to the database."
            }
            Self::Transfers => {
                "A record and its transfers disagree. If `wallet_balance` breaks too, the transfer was changed; if not, the record was. Restore that row from a backup."
            }
            Self::WalletBalance => {
                "Suspend the party, and mend any `transfers` or `day_totals` break first. Then rebuild the wallet, in the back office or with `fullbook rebuild-wallet PARTY CURRENCY --reason TEXT`. That sets it to what its transfers say. Find out who wrote to the database."
            }
            Self::Holds => {
                "Mend any `transfers` or `wallet_balance` break first: it names the bid or the balance that was changed."
            }
            Self::Raised => {
                "Do not pay the listing out. If `transfers` names one of its bids, restore that bid; if not, have the listing set back to what its bids say."
            }
            Self::Loan => {
                "Compare the loan's rows in the `repayment_shares` and `investments` exports with its transfers, and restore the row that differs from a backup."
            }
            Self::LoanJournal => {
                "Compare the loan's rows in the `loan_entries`, `repayments`, `instalments`, `trades` and `investments` exports with its transfers, and restore the row that differs from a backup."
            }
            Self::Offers => {
                "Pause trades. Compare the `offers` and `trades` exports with the transfers, and restore the row that differs from a backup. An operator can cancel an offer that is too large."
            }
            Self::Portfolio => {
                "Mend any `loan` break first. If this one stays, delete the investor's row in `large_investors`: a worker adds the loans up again within an hour. No money is at risk."
            }
            Self::DayTotals => {
                "A transfer of this day or before was added, removed or changed after it was counted. Restore it from a backup; `transfers` names it unless only its time was changed. If the transfers are right, have the totals counted again, in one transaction: `UPDATE totals_mark SET last_transfer_id = 0; DELETE FROM daily_totals`."
            }
            Self::BankStatement => {
                "For an account: import the period that is missing, or void the line that was counted twice. For a line: unassign it and assign it again."
            }
            Self::ClientMoney => {
                "The books and the bank disagree. The cause is one of the breaks above: mend those, and this one clears too."
            }
            Self::Shortfall => {
                "The bank holds less than is due to clients. Mend the breaks above, assign the unmatched lines, and mark as failed the unsent withdrawals of parties in debt. Pay what is still missing into the account from the platform's own money today, import that statement, and assign the line to `own_funds`."
            }
            Self::InTransit => {
                "This was booked by hand or sent in a payout batch, and no statement shows it. Import any missing statement, and assign the unmatched line that holds it. If there is none: reverse a deposit that never arrived, reopen a withdrawal that never left (POST /v1/withdrawals/{id}/reopen), and ask the bank about a batch, a reversal or a return. For a reversal that the bank will not make, unassign the deposit's line and assign it as `new_money_for` the party. For a return that will not come, unassign the withdrawal's line, assign it to `own_funds`, and charge the party."
            }
            Self::Gate => {
                "A worker rebuilds the gate from Postgres within seconds, and no money is at risk. If the break stays, check that a worker is running."
            }
        }
    }
}
