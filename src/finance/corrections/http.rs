use actix_web::{
    HttpResponse, post,
    web::{Data, Json, Path},
};

use super::{
    Correction, NewCorrection,
    reversals::{self, Reversal},
};
use crate::{
    access::Finance,
    ids::PartyId,
    infra::Context,
    wallets::deposits::DepositId,
    web::{Because, Body, IdempotencyKey, Problem, Routes},
};

pub fn routes(routes: &mut Routes) {
    routes.service(post_correction).service(reverse_deposit);
}

/// Correct a wallet, or write off a debt
#[utoipa::path(tag = "Finance", security(("finance" = [])), params(IdempotencyKey), request_body = NewCorrection, responses((status = 201, body = Correction)))]
#[post("/v1/parties/{id}/corrections")]
async fn post_correction(
    Finance(staff): Finance,
    context: Data<Context>,
    id: Path<PartyId>,
    key: IdempotencyKey,
    Body(new): Body<NewCorrection>,
) -> Result<HttpResponse, Problem> {
    Ok(HttpResponse::Created().json(super::post(&context, &staff, *id, key.as_str(), new).await?))
}

/// Reverse a deposit
///
/// What the wallet no longer has available becomes a debt of the party.
#[utoipa::path(tag = "Finance", security(("finance" = [])), request_body = Because, responses((status = 200, body = Reversal)))]
#[post("/v1/deposits/{id}/reverse")]
async fn reverse_deposit(
    Finance(staff): Finance,
    context: Data<Context>,
    id: Path<DepositId>,
    Body(why): Body<Because>,
) -> Result<Json<Reversal>, Problem> {
    reversals::reverse(&context, &staff, *id, &why.reason).await.map(Json)
}
