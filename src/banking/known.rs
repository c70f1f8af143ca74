//! Tells the lines that an earlier file has brought from those that are new.
//!
//! Each stored line can stand for one line of a statement that looks like it: of two identical
//! payments, the second is new until two are stored.

use chrono::NaiveDate;
use itertools::Itertools;
use sqlx::PgConnection;
use strum::VariantArray;
use uuid::Uuid;

use super::{
    likeness::{Likeness, Stored, bank_ids, digest, unknown},
    read::{Format, Line, Statement},
};
use crate::{clock::DateTime, ids};

/// Returns the statement's id and its new lines, unless the very same is stored whole. One that is
/// read a second time keeps its row.
pub async fn new_lines<'a>(
    tx: &mut PgConnection,
    account: i64,
    format: Format,
    statement: &'a Statement,
    now: DateTime,
) -> sqlx::Result<Option<(i64, Vec<&'a Line>)>> {
    let balances = statement.balances;
    let days = statement.lines.iter().map(|line| line.booked_on).unique().collect_vec();
    let Some(last_day) = balances.map(|balances| balances.closed_on).or(days.iter().copied().max())
    else {
        return Ok(None);
    };
    let details = statement.lines.iter().map(|line| &line.details).join("\n");
    let stored_as: Option<(i64, bool)> = sqlx::query_as(
        "INSERT INTO statements (account_id, fingerprint, format, number, first_day, last_day, opening, closing,
             imported_at, names_account, details_digest, goes_on)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11,
             EXISTS (SELECT FROM latest_statements l WHERE l.account_id = $1 AND l.closing = $7 AND l.last_day <= $6))
         ON CONFLICT (account_id, fingerprint) DO UPDATE SET may_lack_lines = false, details_digest = $11
             WHERE statements.may_lack_lines OR statements.details_digest <> $11
         RETURNING id, goes_on",
    )
    .bind(account)
    .bind(fingerprint(statement))
    .bind(<&str>::from(format))
    .bind(&statement.number)
    .bind(days.iter().copied().fold(last_day, NaiveDate::min))
    .bind(last_day)
    .bind(balances.map(|balances| balances.opening))
    .bind(balances.map(|balances| balances.closing))
    .bind(now)
    .bind(statement.account.as_ref().is_some_and(|name| !name.is_empty()))
    .bind(ids::derive(&[details.as_bytes()]) as i64)
    .fetch_optional(&mut *tx)
    .await?;
    let Some((id, goes_on)) = stored_as else { return Ok(None) };

    let mut stored = alike(tx, account, id, format, &statement.lines).await?;
    if goes_on {
        // It goes on where the last one ended, so it can repeat only lines that cancel out.
        // Others that look alike are further payments on the same day.
        let within = stored.iter().filter(|stored| stored.is_within_balances);
        if sum(unknown(&statement.lines, within)) != sum(&statement.lines) {
            stored.retain(|stored| !stored.is_within_balances);
        }
    }
    Ok(Some((id, unknown(&statement.lines, stored.iter()))))
}

/// At least the stored lines that have some likeness to one of `lines`.
async fn alike(
    tx: &mut PgConnection,
    account: i64,
    statement: i64,
    format: Format,
    lines: &[Line],
) -> sqlx::Result<Vec<Stored>> {
    let keys = |likeness: Likeness| lines.iter().filter_map(move |line| likeness.key(line));
    let other_formats = Format::VARIANTS.iter().copied().filter(|other| *other != format);
    let parties = keys(Likeness::PartyAcrossFormats)
        .flat_map(|key| other_formats.clone().map(move |other| digest(&key, Some(other))));
    let [texts, bank_ids] = [Likeness::Text, Likeness::BankIds]
        .map(|likeness| keys(likeness).map(|key| digest(&key, None)).unique().collect_vec());
    // A file that names no account may be about any.
    sqlx::query_as(
        "SELECT booked_on, amount, reference, details, bank_references,
             format = $2 AS is_same_format,
             closing IS NOT NULL AND s.account_id = $1 AND s.id < $8 AS is_within_balances
         FROM statement_lines l JOIN statements s ON s.id = l.statement_id
         WHERE (
             text_digest = ANY($3) OR bank_ids_digest = ANY($4) OR parties_digest = ANY($5)
             OR text_digest IS NULL AND booked_on = ANY($6) AND amount = ANY($7)
         ) AND l.account_id = ANY(ARRAY(
             SELECT other.id FROM bank_accounts own JOIN bank_accounts other USING (currency)
             WHERE own.id = $1 AND (other.id = $1 OR '' IN (own.name, other.name))
         ))",
    )
    .bind(account)
    .bind(<&str>::from(format))
    .bind(texts)
    .bind(bank_ids)
    .bind(parties.unique().collect_vec())
    .bind(lines.iter().map(|line| line.booked_on).unique().collect_vec())
    .bind(lines.iter().map(|line| line.amount).unique().collect_vec())
    .bind(statement)
    .fetch_all(tx)
    .await
}

fn sum<'a>(lines: impl IntoIterator<Item = &'a Line>) -> i128 {
    lines.into_iter().map(|line| i128::from(line.amount)).sum()
}

/// A stored format.
fn fingerprint(statement: &Statement) -> Uuid {
    let balances =
        statement.balances.map(|b| format!("{} {} {}", b.opening, b.closing, b.closed_on));
    let lines = statement.lines.iter().map(|line| {
        format!("{} {} {} {}", line.booked_on, line.amount, line.reference, bank_ids(line))
    });
    let content = balances.into_iter().chain(lines).join("\n");
    Uuid::from_u128(ids::derive(&[statement.number.as_bytes(), content.as_bytes()]))
}
