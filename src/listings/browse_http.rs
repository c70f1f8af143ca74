use actix_web::{
    HttpRequest, HttpResponse, get,
    web::{Data, Json, Path},
};

use super::{Browse, DetailedListing, Details, browse, store};
use crate::{
    access::Caller,
    ids::ListingId,
    infra::{Context, postgres::column},
    web::{Page, Problem, Query, Routes, json_with_etag},
};

pub fn routes(routes: &mut Routes) {
    routes.service(show_listing).service(list_listings);
}

/// Browse listings
///
/// A party sees those that were approved, and its own. Staff find their review queue with
/// `status=in_review&sort=oldest`.
#[utoipa::path(tag = "Listings", security(("party" = []), ("operator" = []), ("finance" = [])), params(Browse), responses((status = 200, body = Page<DetailedListing>)))]
#[get("/v1/listings")]
async fn list_listings(
    caller: Caller,
    context: Data<Context>,
    Query(query): Query<Browse>,
) -> Result<Json<Page<DetailedListing>>, Problem> {
    let listings = browse(&context, &caller, query).await?;
    let mut details =
        Details::of_all(&context.db, &column(&listings.data, |listing| listing.id)).await?;
    Ok(Json(listings.map(|listing| {
        DetailedListing::new(&listing, details.remove(&listing.id).unwrap_or_default(), &caller)
    })))
}

/// Show a listing
#[utoipa::path(
    tag = "Listings",
    security(("party" = []), ("operator" = []), ("finance" = [])),
    responses(
        (status = 200, body = DetailedListing, headers(("ETag" = String))),
        (status = 304, description = "`If-None-Match` names its current `ETag`."),
    )
)]
#[get("/v1/listings/{id}")]
async fn show_listing(
    caller: Caller,
    context: Data<Context>,
    request: HttpRequest,
    id: Path<ListingId>,
) -> Result<HttpResponse, Problem> {
    let listing = store::get(&context.db, *id, &caller).await?;
    json_with_etag(&request, &DetailedListing::load(&context.db, &listing, &caller).await?)
}
