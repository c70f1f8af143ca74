use actix_web::{
    get,
    web::{Data, Json, Path},
};
use chrono::NaiveDate;
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    accounts::AccountId,
    layouts::{self, StatementLayout},
};
use crate::{
    access::Finance,
    clock::DateTime,
    infra::Context,
    money::{Currency, Money},
    web::{Problem, Routes},
};

pub fn routes(routes: &mut Routes) {
    routes.service(show_bank_statement).service(show_statement_layout);
}

#[derive(Serialize, ToSchema)]
struct BankStatement {
    id: i64,
    bank_account_id: AccountId,
    currency: Currency,
    /// The bank's number for it. Empty if the file gives none.
    number: String,
    first_day: NaiveDate,
    last_day: NaiveDate,
    /// Null if the file gives no balances.
    #[schema(required)]
    opening: Option<Money>,
    #[schema(required)]
    closing: Option<Money>,
    imported_at: DateTime,
}

/// Show an imported statement's period and balances
#[utoipa::path(tag = "Finance", security(("finance" = [])), responses((status = 200, body = BankStatement)))]
#[get("/v1/statements/{id}")]
async fn show_bank_statement(
    _: Finance,
    context: Data<Context>,
    id: Path<i64>,
) -> Result<Json<BankStatement>, Problem> {
    let row = sqlx::query!(
        "SELECT account_id, currency, number, first_day, last_day, opening, closing, imported_at
         FROM statements s JOIN bank_accounts a ON a.id = account_id WHERE s.id = $1",
        *id
    );
    let row =
        row.fetch_optional(&context.db).await?.ok_or_else(|| Problem::not_found("statement"))?;
    Ok(Json(BankStatement {
        id: *id,
        bank_account_id: row.account_id,
        currency: row.currency,
        number: row.number,
        first_day: row.first_day,
        last_day: row.last_day,
        opening: row.opening.map(|minor| row.currency.money(minor)),
        closing: row.closing.map(|minor| row.currency.money(minor)),
        imported_at: row.imported_at,
    }))
}

/// Show a saved CSV layout
#[utoipa::path(tag = "Finance", security(("finance" = [])), responses((status = 200, body = StatementLayout)))]
#[get("/v1/statement-layouts/{id}")]
async fn show_statement_layout(
    _: Finance,
    context: Data<Context>,
    id: Path<i64>,
) -> Result<Json<StatementLayout>, Problem> {
    let found = layouts::list(&context.db).await?.data.into_iter().find(|layout| layout.id == *id);
    found.map(Json).ok_or_else(|| Problem::not_found("layout"))
}
