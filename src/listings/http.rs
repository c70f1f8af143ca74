use actix_web::{
    HttpResponse, get, post,
    web::{Data, Json, Path},
};

use super::{Approval, ListingView, NewListing, review, store};
use crate::{
    access::{Caller, Operator, Party},
    ids::ListingId,
    infra::Context,
    web::{Body, Empty, Problem, Routes},
};

pub fn routes(routes: &mut Routes) {
    routes
        .service(show_listing)
        .service(create_listing)
        .service(submit_listing)
        .service(approve_listing);
}

/// Draft a listing
#[utoipa::path(tag = "Listings", security(("party" = [])), request_body = NewListing, responses((status = 201, body = ListingView)))]
#[post("/v1/listings")]
async fn create_listing(
    borrower: Party,
    context: Data<Context>,
    Body(new): Body<NewListing>,
) -> Result<HttpResponse, Problem> {
    let listing = review::create(&context, borrower.id, new).await?;
    Ok(HttpResponse::Created().json(ListingView::in_full(&listing)))
}

/// Show a listing
#[utoipa::path(tag = "Listings", security(("party" = []), ("operator" = []), ("finance" = [])), responses((status = 200, body = ListingView)))]
#[get("/v1/listings/{id}")]
async fn show_listing(
    caller: Caller,
    context: Data<Context>,
    id: Path<ListingId>,
) -> Result<Json<ListingView>, Problem> {
    Ok(Json(ListingView::new(&store::get(&context.db, *id, &caller).await?, &caller)))
}

/// Submit a draft for review
///
/// Its terms are frozen from then on.
#[utoipa::path(tag = "Listings", security(("party" = [])), responses((status = 200, body = ListingView)))]
#[post("/v1/listings/{id}/submit")]
async fn submit_listing(
    borrower: Party,
    context: Data<Context>,
    id: Path<ListingId>,
    _: Body<Empty>,
) -> Result<Json<ListingView>, Problem> {
    Ok(Json(ListingView::in_full(&review::submit(&context, borrower.id, *id).await?)))
}

/// Approve a listing on the platform's terms
///
/// It is then `open`, or `scheduled` until its `opens_at`.
#[utoipa::path(tag = "Listings", security(("operator" = [])), request_body = Option<Approval>, responses((status = 200, body = ListingView)))]
#[post("/v1/listings/{id}/approve")]
async fn approve_listing(
    Operator(staff): Operator,
    context: Data<Context>,
    id: Path<ListingId>,
    Body(approval): Body<Approval>,
) -> Result<Json<ListingView>, Problem> {
    Ok(Json(ListingView::in_full(&review::approve(&context, &staff, *id, approval).await?)))
}
