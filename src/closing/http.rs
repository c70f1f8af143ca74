use actix_web::{
    post,
    web::{Data, Json, Path},
};

use super::{cancel, disburse};
use crate::{
    access::{Caller, Operator, PartyOrOperator},
    bids::Bids,
    ids::ListingId,
    infra::Context,
    listings::{DetailedListing, ListingActor},
    web::{Body, OptionalReason, Problem, Routes, off_thread},
};

pub fn routes(routes: &mut Routes) {
    routes.service(cancel_listing).service(disburse_listing);
}

/// Cancel a listing
///
/// Allowed until it is disbursed. The money held for its bids returns to the investors.
#[utoipa::path(tag = "Listings", security(("party" = []), ("operator" = [])), request_body = Option<OptionalReason>, responses((status = 200, body = DetailedListing)))]
#[post("/v1/listings/{id}/cancel")]
async fn cancel_listing(
    caller: PartyOrOperator,
    context: Data<Context>,
    bids: Data<Bids>,
    id: Path<ListingId>,
    Body(body): Body<OptionalReason>,
) -> Result<Json<DetailedListing>, Problem> {
    off_thread(async move {
        let by = ListingActor::of(&caller);
        let listing = cancel(&context, &bids, by, *id, body.reason.as_ref()).await?;
        Ok(Json(DetailedListing::load(&context.db, &listing, &caller.0).await?))
    })
    .await
}

/// Disburse a funded listing
///
/// Its holds become investments, and the borrower's wallet gets what it raised, less the
/// origination fee. Refused while a bid can still be cancelled.
#[utoipa::path(tag = "Listings", security(("operator" = [])), request_body = Option<OptionalReason>, responses((status = 200, body = DetailedListing)))]
#[post("/v1/listings/{id}/disburse")]
async fn disburse_listing(
    Operator(staff): Operator,
    context: Data<Context>,
    bids: Data<Bids>,
    id: Path<ListingId>,
    Body(body): Body<OptionalReason>,
) -> Result<Json<DetailedListing>, Problem> {
    off_thread(async move {
        let listing = disburse(&context, &bids, &staff, *id, body.reason.as_ref()).await?;
        Ok(Json(DetailedListing::load(&context.db, &listing, &Caller::Staff(staff)).await?))
    })
    .await
}
