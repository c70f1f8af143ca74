use actix_web::{
    post,
    web::{Data, Json, Path},
};

use super::{Canceller, cancel, disburse};
use crate::{
    access::{Caller, Operator, keys::Role},
    bids::Bids,
    ids::ListingId,
    infra::Context,
    listings::ListingView,
    web::{Body, Code, OptionalReason, Problem, Routes, off_thread},
};

pub fn routes(routes: &mut Routes) {
    routes.service(cancel_listing).service(disburse_listing);
}

/// Cancel a listing
///
/// Allowed until it is disbursed. The money held for its bids returns to the investors.
#[utoipa::path(tag = "Listings", security(("party" = []), ("operator" = [])), request_body = Option<OptionalReason>, responses((status = 200, body = ListingView)))]
#[post("/v1/listings/{id}/cancel")]
async fn cancel_listing(
    caller: Caller,
    context: Data<Context>,
    bids: Data<Bids>,
    id: Path<ListingId>,
    Body(body): Body<OptionalReason>,
) -> Result<Json<ListingView>, Problem> {
    let listing = off_thread(async move {
        let by = match &caller {
            Caller::Party(party) => Canceller::Borrower(party.id),
            Caller::Staff(staff) if staff.role == Role::Operator => Canceller::Operator(staff),
            Caller::Staff(_) => {
                let detail = "This needs a party token or an operator key.";
                return Err(Problem::new(Code::Forbidden, detail));
            }
        };
        cancel(&context, &bids, by, *id, body.reason.as_ref()).await
    });
    Ok(Json(ListingView::in_full(&listing.await?)))
}

/// Disburse a funded listing
///
/// Its holds become investments, and the borrower's wallet gets what it raised, less the
/// origination fee. Refused while a bid can still be cancelled.
#[utoipa::path(tag = "Listings", security(("operator" = [])), request_body = Option<OptionalReason>, responses((status = 200, body = ListingView)))]
#[post("/v1/listings/{id}/disburse")]
async fn disburse_listing(
    Operator(staff): Operator,
    context: Data<Context>,
    bids: Data<Bids>,
    id: Path<ListingId>,
    Body(body): Body<OptionalReason>,
) -> Result<Json<ListingView>, Problem> {
    let listing =
        off_thread(
            async move { disburse(&context, &bids, &staff, *id, body.reason.as_ref()).await },
        );
    Ok(Json(ListingView::in_full(&listing.await?)))
}
