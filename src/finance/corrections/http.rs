use actix_web::{
    HttpResponse, post,
    web::{Data, Path},
};

use super::{Correction, NewCorrection};
use crate::{
    access::Finance,
    ids::PartyId,
    infra::Context,
    web::{Body, IdempotencyKey, Problem, Routes},
};

pub fn routes(routes: &mut Routes) {
    routes.service(post_correction).configure(super::list::routes);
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
