//! The kinds of break, and the query that finds each.

use serde::{Deserialize, Serialize};
use sqlx::{AssertSqlSafe, PgConnection};
use utoipa::ToSchema;

use super::{Break, portfolios};

/// More of one kind are counted, not listed.
pub const MOST_LISTED: i64 = 100;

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
                "Suspend the party. If `transfers` breaks too, restore that transfer first; if not, have the balance set back to the expected figure. Find out who wrote to the database."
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
                "A transfer of this day or before was added, removed or changed after it was counted. Restore it from a backup; `transfers` names it unless only its time was changed."
            }
            Self::BankStatement => {
                "For an account: import the period that is missing, or void the line that was counted twice. For a line: unassign it and assign it again."
            }
            Self::ClientMoney => {
                "Mend the other breaks first. If the bank still holds less than is owed, make it good from the platform's own money today."
            }
            Self::Gate => {
                "A worker rebuilds the gate from Postgres within seconds, and no money is at risk. If the break stays, check that a worker is running."
            }
        }
    }

    /// Gives rows of subject, figure, currency, expected and found, in minor units. Null is zero.
    fn query(self) -> Option<&'static str> {
        match self {
            Self::Bid => Some(include_str!("checks/bid.sql")),
            Self::Transfers => Some(include_str!("checks/transfers.sql")),
            Self::WalletBalance => Some(include_str!("checks/wallet_balance.sql")),
            Self::Holds => Some(include_str!("checks/holds.sql")),
            Self::Raised => Some(include_str!("checks/raised.sql")),
            Self::Loan => Some(include_str!("checks/loan.sql")),
            Self::DayTotals => Some(include_str!("checks/day_totals.sql")),
            Self::BankStatement => Some(include_str!("checks/bank_statement.sql")),
            Self::Portfolio | Self::ClientMoney | Self::Gate => None,
        }
    }

    /// The first breaks of this kind that Postgres shows, and the number of them all.
    pub(super) async fn find(self, snapshot: &mut PgConnection) -> sqlx::Result<(Vec<Break>, i64)> {
        if self == Self::Portfolio {
            let mut breaks = portfolios::breaks(snapshot).await?;
            let total = breaks.len() as i64;
            breaks.truncate(MOST_LISTED as usize);
            return Ok((breaks, total));
        }
        let Some(query) = self.query() else { return Ok(Default::default()) };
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
        // A plan that was kept from when the tables were small would be slow.
        .persistent(false)
        .fetch_all(snapshot)
        .await?;
        let total = rows.first().map_or(0, |row| row.6);
        let breaks =
            rows.into_iter().map(|(subject, figure, currency, expected, found, difference, _)| {
                Break::new(self, subject, figure, currency, [expected, found, difference])
            });
        Ok((breaks.collect(), total))
    }
}
