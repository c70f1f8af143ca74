//! Finds statement lines by their text, amount and day, newest first.

use chrono::NaiveDate;
use itertools::Itertools;
use serde::Deserialize;
use sqlx::{PgPool, QueryBuilder};

use super::{
    accounts,
    lines::{self, LineId, LineStatus, StatementLine},
};
use crate::{
    clock::Day,
    infra::postgres::column,
    money::{Amount, Currency, Minor},
    parties,
    text::Label,
    web::{Cursor, Limit, Page, Problem},
};

/// Texts have no index, because that would slow every import. One search reads this many lines.
pub(super) const LINES_READ: i64 = 10_000;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LineSearch {
    pub status: Option<LineStatus>,
    /// Words that are all in the line, or the name of the party that it is assigned to.
    pub text: Option<Label>,
    /// Money in or out, in any currency.
    pub amount: Option<Amount>,
    pub from: Option<Day>,
    pub to: Option<Day>,
    pub statement: Option<i64>,
    pub cursor: Option<Cursor>,
}

pub struct FoundLines {
    pub page: Page<StatementLine>,
    /// Set if the search stopped on this day with room left on the page. The next page goes on from there.
    pub stopped_on: Option<NaiveDate>,
}

pub async fn search(db: &PgPool, search: &LineSearch) -> Result<FoundLines, Problem> {
    let limit = Limit::default();
    let mut query = QueryBuilder::new("SELECT * FROM (SELECT id, booked_on, ");
    match &search.text {
        Some(text) => {
            let parties = parties::search(db, text, 50).await?;
            query
                .push("party_id = ANY(")
                .push_bind(column(&parties, |party| party.id))
                // Banks break references with spaces.
                .push(") IS TRUE OR replace(concat(reference, details, counterparty_name, counterparty_account, bank_references), ' ', '') ILIKE ALL(")
                .push_bind(text.as_str().split_whitespace().map(contains_pattern).collect_vec())
                .push(")")
        }
        None => query.push("true"),
    };
    query.push(" AS fits, row_number() OVER (ORDER BY booked_on DESC, id DESC) AS number FROM statement_lines WHERE true");
    if let Some(status) = search.status {
        query.push(" AND status = ").push_bind(status);
    }
    if let Some(amount) = search.amount {
        let (currencies, amounts) = in_each_currency(db, amount).await?;
        query.push(" AND amount = ANY(").push_bind(amounts.clone());
        query.push(") AND (currency, amount) IN (SELECT * FROM unnest(").push_bind(currencies);
        query.push(", ").push_bind(amounts).push("))");
    }
    for (condition, day) in [(" AND booked_on >= ", search.from), (" AND booked_on <= ", search.to)]
    {
        if let Some(day) = day {
            query.push(condition).push_bind(day);
        }
    }
    if let Some(statement) = search.statement {
        query.push(" AND statement_id = ").push_bind(statement);
    }
    if let Some((day, id)) = Cursor::key::<(Day, LineId)>(&search.cursor)? {
        query.push(" AND (booked_on, id) < (").push_bind(day).push(", ").push_bind(id).push(")");
    }
    query.push(format_args!(
        " ORDER BY booked_on DESC, id DESC LIMIT {LINES_READ}) latest WHERE fits OR number = {LINES_READ} LIMIT {}",
        limit.to_fetch()
    ));
    // Planned anew each time: one status may have ten lines, and another a million.
    let rows: Vec<(LineId, NaiveDate, bool, i64)> =
        query.build_query_as().persistent(false).fetch_all(db).await?;

    let ids = rows.iter().filter(|(_, _, fits, _)| *fits).map(|(id, ..)| *id).collect_vec();
    let mut found = lines::find_all(&mut *db.acquire().await?, &ids).await?;
    found.reverse();
    let page = Page::of(found, limit, |line| (line.booked_on, line.id));
    Ok(match rows.last() {
        Some(&(id, day, _, LINES_READ)) if page.next_cursor.is_none() => FoundLines {
            page: Page { next_cursor: Some(Cursor::at(&(day, id))), ..page },
            stopped_on: Some(day),
        },
        _ => FoundLines { page, stopped_on: None },
    })
}

fn contains_pattern(word: &str) -> String {
    format!("%{}%", word.replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_"))
}

/// The amount as money in and as money out, in the currency of each bank account.
async fn in_each_currency(
    db: &PgPool,
    amount: Amount,
) -> sqlx::Result<(Vec<Currency>, Vec<Minor>)> {
    let currencies = accounts::all(db).await?.into_iter().map(|account| account.currency).unique();
    let amounts =
        currencies.filter_map(|currency| Some((currency, amount.in_currency(currency).ok()?)));
    Ok(amounts.flat_map(|(currency, minor)| [(currency, minor), (currency, -minor)]).unzip())
}

/// How many lines wait for finance, counted up to `most`.
pub async fn count_unmatched(db: &PgPool, most: i64) -> sqlx::Result<i64> {
    sqlx::query_scalar!(
        r#"SELECT count(*) AS "count!" FROM (SELECT FROM statement_lines WHERE status = 'unmatched' LIMIT $1) waiting"#,
        most
    )
    .fetch_one(db)
    .await
}

pub async fn newest_unmatched(db: &PgPool) -> sqlx::Result<Option<LineId>> {
    sqlx::query_scalar!(
        "SELECT id FROM statement_lines WHERE status = 'unmatched' ORDER BY booked_on DESC, id DESC LIMIT 1"
    )
    .fetch_optional(db)
    .await
}
