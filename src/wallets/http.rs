use actix_web::{
    HttpResponse, get, post,
    web::{Data, Json, Path},
};

use super::{
    Wallet,
    deposits::{self, Deposit, NewDeposit},
};
use crate::{
    access::{Caller, Finance},
    ids::PartyId,
    infra::Context,
    parties,
    web::{Body, IdempotencyKey, Page, Paging, Problem, Query, Routes},
};

pub fn routes(routes: &mut Routes) {
    routes.service(list_wallets).service(enter_deposit);
}

/// List a party's wallets
#[utoipa::path(tag = "Wallets", security(("party" = []), ("operator" = []), ("finance" = [])), params(Paging), responses((status = 200, body = Page<Wallet>)))]
#[get("/v1/parties/{id}/wallets")]
async fn list_wallets(
    caller: Caller,
    context: Data<Context>,
    id: Path<PartyId>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Wallet>>, Problem> {
    caller.must_see(*id)?;
    let wallets = super::of_party(&context.db, *id).await?;
    if wallets.is_empty() {
        parties::get(&context.db, *id).await?;
    }
    Ok(Json(paging.cut(wallets, |wallet| wallet.currency)?))
}

/// Enter money that has arrived at the bank for a party
#[utoipa::path(tag = "Wallets", security(("finance" = [])), params(IdempotencyKey), request_body = NewDeposit, responses((status = 201, body = Deposit)))]
#[post("/v1/parties/{id}/deposits")]
async fn enter_deposit(
    Finance(staff): Finance,
    context: Data<Context>,
    id: Path<PartyId>,
    key: IdempotencyKey,
    Body(new): Body<NewDeposit>,
) -> Result<HttpResponse, Problem> {
    Ok(HttpResponse::Created()
        .json(deposits::enter(&context, &staff, *id, key.as_str(), new).await?))
}
