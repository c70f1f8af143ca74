use actix_web::{
    HttpResponse, patch, post,
    web::{Data, Json, Path},
};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{
    Approval, DetailedListing, Grade, ListingActor, ListingChanges, NewListing, browse_http,
    create, edit, review, set_grade,
};
use crate::{
    access::{Caller, Operator, PartyOrOperator},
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
///
/// An operator drafts one for the party in `borrower_id`.
#[utoipa::path(tag = "Listings", security(("party" = []), ("operator" = [])), params(OptionalKey), request_body = NewListing, responses((status = 201, body = DetailedListing)))]
#[post("/v1/listings")]
async fn create_listing(
    caller: PartyOrOperator,
    context: Data<Context>,
    key: OptionalKey,
    Body(new): Body<NewListing>,
) -> Result<HttpResponse, Problem> {
    let actor = ListingActor::of(&caller);
    let key = match actor {
        ListingActor::Borrower(borrower) => key.of(borrower),
        ListingActor::Operator(staff) => key.of(staff.id),
    };
    let listing = create(&context, actor, new, key).await?;
    Ok(HttpResponse::Created().json(DetailedListing::load(&context.db, &listing, &caller.0).await?))
}

/// Submit a draft for review
///
/// Its terms are frozen from then on.
#[utoipa::path(tag = "Listings", security(("party" = []), ("operator" = [])), responses((status = 200, body = DetailedListing)))]
#[post("/v1/listings/{id}/submit")]
async fn submit_listing(
    caller: PartyOrOperator,
    context: Data<Context>,
    id: Path<ListingId>,
    _: Body<Empty>,
) -> Result<Json<DetailedListing>, Problem> {
    let listing = review::submit(&context, ListingActor::of(&caller), *id).await?;
    Ok(Json(DetailedListing::load(&context.db, &listing, &caller.0).await?))
}

/// Approve a listing on the platform's terms
///
/// It is then `open`, or `scheduled` until its `opens_at`.
#[utoipa::path(tag = "Listings", security(("operator" = [])), request_body = Option<Approval>, responses((status = 200, body = DetailedListing)))]
#[post("/v1/listings/{id}/approve")]
async fn approve_listing(
    Operator(staff): Operator,
    context: Data<Context>,
    id: Path<ListingId>,
    Body(approval): Body<Approval>,
) -> Result<Json<DetailedListing>, Problem> {
    let listing = review::approve(&context, &staff, *id, approval).await?;
    Ok(Json(DetailedListing::load(&context.db, &listing, &Caller::Staff(staff)).await?))
}

/// Edit a draft
///
/// Send only the fields that change. `null` restores the default of an optional field. An operator
/// can change `external_id` and `metadata` in any status.
#[utoipa::path(tag = "Listings", security(("party" = []), ("operator" = [])), request_body = ListingChanges, responses((status = 200, body = DetailedListing)))]
#[patch("/v1/listings/{id}")]
async fn edit_listing(
    caller: PartyOrOperator,
    context: Data<Context>,
    id: Path<ListingId>,
    Body(changes): Body<ListingChanges>,
) -> Result<Json<DetailedListing>, Problem> {
    let listing = edit(&context, ListingActor::of(&caller), *id, changes).await?;
    Ok(Json(DetailedListing::load(&context.db, &listing, &caller.0).await?))
}

/// Decline a listing that is in review
///
/// Its borrower sees the reason.
#[utoipa::path(tag = "Listings", security(("operator" = [])), request_body = RequiredReason, responses((status = 200, body = DetailedListing)))]
#[post("/v1/listings/{id}/decline")]
async fn decline_listing(
    Operator(staff): Operator,
    context: Data<Context>,
    id: Path<ListingId>,
    Body(body): Body<RequiredReason>,
) -> Result<Json<DetailedListing>, Problem> {
    let listing = review::decline(&context, &staff, *id, &body.reason).await?;
    Ok(Json(DetailedListing::load(&context.db, &listing, &Caller::Staff(staff)).await?))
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
#[utoipa::path(tag = "Listings", security(("operator" = [])), request_body = Grading, responses((status = 200, body = DetailedListing)))]
#[post("/v1/listings/{id}/grade")]
async fn grade_listing(
    Operator(staff): Operator,
    context: Data<Context>,
    id: Path<ListingId>,
    Body(grading): Body<Grading>,
) -> Result<Json<DetailedListing>, Problem> {
    let listing = set_grade(&context, &staff, *id, &grading.grade, grading.reason.as_ref()).await?;
    Ok(Json(DetailedListing::load(&context.db, &listing, &Caller::Staff(staff)).await?))
}
