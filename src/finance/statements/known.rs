//! Tells the lines that an earlier file has brought from those that are new.
//!
//! Lines have no id that every bank and format keeps. So each stored line can stand for one line
//! of a statement that looks like it: of two identical payments, the second is new until two are stored.

use chrono::NaiveDate;
use foldhash::HashMap;
use itertools::Itertools;
use sqlx::PgConnection;
use strum::VariantArray;
use uuid::Uuid;

use super::{
    read::{Format, Line, Statement},
    references::{self, squeezed},
};
use crate::{clock::DateTime, ids, money::Minor};

#[derive(sqlx::FromRow)]
struct Stored {
    #[sqlx(flatten)]
    line: Line,
    is_same_format: bool,
    is_within_balances: bool,
}

/// Stores the statement and returns its id and its new lines, unless the very same is stored whole.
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
    let fingerprint = fingerprint(statement);
    let mut stored_as: Option<(i64, bool)> = sqlx::query_as(
        "INSERT INTO statements (account_id, fingerprint, format, number, first_day, last_day, opening, closing, imported_at, names_account)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT DO NOTHING
         RETURNING id, EXISTS (SELECT FROM latest_statements l WHERE l.account_id = $1 AND l.closing = $7 AND l.last_day <= $6)",
    )
    .bind(account)
    .bind(fingerprint)
    .bind(<&str>::from(format))
    .bind(&statement.number)
    .bind(days.iter().copied().fold(last_day, NaiveDate::min))
    .bind(last_day)
    .bind(balances.map(|balances| balances.opening))
    .bind(balances.map(|balances| balances.closing))
    .bind(now)
    .bind(statement.account.as_ref().is_some_and(|name| !name.is_empty()))
    .fetch_optional(&mut *tx)
    .await?;
    if stored_as.is_none() {
        stored_as = sqlx::query_as(
            "UPDATE statements SET may_lack_lines = false
             WHERE account_id = $1 AND fingerprint = $2 AND may_lack_lines RETURNING id, false",
        )
        .bind(account)
        .bind(fingerprint)
        .fetch_optional(&mut *tx)
        .await?;
    }
    let Some((id, opens_at_latest_balance)) = stored_as else { return Ok(None) };

    let mut stored = alike(tx, account, format, &statement.lines).await?;
    if opens_at_latest_balance {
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
             format = $2 AS is_same_format, closing IS NOT NULL AND s.account_id = $1 AS is_within_balances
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
    .fetch_all(tx)
    .await
}

/// Stored with a line, so that later imports find it. They are a stored format: a change to what
/// they are made of needs a migration that clears them.
#[derive(Default)]
pub struct Digests {
    pub text: Option<i64>,
    pub bank_ids: Option<i64>,
    pub parties: Option<i64>,
}

impl Digests {
    pub fn of(line: &Line, format: Format) -> Self {
        let of = |likeness: Likeness, format| likeness.key(line).map(|key| digest(&key, format));
        Self {
            text: of(Likeness::Text, None),
            bank_ids: of(Likeness::BankIds, None),
            parties: of(Likeness::PartyAcrossFormats, Some(format)),
        }
    }
}

fn digest((day, amount, shared): &Key, format: Option<Format>) -> i64 {
    let format = format.map_or("", <&str>::from);
    ids::derive(&[format!("{day} {amount} {format} {shared}").as_bytes()]) as i64
}

fn sum<'a>(lines: impl IntoIterator<Item = &'a Line>) -> i128 {
    lines.into_iter().map(|line| i128::from(line.amount)).sum()
}

fn fingerprint(statement: &Statement) -> Uuid {
    let balances =
        statement.balances.map(|b| format!("{} {} {}", b.opening, b.closing, b.closed_on));
    let lines = statement.lines.iter().map(|line| {
        format!("{} {} {} {}", line.booked_on, line.amount, line.reference, bank_ids(line))
    });
    let content = balances.into_iter().chain(lines).join("\n");
    Uuid::from_u128(ids::derive(&[statement.number.as_bytes(), content.as_bytes()]))
}

fn bank_ids(line: &Line) -> String {
    line.bank_references.join(" ")
}

/// What two lines of one day and amount must share to be the same payment. The surest comes first.
#[derive(Clone, Copy)]
enum Likeness {
    TextAndBankIds,
    BankIds,
    /// Unless both have ids from the bank, in one format, that tell them apart.
    Text,
    /// Each format words a payment in its own way, but keeps the party's reference.
    PartyAcrossFormats,
}

type Key = (NaiveDate, Minor, String);

impl Likeness {
    fn key(self, line: &Line) -> Option<Key> {
        let shared = match self {
            Self::TextAndBankIds => format!("{} {}", squeezed(&line.reference), bank_ids(line)),
            Self::BankIds => Some(bank_ids(line)).filter(|ids| !ids.is_empty())?,
            Self::Text => squeezed(&line.reference),
            Self::PartyAcrossFormats => references::parties(line.texts()).iter().join(" "),
        };
        Some((line.booked_on, line.amount, shared))
    }
}

/// The lines that no stored line stands for.
fn unknown<'a, 'b>(lines: &'a [Line], stored: impl Iterator<Item = &'b Stored>) -> Vec<&'a Line> {
    let (mut lines, mut stored) = (lines.iter().collect_vec(), stored.collect_vec());
    for likeness in
        [Likeness::TextAndBankIds, Likeness::BankIds, Likeness::Text, Likeness::PartyAcrossFormats]
    {
        if lines.is_empty() || stored.is_empty() {
            break;
        }
        // Each pool holds first the lines that any line may take, then those for lines without ids.
        let mut pools: HashMap<_, [Vec<&Stored>; 2]> = HashMap::default();
        let mut unpooled = Vec::new();
        for candidate in stored {
            let is_excluded =
                matches!(likeness, Likeness::PartyAcrossFormats) && candidate.is_same_format;
            let has_ids = matches!(likeness, Likeness::Text)
                && candidate.is_same_format
                && !candidate.line.bank_references.is_empty();
            match likeness.key(&candidate.line).filter(|_| !is_excluded) {
                Some(key) => pools.entry(key).or_default()[usize::from(has_ids)].push(candidate),
                None => unpooled.push(candidate),
            }
        }
        lines.retain(|line| {
            let Some([any, with_ids]) = likeness.key(line).and_then(|key| pools.get_mut(&key))
            else {
                return true;
            };
            let taken = if line.bank_references.is_empty() { with_ids.pop() } else { None };
            taken.or_else(|| any.pop()).is_none()
        });
        stored = pools.into_values().flatten().flatten().chain(unpooled).collect();
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The numbers were worked out with another program's SHA-256.
    #[test]
    fn a_lines_digests_are_the_same_in_every_release() {
        let line = Line {
            booked_on: "2026-03-13".parse().unwrap(),
            amount: 500,
            reference: "Für rf59 1000 0001".into(),
            bank_references: vec!["B-1".into(), "E2E".into()],
            ..Line::default()
        };
        let Digests { text, bank_ids, parties } = Digests::of(&line, Format::Csv);
        assert_eq!(
            [text, bank_ids, parties],
            [1432871850422331755, 4782339503969281790, -7960490873031843193].map(Some)
        );
    }
}
