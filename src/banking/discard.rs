//! Forgets a statement that was imported by mistake, so that its balances and lines count for nothing.

use chrono::NaiveDate;
use sqlx::PgConnection;

use super::{
    accounts,
    booking::Booking,
    lines::{LineId, LineStatus},
};
use crate::{
    access::{Staff, audit},
    infra::Context,
    money::{Currency, Minor},
    text::Reason,
    web::{Code, Problem},
};

#[derive(sqlx::FromRow)]
struct Discarded {
    id: i64,
    account_id: i64,
    currency: Currency,
    first_day: NaiveDate,
    last_day: NaiveDate,
}

/// Moves no party's money: a line that is assigned makes it fail.
pub async fn discard(
    context: &Context,
    staff: &Staff,
    id: i64,
    reason: &Reason,
) -> Result<(), Problem> {
    let mut tx = super::begin(context).await?;
    let now = context.clock.now();
    let statement: Discarded = sqlx::query_as(
        "DELETE FROM statements s USING bank_accounts a WHERE s.id = $1 AND a.id = account_id
         RETURNING s.id, account_id, currency, first_day, last_day",
    )
    .bind(id)
    .fetch_optional(&mut *tx)
    .await?
    .ok_or_else(|| Problem::not_found("statement"))?;

    let mut booking = Booking::new(now);
    delete_lines(&mut tx, &statement, &mut booking).await?;
    accounts::bring_forward(&mut tx, statement.account_id, statement.currency, &mut booking)
        .await?;
    accounts::forget_unless_named(&mut tx, statement.account_id).await?;
    mark_overlapping(&mut tx, &statement).await?;
    audit::record(
        &mut tx,
        staff,
        "statement.discard",
        format!("statement {id}"),
        Some(reason),
        now,
    )
    .await?;
    booking.write(&mut tx, staff.into()).await?;
    Ok(tx.commit().await?)
}

/// With them goes the account's opening line, if it is to be worked out anew or no balance is left.
async fn delete_lines(
    tx: &mut PgConnection,
    statement: &Discarded,
    booking: &mut Booking,
) -> Result<(), Problem> {
    let lines: Vec<(LineId, Minor, LineStatus)> = sqlx::query_as(
        "DELETE FROM statement_lines WHERE statement_id = $1 AND booked_on >= $2
             OR statement_id IS NULL AND account_id = $3
                 AND (status IN ('unmatched', 'void')
                     OR NOT EXISTS (SELECT FROM statements WHERE account_id = $3 AND opening IS NOT NULL))
         RETURNING id, amount, status",
    )
    .bind(statement.id)
    .bind(statement.first_day)
    .bind(statement.account_id)
    .fetch_all(tx)
    .await?;
    for (line, amount, status) in lines {
        match status {
            LineStatus::Unmatched => booking.unmatched(line, statement.currency.money(-amount)),
            LineStatus::Void => {}
            LineStatus::Matched | LineStatus::OwnFunds => {
                let detail = format!("Unassign the statement's lines first, such as {line}.");
                return Err(Problem::new(Code::InvalidState, detail));
            }
        }
    }
    Ok(())
}

/// Otherwise they would be passed over whole if they were imported again.
async fn mark_overlapping(tx: &mut PgConnection, statement: &Discarded) -> sqlx::Result<()> {
    sqlx::query(
        "UPDATE statements SET may_lack_lines = true WHERE last_day >= $1 AND first_day <= $2
             AND account_id IN (SELECT id FROM bank_accounts WHERE currency = $3)",
    )
    .bind(statement.first_day)
    .bind(statement.last_day)
    .bind(statement.currency)
    .execute(tx)
    .await
    .map(drop)
}
