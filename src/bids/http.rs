use actix_web::{
    HttpRequest, HttpResponse, get,
    http::{
        StatusCode,
        header::{self, HeaderName},
    },
    post,
    web::{Data, Json, Path},
};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{
    Bid, BidView, Bids, NewBid, Status, WaitFor,
    orders::place_order,
    ticket::{self, Ticket},
};
use crate::{
    access::{Caller, Party, Signer},
    ids::{BidId, ListingId, PartyId},
    infra::Context,
    money::Amount,
    web::{Body, Code, Empty, IdempotencyKey, Problem, Routes, json},
};

const PREFER: HeaderName = HeaderName::from_static("prefer");
const TICKET: HeaderName = HeaderName::from_static("fullbook-ticket");

pub fn routes(routes: &mut Routes) {
    routes
        .service(place_bid)
        .service(place_order)
        .service(show_bid)
        .service(cancel_bid)
        .service(create_ticket);
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = NewBid, examples(json!({"amount": "250.00"})))]
struct BidBody {
    amount: Amount,
    /// Take what remains, if that is less than `amount`.
    allow_partial: Option<bool>,
}

/// Place a bid
///
/// Waits a few seconds for Postgres and answers `201`. Past that, or with `Prefer: respond-async`,
/// it answers `202`, and the bid will end `accepted` or `rejected`. After any answer that is
/// `retryable`, and after none at all, send the same request with the same key.
#[utoipa::path(
    tag = "Bids",
    security(("party" = [])),
    params(
        IdempotencyKey,
        ("Prefer" = Option<String>, Header, nullable = false, description = "`respond-async` answers `202` without waiting for Postgres."),
        ("Fullbook-Ticket" = Option<String>, Header, nullable = false, description = "Needed on a listing that `requires_ticket`."),
    ),
    request_body = BidBody,
    responses(
        (status = 201, description = "The bid is in Postgres.", body = BidView),
        (status = 202, description = "The bid is pending. Poll `Location`.", body = BidView, headers(("Location" = String))),
        (status = 429),
    )
)]
#[post("/v1/listings/{id}/bids")]
async fn place_bid(
    investor: Party,
    bids: Data<Bids>,
    signer: Data<Signer>,
    request: HttpRequest,
    id: Path<ListingId>,
    key: IdempotencyKey,
    Body(body): Body<BidBody>,
) -> Result<HttpResponse, Problem> {
    bids.count_against_rate(investor.id)?;
    let new = NewBid {
        listing: *id,
        investor: investor.id,
        key: key.as_str(),
        amount: body.amount,
        allow_partial: body.allow_partial.unwrap_or(false),
        has_ticket: headers(&request, TICKET).any(|ticket| {
            ticket::is_valid(&signer, ticket, *id, investor.id, bids.context.clock.real_now())
        }),
        wait_for: WaitFor::preferred_in(&request),
    };
    let bid = BidView::from(bids.place_and_count(new).await?);
    Ok(match bid.status {
        Status::Pending => HttpResponse::Accepted()
            .insert_header((header::LOCATION, format!("/v1/bids/{}", bid.id)))
            .json(bid),
        _ => json(StatusCode::CREATED, "application/json", &bid),
    })
}

fn headers(request: &HttpRequest, name: HeaderName) -> impl Iterator<Item = &str> {
    request.headers().get_all(name).filter_map(|value| value.to_str().ok())
}

impl WaitFor {
    pub(super) fn preferred_in(request: &HttpRequest) -> Self {
        let is_async = (headers(request, PREFER).flat_map(|value| value.split(',')))
            .any(|preference| preference.trim().eq_ignore_ascii_case("respond-async"));
        if is_async { Self::Confirm } else { Self::Settlement }
    }
}

impl Bids {
    pub(super) fn count_against_rate(&self, investor: PartyId) -> Result<(), Problem> {
        if self.screen.is_within_rate(investor) {
            return Ok(());
        }
        self.count_outcome(Code::RateLimited.into());
        Err(Code::RateLimited.into())
    }

    pub(super) async fn place_and_count(&self, new: NewBid<'_>) -> Result<Bid, Problem> {
        let placed = self.place(new).await;
        self.count_outcome(
            placed.as_ref().map_or_else(|problem| problem.code.into(), |bid| bid.status.into()),
        );
        placed
    }

    fn count_outcome(&self, outcome: &'static str) {
        self.context.metrics.bid_outcomes.get_or_create(&[("outcome", outcome)]).inc();
    }
}

/// Show a bid
///
/// Never `404` for a bid that got `202`.
#[utoipa::path(tag = "Bids", security(("party" = []), ("operator" = []), ("finance" = [])), responses((status = 200, body = BidView)))]
#[get("/v1/bids/{id}")]
async fn show_bid(
    caller: Caller,
    bids: Data<Bids>,
    id: Path<BidId>,
) -> Result<Json<BidView>, Problem> {
    let bid = bids.find(*id).await?.filter(|bid| caller.sees(bid.placement.investor));
    Ok(Json(bid.ok_or_else(|| Problem::not_found("bid"))?.into()))
}

/// Cancel a bid within its reflection period
///
/// The hold returns, and the amount is on sale again.
#[utoipa::path(tag = "Bids", security(("party" = [])), responses((status = 200, body = BidView)))]
#[post("/v1/bids/{id}/cancel")]
async fn cancel_bid(
    investor: Party,
    context: Data<Context>,
    bids: Data<Bids>,
    id: Path<BidId>,
    _: Body<Empty>,
) -> Result<Json<BidView>, Problem> {
    Ok(Json(bids.cancel(&context, investor.id, *id).await?.into()))
}

/// Get a ticket to bid on an open listing
///
/// It lasts two minutes, and is good for this investor and this listing only.
#[utoipa::path(tag = "Bids", security(("party" = [])), responses((status = 201, body = Ticket)))]
#[post("/v1/listings/{id}/tickets")]
async fn create_ticket(
    investor: Party,
    bids: Data<Bids>,
    signer: Data<Signer>,
    id: Path<ListingId>,
    _: Body<Empty>,
) -> Result<HttpResponse, Problem> {
    Ok(HttpResponse::Created().json(ticket::issue(&bids, &signer, *id, investor.id).await?))
}
