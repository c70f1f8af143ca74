//! The stored statements: each one's period and balances.

use chrono::NaiveDate;
use itertools::Itertools;
use sqlx::PgConnection;
use uuid::Uuid;

use super::{
    accounts::AccountId,
    read::{Format, Statement},
};
use crate::{clock::DateTime, ids, money::Currency};

#[derive(Clone, Copy)]
pub struct StoredStatement {
    pub id: i64,
    pub account: AccountId,
    pub currency: Currency,
    pub format: Format,
    pub has_balances: bool,
    /// When it was first imported, it opened with the account's latest closing balance.
    pub goes_on: bool,
}

/// Returns nothing for a statement that is empty, or whose lines are all stored already. One that
/// must be read again keeps its row.
pub async fn store(
    tx: &mut PgConnection,
    account: AccountId,
    format: Format,
    statement: &Statement,
    now: DateTime,
) -> sqlx::Result<Option<StoredStatement>> {
    let Statement { balances, currency, .. } = *statement;
    let days = || statement.lines.iter().map(|line| line.booked_on);
    let Some(last_day) = balances.map(|balances| balances.closed_on).or(days().max()) else {
        return Ok(None);
    };
    let details_digest = {
        let details = statement.lines.iter().map(|line| &line.details).join("\n");
        ids::derive(&[details.as_bytes()]) as i64
    };
    sqlx::query!(
        "INSERT INTO statements (account_id, fingerprint, format, number, first_day, last_day, opening, closing,
             imported_at, details_digest, goes_on)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10,
             EXISTS (SELECT FROM latest_statements l WHERE l.account_id = $1 AND l.closing = $7 AND l.last_day <= $6))
         ON CONFLICT (account_id, fingerprint) DO UPDATE SET details_digest = $10
             WHERE statements.details_digest IS DISTINCT FROM $10
         RETURNING id, goes_on",
        account as _,
        fingerprint(statement),
        <&str>::from(format),
        statement.number,
        days().fold(last_day, NaiveDate::min),
        last_day,
        balances.map(|balances| balances.opening),
        balances.map(|balances| balances.closing),
        now,
        details_digest,
    )
    .map(|row| StoredStatement {
        id: row.id,
        account,
        currency,
        format,
        has_balances: balances.is_some(),
        goes_on: row.goes_on,
    })
    .fetch_optional(tx)
    .await
}

/// A stored format.
fn fingerprint(statement: &Statement) -> Uuid {
    let balances =
        statement.balances.map(|b| format!("{} {} {}", b.opening, b.closing, b.closed_on));
    let lines = statement.lines.iter().map(|line| {
        let ids = line.bank_references.join(" ");
        format!("{} {} {} {ids}", line.booked_on, line.amount, line.reference)
    });
    let content = balances.into_iter().chain(lines).join("\n");
    Uuid::from_u128(ids::derive(&[statement.number.as_bytes(), content.as_bytes()]))
}
