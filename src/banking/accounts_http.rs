use actix_web::{
    HttpResponse, delete, get, patch, post,
    web::{Data, Json, Path},
};

use super::{
    accounts::{self, AccountId, BankAccount, BankAccountChanges, NewBankAccount},
    merge::{self, Merge, MergeRequest},
};
use crate::{
    access::Finance,
    infra::Context,
    web::{Body, OptionalKey, Page, Paging, Problem, Query, Routes},
};

pub fn routes(routes: &mut Routes) {
    routes
        .service(add_bank_account)
        .service(list_bank_accounts)
        .service(show_bank_account)
        .service(edit_bank_account)
        .service(remove_bank_account)
        .service(merge_bank_account);
}

/// Register one of the platform's bank accounts
#[utoipa::path(tag = "Finance", security(("finance" = [])), params(OptionalKey), request_body = NewBankAccount, responses((status = 201, body = BankAccount)))]
#[post("/v1/bank-accounts")]
async fn add_bank_account(
    Finance(staff): Finance,
    context: Data<Context>,
    key: OptionalKey,
    Body(new): Body<NewBankAccount>,
) -> Result<HttpResponse, Problem> {
    Ok(HttpResponse::Created()
        .json(accounts::add(&context, (&staff).into(), new, key.of(staff.id)).await?))
}

/// List the platform's bank accounts
#[utoipa::path(tag = "Finance", security(("finance" = [])), params(Paging), responses((status = 200, body = Page<BankAccount>)))]
#[get("/v1/bank-accounts")]
async fn list_bank_accounts(
    _: Finance,
    context: Data<Context>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<BankAccount>>, Problem> {
    Ok(Json(paging.cut(accounts::all(&context.db).await?, |account| account.id)?))
}

/// Show a bank account
#[utoipa::path(tag = "Finance", security(("finance" = [])), responses((status = 200, body = BankAccount)))]
#[get("/v1/bank-accounts/{id}")]
async fn show_bank_account(
    _: Finance,
    context: Data<Context>,
    id: Path<AccountId>,
) -> Result<Json<BankAccount>, Problem> {
    accounts::get(&context.db, *id).await.map(Json)
}

/// Change a bank account's number, holder, BIC or aliases
#[utoipa::path(tag = "Finance", security(("finance" = [])), request_body = BankAccountChanges, responses((status = 200, body = BankAccount)))]
#[patch("/v1/bank-accounts/{id}")]
async fn edit_bank_account(
    Finance(staff): Finance,
    context: Data<Context>,
    id: Path<AccountId>,
    Body(changes): Body<BankAccountChanges>,
) -> Result<Json<BankAccount>, Problem> {
    accounts::edit(&context, (&staff).into(), *id, changes).await.map(Json)
}

/// Remove a bank account that has no statements
#[utoipa::path(tag = "Finance", security(("finance" = [])), responses((status = 204, description = "It is gone.")))]
#[delete("/v1/bank-accounts/{id}")]
async fn remove_bank_account(
    Finance(staff): Finance,
    context: Data<Context>,
    id: Path<AccountId>,
) -> Result<HttpResponse, Problem> {
    accounts::remove(&context, (&staff).into(), *id).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Merge a bank account into another that is the same account at the bank
///
/// Of each line that both have, one copy is unassigned and deleted, so a second credit is taken back.
#[utoipa::path(tag = "Finance", security(("finance" = [])), request_body = MergeRequest, responses((status = 200, body = Merge)))]
#[post("/v1/bank-accounts/{id}/merge")]
async fn merge_bank_account(
    Finance(staff): Finance,
    context: Data<Context>,
    id: Path<AccountId>,
    Body(request): Body<MergeRequest>,
) -> Result<Json<Merge>, Problem> {
    merge::merge(&context, (&staff).into(), *id, request).await.map(Json)
}
