use actix_web::{
    HttpResponse, patch, post,
    web::{Data, Json, Path},
};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{
    Approval, Grade, ListingChanges, ListingView, NewListing, browse_http, edit, review, set_grade,
};
use crate::{
    access::{Operator, Party},
    ids::ListingId,
    infra::Context,
    text::Reason,
    web::{Body, Empty, OptionalKey, Problem, RequiredReason, Routes},
};

pub fn routes(routes: &mut Routes) {
    routes
        .configure(browse_http::routes)
        .service(create_listing)
        .service(submit_listing)
        .service(approve_listing)
        .service(edit_listing)
        .service(decline_listing)
        .service(grade_listing);
}

/// Draft a listing
#[utoipa::path(tag = "Listings", security(("party" = [])), params(OptionalKey), request_body = NewListing, responses((status = 201, body = ListingView)))]
#[post("/v1/listings")]
async fn create_listing(
    borrower: Party,
    context: Data<Context>,
    key: OptionalKey,
    Body(new): Body<NewListing>,
) -> Result<HttpResponse, Problem> {
    let listing = review::create(&context, borrower.id, new, key.of(borrower.id)).await?;
    Ok(HttpResponse::Created().json(ListingView::in_full(&listing)))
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

/// Edit a draft
///
/// Send only the fields that change. `null` restores the default of an optional field.
#[utoipa::path(tag = "Listings", security(("party" = [])), request_body = ListingChanges, responses((status = 200, body = ListingView)))]
#[patch("/v1/listings/{id}")]
async fn edit_listing(
    borrower: Party,
    context: Data<Context>,
    id: Path<ListingId>,
    Body(changes): Body<ListingChanges>,
) -> Result<Json<ListingView>, Problem> {
    Ok(Json(ListingView::in_full(&edit(&context, borrower.id, *id, changes).await?)))
}

/// Decline a listing that is in review
///
/// Its borrower sees the reason.
#[utoipa::path(tag = "Listings", security(("operator" = [])), request_body = RequiredReason, responses((status = 200, body = ListingView)))]
#[post("/v1/listings/{id}/decline")]
async fn decline_listing(
    Operator(staff): Operator,
    context: Data<Context>,
    id: Path<ListingId>,
    Body(body): Body<RequiredReason>,
) -> Result<Json<ListingView>, Problem> {
    Ok(Json(ListingView::in_full(&review::decline(&context, &staff, *id, &body.reason).await?)))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Grading {
    pub grade: Grade,
    /// Goes into the audit log.
    #[schema(inline)]
    pub reason: Option<Reason>,
}

/// Give a listing a risk grade
#[utoipa::path(tag = "Listings", security(("operator" = [])), request_body = Grading, responses((status = 200, body = ListingView)))]
#[post("/v1/listings/{id}/grade")]
async fn grade_listing(
    Operator(staff): Operator,
    context: Data<Context>,
    id: Path<ListingId>,
    Body(grading): Body<Grading>,
) -> Result<Json<ListingView>, Problem> {
    let listing = set_grade(&context, &staff, *id, &grading.grade, grading.reason.as_ref()).await?;
    Ok(Json(ListingView::in_full(&listing)))
}
