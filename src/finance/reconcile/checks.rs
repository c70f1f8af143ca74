//! The kinds of break, and the query that finds each.

use serde::{Deserialize, Serialize};
use sqlx::{AssertSqlSafe, PgConnection};
use utoipa::ToSchema;

use super::{Break, bank, portfolios};
use crate::{finance::client_money::ClientMoney, infra::Context};

/// More of one kind are counted, not listed.
pub const MOST_LISTED: usize = 100;

/// The breaks of one kind.
#[derive(Default)]
pub struct Found {
    pub listed: Vec<Break>,
    pub count: i64,
}

impl Found {
    pub fn all(breaks: impl IntoIterator<Item = Break>) -> Self {
        let mut listed = Vec::from_iter(breaks);
        let count = listed.len() as i64;
        listed.truncate(MOST_LISTED);
        Self { listed, count }
    }
}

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
                "Suspend the party, and mend any `transfers` or `day_totals` break first. Then run `fullbook rebuild-wallet PARTY CURRENCY --reason TEXT`, which sets the wallet to what its transfers say. Find out who wrote to the database."
            }
            Self::Holds => {
                "Mend any `transfers` or `wallet_balance` break first: it names the bid or the balance that was changed."
            }
            Self::Raised => {
                "Do not pay the listing out. If `transfers` names one of its bids, restore that bid; if not, have the listing set back to what its bids say."
            }
            Self::Loan => {
                "Compare the loan's rows in the `repayments`, `instalments` and `investments` exports with its transfers, and restore the row that differs from a backup."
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
                "This was booked by hand, and no statement shows it. Import any missing statement, and assign the unmatched line that holds it. If there is none: reverse a deposit that never arrived, send a withdrawal or reversal that never left, and ask the bank for a return that never came."
            }
            Self::Gate => {
                "A worker rebuilds the gate from Postgres within seconds, and no money is at risk. If the break stays, check that a worker is running."
            }
        }
    }

    /// The breaks of this kind that Postgres shows.
    pub(super) async fn find(
        self,
        snapshot: &mut PgConnection,
        context: &Context,
        client_money: &[ClientMoney],
    ) -> sqlx::Result<Found> {
        let figures = match self {
            Self::Bid => include_str!("checks/bid.sql"),
            Self::Transfers => include_str!("checks/transfers.sql"),
            Self::WalletBalance => include_str!("checks/wallet_balance.sql"),
            Self::Holds => include_str!("checks/holds.sql"),
            Self::Raised => include_str!("checks/raised.sql"),
            Self::Loan => include_str!("checks/loan.sql"),
            Self::Portfolio => return portfolios::breaks(snapshot).await.map(Found::all),
            Self::DayTotals => include_str!("checks/day_totals.sql"),
            Self::BankStatement => include_str!("checks/bank_statement.sql"),
            Self::ClientMoney => return Ok(bank::differences(client_money)),
            Self::Shortfall => return Ok(bank::shortfalls(client_money)),
            Self::InTransit => return bank::overdue_in_transit(snapshot, context).await,
            // Redis is outside the snapshot.
            Self::Gate => return Ok(Found::default()),
        };
        self.compare(snapshot, figures).await
    }

    /// `query` gives rows of subject, figure, currency, expected and found, in minor units. Null is zero.
    async fn compare(self, snapshot: &mut PgConnection, query: &str) -> sqlx::Result<Found> {
        let rows: Vec<(String, String, String, String, String, String, i64)> = sqlx::query_as(AssertSqlSafe(format!(
            "SELECT coalesce(subject, 'unknown'), figure, coalesce(currency, ''), finance.major(expected, decimals)::text,
                 finance.major(found, decimals)::text, finance.major(found - expected, decimals)::text, total
             FROM (
                 SELECT subject, figure, currency, coalesce(expected, 0) AS expected, coalesce(found, 0) AS found,
                     coalesce((SELECT decimals FROM currencies WHERE code = currency), 0) AS decimals, count(*) OVER () AS total
                 FROM ({query}) AS figures (subject, figure, currency, expected, found)
                 WHERE coalesce(expected, 0) <> coalesce(found, 0) ORDER BY 1, 2 LIMIT {MOST_LISTED}
             ) breaks"
        )))
        .fetch_all(snapshot)
        .await?;
        let count = rows.first().map_or(0, |row| row.6);
        let breaks =
            rows.into_iter().map(|(subject, figure, currency, expected, found, difference, _)| {
                Break::new(self, subject, figure, currency, [expected, found, difference])
            });
        Ok(Found { listed: breaks.collect(), count })
    }
}
