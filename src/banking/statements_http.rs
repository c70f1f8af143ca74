use actix_web::{
    get,
    guard::GuardContext,
    web::{Data, Json, Path},
};

use super::{
    layouts::{self, StatementLayout},
    statement_list::{self, BankStatement},
};
use crate::{
    access::Finance,
    infra::Context,
    web::{Problem, Routes},
};

pub fn routes(routes: &mut Routes) {
    routes.service(show_bank_statement).service(show_statement_layout);
}

/// So that a `GET` of an upload's path is told which method that takes.
fn is_no_upload(request: &GuardContext) -> bool {
    !matches!(request.head().uri.path(), "/v1/statements/import" | "/v1/statements/preview")
}

/// Show an imported statement's period and balances
#[utoipa::path(tag = "Finance", security(("finance" = [])), responses((status = 200, body = BankStatement)))]
#[get("/v1/statements/{id}", guard = "is_no_upload")]
async fn show_bank_statement(
    _: Finance,
    context: Data<Context>,
    id: Path<i64>,
) -> Result<Json<BankStatement>, Problem> {
    statement_list::get(&context.db, *id).await.map(Json)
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
