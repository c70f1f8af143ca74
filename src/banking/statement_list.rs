//! Finds the imported statements.

use chrono::NaiveDate;
use foldhash::HashMap;
use serde::Serialize;
use sqlx::PgPool;
use utoipa::ToSchema;

use super::accounts::AccountId;
use crate::{
    clock::DateTime,
    money::{Currency, Money},
    web::{Cursor, Limit, Page, Problem},
};

#[derive(Serialize, ToSchema)]
pub struct BankStatement {
    pub id: i64,
    pub bank_account_id: AccountId,
    pub currency: Currency,
    /// The bank's number for it. Empty if the file gives none.
    pub number: String,
    pub first_day: NaiveDate,
    pub last_day: NaiveDate,
    /// Null if the file gives no balances.
    #[schema(required)]
    pub opening: Option<Money>,
    #[schema(required)]
    pub closing: Option<Money>,
    pub imported_at: DateTime,
}

pub async fn get(db: &PgPool, id: i64) -> Result<BankStatement, Problem> {
    find_all(db, &[id]).await?.pop().ok_or_else(|| Problem::not_found("statement"))
}

/// The latest import first.
pub async fn find_all(db: &PgPool, ids: &[i64]) -> sqlx::Result<Vec<BankStatement>> {
    sqlx::query!(
        "SELECT s.id, account_id, currency, number, first_day, last_day, opening, closing, imported_at
         FROM statements s JOIN bank_accounts a ON a.id = account_id WHERE s.id = ANY($1) ORDER BY s.id DESC",
        ids
    )
    .map(|row| BankStatement {
        id: row.id,
        bank_account_id: row.account_id,
        currency: row.currency,
        number: row.number,
        first_day: row.first_day,
        last_day: row.last_day,
        opening: row.opening.map(|minor| row.currency.money(minor)),
        closing: row.closing.map(|minor| row.currency.money(minor)),
        imported_at: row.imported_at,
    })
    .fetch_all(db)
    .await
}

pub async fn newest(
    db: &PgPool,
    account: Option<AccountId>,
    cursor: &Option<Cursor>,
) -> Result<Page<BankStatement>, Problem> {
    let limit = Limit::default();
    let ids = sqlx::query_scalar!(
        "SELECT id FROM statements WHERE id < $1 AND account_id = coalesce($2, account_id) ORDER BY id DESC LIMIT $3",
        Cursor::key(cursor)?.unwrap_or(i64::MAX),
        account as _,
        limit.to_fetch()
    );
    Ok(Page::of(find_all(db, &ids.fetch_all(db).await?).await?, limit, |statement| statement.id))
}

/// The last day of each account's statements.
pub async fn reach(db: &PgPool) -> sqlx::Result<HashMap<AccountId, NaiveDate>> {
    let rows = sqlx::query!(
        "SELECT id, (SELECT max(last_day) FROM statements WHERE account_id = a.id) AS last_day FROM bank_accounts a"
    );
    let rows = rows.fetch_all(db).await?.into_iter();
    Ok(rows.filter_map(|row| Some((row.id, row.last_day?))).collect())
}

/// Such a statement cannot be discarded.
pub async fn has_assigned_lines(db: &PgPool, id: i64) -> sqlx::Result<bool> {
    // Counted, because a search that may stop early would be planned as a scan of all lines.
    sqlx::query_scalar!(
        r#"SELECT count(*) > 0 AS "has!" FROM statement_lines WHERE statement_id = $1 AND status NOT IN ('unmatched', 'void')"#,
        id
    )
    .fetch_one(db)
    .await
}
