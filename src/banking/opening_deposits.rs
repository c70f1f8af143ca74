//! Matches the wallets' balances of an imported book to the money that was at the bank then.

use sqlx::PgConnection;

use super::{
    booking::Booking,
    lines::{self, NewLine, StatementLine},
    read::Line,
};
use crate::web::Problem;

/// Matches an unmatched line to all opening deposits of its currency that no line shows yet.
///
/// The balance before an account's first statement may also hold the platform's own money. It is
/// no line of the bank's, so what it has beyond the deposits can become a line of its own.
pub async fn match_to(
    tx: &mut PgConnection,
    line: &StatementLine,
    booking: &mut Booking,
) -> Result<(), Problem> {
    let total = sqlx::query_scalar!(
        r#"WITH open AS (
               SELECT id, amount FROM deposits d
               WHERE is_opening AND currency = $2
                   AND NOT EXISTS (SELECT FROM statement_matches WHERE item_id = d.id AND kind = 'deposit')
                   AND NOT EXISTS (SELECT FROM standing_reversals WHERE deposit_id = d.id)
           ),
           matched AS (
               INSERT INTO statement_matches (item_id, line_id, kind, is_from_line)
               SELECT id, $1, 'deposit', false FROM open
           )
           SELECT least(coalesce(sum(amount), 0), 9e18)::bigint AS "total!" FROM open"#,
        line.id as _,
        line.currency as _
    )
    .fetch_one(&mut *tx)
    .await?;
    if total == 0 {
        let detail =
            "names nothing: no opening deposit in the line's currency is waiting for a line";
        return Err(Problem::invalid("to", detail));
    }
    if total == line.amount.minor {
        return Ok(());
    }
    let split = sqlx::query!(
        "UPDATE statement_lines SET amount = $2 WHERE id = $1 AND statement_id IS NULL AND amount > $2",
        line.id as _,
        total
    );
    if split.execute(&mut *tx).await?.rows_affected() == 0 {
        let detail =
            format!("comes to {}, but the line is {}", line.currency.money(total), line.amount);
        return Err(Problem::invalid("to", detail));
    }
    let rest = Line { amount: line.amount.minor - total, ..line.as_read() };
    let mut new = NewLine::new(line.bank_account_id, None, line.currency, &rest);
    new.note = Some("It is what the account held beyond the opening deposits.".into());
    booking.unmatched(new.id, new.money());
    Ok(lines::insert(tx, &[new]).await?)
}
