use actix_web::{
    HttpResponse, post,
    web::{Data, Json, Path},
};

use super::{
    deposits::{self, NewDeposit},
    reversals::{self, Reversal},
};
use crate::{
    access::Finance,
    ids::PartyId,
    infra::Context,
    wallets::deposits::{Deposit, DepositId},
    web::{Body, IdempotencyKey, Problem, RequiredReason, Routes},
};

pub fn routes(routes: &mut Routes) {
    routes.service(enter_deposit).service(reverse_deposit);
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

/// Reverse a deposit
///
/// What the wallet no longer has available becomes a debt of the party.
#[utoipa::path(tag = "Finance", security(("finance" = [])), request_body = RequiredReason, responses((status = 200, body = Reversal)))]
#[post("/v1/deposits/{id}/reverse")]
async fn reverse_deposit(
    Finance(staff): Finance,
    context: Data<Context>,
    id: Path<DepositId>,
    Body(body): Body<RequiredReason>,
) -> Result<Json<Reversal>, Problem> {
    reversals::reverse(&context, &staff, *id, &body.reason).await.map(Json)
}
