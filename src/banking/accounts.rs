//! The bank accounts that statements are about, and what each held before its first statement.

use chrono::NaiveDate;
use itertools::Itertools;
use sqlx::PgConnection;

use super::{
    booking::Booking,
    lines::{LineId, NewLine},
    read::Line,
    references::squeezed,
};
use crate::{
    money::{Currency, Minor},
    web::{Code, Problem},
};

/// Fewer characters than this could end two accounts' numbers by chance.
const SHORTEST_NUMBER: usize = 6;

/// Finds or opens the account. A file that names none is about the currency's only one.
pub async fn resolve(
    tx: &mut PgConnection,
    currency: Currency,
    name: Option<&str>,
) -> Result<i64, Problem> {
    let name = name.unwrap_or_default();
    let known: Vec<(i64, String)> =
        sqlx::query_as("SELECT id, name FROM bank_accounts WHERE currency = $1 ORDER BY id")
            .bind(currency)
            .fetch_all(&mut *tx)
            .await?;
    if let Some((id, _)) = known.iter().find(|(_, known)| is_same(known, name, currency)) {
        return Ok(*id);
    }
    let query = match known.as_slice() {
        [(id, _)] if name.is_empty() => return Ok(*id),
        [_, _, ..] if name.is_empty() => {
            let names = known.iter().map(|(_, name)| name).join(", ");
            let detail = format!(
                "the file names no account, and there are several in {currency}: pass --account with one of {names}"
            );
            return Err(Problem::invalid("body", detail));
        }
        [(_, only)] if only.is_empty() => {
            "UPDATE bank_accounts SET name = $2 WHERE currency = $1 RETURNING id"
        }
        _ => "INSERT INTO bank_accounts (currency, name) VALUES ($1, $2) RETURNING id",
    };
    Ok(sqlx::query_scalar(query).bind(currency).bind(name).fetch_one(tx).await?)
}

/// After a discard. A mistyped name that stayed would make the right one a second account, whose
/// lines would all count again.
pub async fn forget_unless_named(tx: &mut PgConnection, account: i64) -> sqlx::Result<()> {
    for query in [
        "DELETE FROM bank_accounts WHERE id = $1 AND NOT EXISTS (SELECT FROM statements WHERE account_id = $1)",
        "UPDATE bank_accounts a SET name = '' WHERE id = $1
             AND NOT EXISTS (SELECT FROM statements WHERE account_id = $1 AND names_account)
             AND NOT EXISTS (SELECT FROM bank_accounts WHERE currency = a.currency AND id <> $1)",
    ] {
        sqlx::query(query).bind(account).execute(&mut *tx).await?;
    }
    Ok(())
}

/// MT940 often writes `bank code/number` or `IBAN EUR` where camt.053 writes the IBAN.
fn is_same(one: &str, other: &str, currency: Currency) -> bool {
    let bare = |name: &str| squeezed(name).trim_end_matches(currency.code()).to_owned();
    let ends_with_number_of = |long: &str, short: &str| {
        let number = short.rsplit('/').map(bare).find(|part| !part.is_empty()).unwrap_or_default();
        !long.contains('/') && number.len() >= SHORTEST_NUMBER && bare(long).ends_with(&number)
    };
    bare(one) == bare(other) || ends_with_number_of(one, other) || ends_with_number_of(other, one)
}

/// An opening line that is matched has brought parties the money of all days up to its own. Lines
/// of those days would bring it again. Without a `day`, any such opening line is refused.
pub async fn refuse_if_opening_is_matched(
    tx: &mut PgConnection,
    account: i64,
    day: Option<NaiveDate>,
) -> Result<(), Problem> {
    let opening: Option<LineId> = sqlx::query_scalar(
        "SELECT id FROM statement_lines WHERE account_id = $1 AND statement_id IS NULL AND status = 'matched'
             AND (booked_on < $2) IS NOT TRUE LIMIT 1",
    )
    .bind(account)
    .bind(day)
    .fetch_optional(tx)
    .await?;
    let Some(opening) = opening else { return Ok(()) };
    let detail = format!(
        "The balance before the account's first statement holds this money, and is assigned. Unassign {opening} first."
    );
    Err(Problem::new(Code::InvalidState, detail))
}

/// Keeps one unmatched line for the money that the account held before all its imported lines.
/// It changes when an earlier period is imported, or the first statement is discarded.
pub async fn bring_forward(
    tx: &mut PgConnection,
    account: i64,
    currency: Currency,
    booking: &mut Booking,
) -> Result<(), Problem> {
    let missing: Option<(NaiveDate, Minor)> = sqlx::query_as(
        "WITH successors AS (
             SELECT s.id FROM statements s
             JOIN (SELECT closing, min(last_day) AS last_day FROM statements
                   WHERE account_id = $1 AND opening <> closing GROUP BY 1) before
                 ON before.closing = s.opening AND before.last_day <= s.last_day
             WHERE s.account_id = $1
         )
         SELECT first_day - 1, (opening - coalesce((
                 SELECT sum(amount) FROM statement_lines
                 WHERE account_id = $1 AND booked_on < earliest.first_day AND status <> 'void'
                     AND statement_id IS NOT NULL AND statement_id NOT IN (TABLE successors)
             ), 0) - coalesce((SELECT sum(amount) FROM statement_lines WHERE account_id = $1 AND statement_id IS NULL), 0))::bigint
         FROM (
             SELECT * FROM statements WHERE account_id = $1 AND opening IS NOT NULL
             ORDER BY last_day, id IN (TABLE successors), id LIMIT 1
         ) earliest",
    )
    .bind(account)
    .fetch_optional(&mut *tx)
    .await?;
    let Some((booked_on, mut amount)) = missing.filter(|(_, amount)| *amount != 0) else {
        return Ok(());
    };
    refuse_if_opening_is_matched(tx, account, None).await?;

    let replaced: Vec<(LineId, Minor)> = sqlx::query_as(
        "DELETE FROM statement_lines WHERE account_id = $1 AND statement_id IS NULL AND status = 'unmatched' RETURNING id, amount",
    )
    .bind(account)
    .fetch_all(&mut *tx)
    .await?;
    for (id, earlier) in replaced {
        booking.unmatched(id, currency.money(-earlier));
        amount += earlier;
    }
    if amount != 0 {
        let line = Line {
            booked_on,
            amount,
            reference: "Balance before the first imported statement".into(),
            ..Line::default()
        };
        let mut new = NewLine::new(account, None, currency, &line);
        new.note = Some(
            "Import the earlier statements, or assign it to the deposits that it holds or to the platform.",
        );
        booking.unmatched(new.id, new.money());
        super::lines::insert(tx, &[new]).await?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_account_is_known_under_the_names_that_each_format_gives_it() {
        let same = |one, other| is_same(one, other, "EUR".parse().unwrap());
        assert!(same("10020030/1234567", "DE02 1002 0030 0001 2345 67"));
        assert!(same("DE02100200300001234567", "DE02100200300001234567/EUR"));
        assert!(!same("10020030/1234567", "50010517/1234567"));
        assert!(!same("10020030/1234568", "DE02100200300001234567"));
        assert!(!same("", "DE02100200300001234567"));
    }
}
