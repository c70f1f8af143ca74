//! What an account held before its first imported statement. It is kept as a line of no statement.

use chrono::NaiveDate;
use sqlx::PgConnection;

use super::{
    accounts::AccountId,
    booking::Booking,
    lines::{self, NewLine},
    read::Line,
};
use crate::{
    money::Currency,
    web::{Code, Problem},
};

/// An opening line that is matched has brought parties the money of all days up to its own. Lines
/// of those days would bring it again. Without a `day`, any such opening line is refused.
pub async fn refuse_if_matched(
    tx: &mut PgConnection,
    account: AccountId,
    day: Option<NaiveDate>,
) -> Result<(), Problem> {
    let opening = sqlx::query_scalar!(
        "SELECT id FROM statement_lines WHERE account_id = $1 AND statement_id IS NULL AND status = 'matched'
             AND (booked_on < $2) IS NOT TRUE LIMIT 1",
        account as _,
        day
    );
    let Some(opening) = opening.fetch_optional(tx).await? else { return Ok(()) };
    let detail = format!(
        "The balance before the account's first statement holds this money, and is assigned. Unassign {opening} first."
    );
    Err(Problem::new(Code::InvalidState, detail))
}

/// Keeps one unmatched line for the money that the account held before all its imported lines.
/// It changes when an earlier period is imported, or the first statement is discarded.
pub async fn update(
    tx: &mut PgConnection,
    account: AccountId,
    currency: Currency,
    booking: &mut Booking,
) -> Result<(), Problem> {
    let missing = sqlx::query!(
        r#"WITH successors AS (
               SELECT s.id FROM statements s
               JOIN (SELECT closing, min(last_day) AS last_day FROM statements
                     WHERE account_id = $1 AND opening <> closing GROUP BY 1) before
                   ON before.closing = s.opening AND before.last_day <= s.last_day
               WHERE s.account_id = $1
           )
           SELECT first_day - 1 AS "booked_on!", (opening - coalesce((
                   SELECT sum(amount) FROM statement_lines
                   WHERE account_id = $1 AND booked_on < earliest.first_day AND status <> 'void'
                       AND statement_id IS NOT NULL AND statement_id NOT IN (TABLE successors)
               ), 0) - coalesce((SELECT sum(amount) FROM statement_lines WHERE account_id = $1 AND statement_id IS NULL), 0)
           )::bigint AS "amount!"
           FROM (
               SELECT * FROM statements WHERE account_id = $1 AND opening IS NOT NULL
               ORDER BY last_day, id IN (TABLE successors), id LIMIT 1
           ) earliest"#,
        account as _
    )
    .fetch_optional(&mut *tx)
    .await?;
    let Some(missing) = missing.filter(|missing| missing.amount != 0) else { return Ok(()) };
    refuse_if_matched(tx, account, None).await?;

    let replaced = sqlx::query!(
        "DELETE FROM statement_lines WHERE account_id = $1 AND statement_id IS NULL AND status = 'unmatched' RETURNING id, amount",
        account as _
    );
    let mut amount = missing.amount;
    for earlier in replaced.fetch_all(&mut *tx).await? {
        booking.unmatched(earlier.id, currency.money(-earlier.amount));
        amount += earlier.amount;
    }
    if amount != 0 {
        let reference = "Balance before the first imported statement".into();
        let line = Line { booked_on: missing.booked_on, amount, reference, ..Line::default() };
        let mut new = NewLine::new(account, None, currency, &line);
        new.note = Some(
            "Import the earlier statements, or assign it to the deposits that it holds, to an imported book's `opening_deposits`, or to the platform.".into(),
        );
        booking.unmatched(new.id, new.money());
        lines::insert(tx, &[new]).await?;
    }
    Ok(())
}
