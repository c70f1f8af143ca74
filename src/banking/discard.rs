//! Forgets a statement that was imported by mistake, so that its balances and lines count for nothing.

use super::{accounts, booking::Booking, lines::LineStatus, lock, opening_balance};
use crate::{
    access::{Staff, audit},
    infra::Context,
    text::Reason,
    web::{Code, Problem},
};

/// Moves no party's money: a line that is assigned makes it fail.
pub async fn discard(
    context: &Context,
    staff: &Staff,
    id: i64,
    reason: &Reason,
) -> Result<(), Problem> {
    let mut tx = lock::exclusive(context).await?;
    let now = context.clock.now();
    let statement = sqlx::query!(
        "DELETE FROM statements s USING bank_accounts a WHERE s.id = $1 AND a.id = account_id
         RETURNING account_id, currency, first_day, last_day",
        id
    )
    .fetch_optional(&mut *tx)
    .await?
    .ok_or_else(|| Problem::not_found("statement"))?;
    let (account, currency) = (statement.account_id, statement.currency);

    // The account's opening line goes too, if it can be worked out anew or no balance is left.
    let lines = sqlx::query!(
        "DELETE FROM statement_lines WHERE statement_id = $1 AND booked_on >= $2
             OR statement_id IS NULL AND account_id = $3
                 AND (status IN ('unmatched', 'void')
                     OR NOT EXISTS (SELECT FROM statements WHERE account_id = $3 AND opening IS NOT NULL))
         RETURNING id, amount, status",
        id,
        statement.first_day,
        account as _
    );
    let mut booking = Booking::new(now);
    for line in lines.fetch_all(&mut *tx).await? {
        match line.status {
            LineStatus::Unmatched => booking.unmatched(line.id, currency.money(-line.amount)),
            LineStatus::Void => {}
            LineStatus::Matched | LineStatus::OwnFunds | LineStatus::Tax => {
                let detail = format!("Unassign the statement's lines first, such as {}.", line.id);
                return Err(Problem::new(Code::InvalidState, detail));
            }
        }
    }
    opening_balance::update(&mut tx, account, currency, &mut booking).await?;
    // Statements that overlap it may now lack lines, so they must be read again if imported again.
    sqlx::query!(
        "UPDATE statements SET details_digest = NULL WHERE account_id = $1 AND last_day >= $2 AND first_day <= $3",
        account as _,
        statement.first_day,
        statement.last_day
    )
    .execute(&mut *tx)
    .await?;
    accounts::delete_if_unused(&mut tx, account, false).await?;
    let subject = format!("statement {id}");
    audit::record(&mut tx, staff, "statement.discard", subject, Some(reason), now).await?;
    booking.write(&mut tx, staff.into(), Some(reason)).await?;
    Ok(tx.commit().await?)
}
