//! The query that finds each kind of break.

use sqlx::{AssertSqlSafe, PgConnection};

use super::{
    Break, BreakKind, bank,
    found::{Found, MOST_LISTED},
    journals, portfolios,
};
use crate::{finance::client_money::ClientMoney, infra::Context};

impl BreakKind {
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
            Self::LoanJournal => return journals::breaks(snapshot).await.map(Found::all),
            Self::Offers => include_str!("checks/offers.sql"),
            Self::Portfolio => match portfolios::breaks(snapshot).await? {
                // One remedy mends both, so the second check is needed only if the first finds nothing.
                breaks if breaks.is_empty() => include_str!("checks/kept_history.sql"),
                breaks => return Ok(Found::all(breaks)),
            },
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
