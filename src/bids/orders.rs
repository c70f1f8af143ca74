//! An order is several bids in one request. Each is placed by itself, as a single bid would be.

use actix_web::{HttpRequest, HttpResponse, http::StatusCode, post, web::Data};
use futures_util::future::join_all;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{BidView, Bids, NewBid, WaitFor, ticket};
use crate::{
    access::{Party, Signer},
    ids::ListingId,
    money::Amount,
    web::{Body, Code, IdempotencyKey, KeyClaim, Problem, ProblemDocument, RequestId, json},
};

const MAX_BIDS: usize = 100;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewOrder {
    /// Each on another listing.
    #[schema(min_items = 1, max_items = 100)]
    bids: Vec<OrderedBid>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"listing_id": "lst_03f6c2a1b4d5e6f7", "amount": "250.00"})))]
struct OrderedBid {
    listing_id: ListingId,
    amount: Amount,
    /// Take what remains, if that is less than `amount`.
    allow_partial: Option<bool>,
    /// Needed on a listing that `requires_ticket`.
    ticket: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct OrderResults<'a> {
    /// In the order of `bids`.
    results: Vec<OrderResult<'a>>,
}

/// A bid has an `id`, and a problem has a `code`.
#[derive(Serialize, ToSchema)]
#[serde(untagged)]
enum OrderResult<'a> {
    Bid(BidView),
    Problem(ProblemDocument<'a>),
}

/// Place up to 100 bids
///
/// Each bid is accepted or refused by itself, and the order counts once against the rate limit. If a
/// result is `pending` or `retryable`, or there is no answer, send the same order with the same key.
#[utoipa::path(
    tag = "Bids",
    security(("party" = [])),
    params(
        IdempotencyKey,
        ("Prefer" = Option<String>, Header, nullable = false, description = "`respond-async` answers without waiting for Postgres."),
    ),
    request_body = NewOrder,
    responses((status = 200, body = OrderResults), (status = 429))
)]
#[post("/v1/orders")]
pub(super) async fn place_order(
    investor: Party,
    bids: Data<Bids>,
    signer: Data<Signer>,
    request: HttpRequest,
    key: IdempotencyKey,
    Body(order): Body<NewOrder>,
) -> Result<HttpResponse, Problem> {
    order.check()?;
    bids.count_against_rate(investor.id)?;
    let claim = KeyClaim::new(investor.id, "/v1/orders", key.as_str(), &order.parsed_values());
    bids.order_keys.claim(claim).await?;
    // No header can hold a line break, so this is never the key of a single bid.
    let key = format!("order\n{}", key.as_str());
    let (wait_for, now) = (WaitFor::preferred_in(&request), bids.context.clock.real_now());
    let placing = order.bids.iter().map(|bid| {
        let is_valid = |ticket| ticket::is_valid(&signer, ticket, bid.listing_id, investor.id, now);
        bids.place_and_count(NewBid {
            listing: bid.listing_id,
            investor: investor.id,
            key: &key,
            amount: bid.amount,
            allow_partial: bid.allow_partial.unwrap_or(false),
            has_ticket: bid.ticket.as_deref().is_some_and(is_valid),
            wait_for,
        })
    });
    let (placed, request_id) = (join_all(placing).await, RequestId::random());
    if placed.iter().all(|placed| placed.as_ref().is_err_and(made_no_bid)) {
        bids.order_keys.release(claim).await?;
    }
    let results = placed.iter().map(|placed| match placed {
        Ok(bid) => OrderResult::Bid(BidView::from(*bid)),
        Err(problem) => {
            request_id.log_cause(&request, problem);
            OrderResult::Problem(problem.document(request_id.as_str()))
        }
    });
    let results = OrderResults { results: results.collect() };
    Ok(request_id.put_in(json(StatusCode::OK, "application/json", &results)))
}

fn made_no_bid(problem: &Problem) -> bool {
    problem.bid_id.is_none() && problem.code != Code::Unavailable
}

impl NewOrder {
    /// Leaves the tickets out, because a retry may need new ones.
    fn parsed_values(&self) -> String {
        let bids = self.bids.iter().sorted_unstable_by_key(|bid| bid.listing_id);
        let values = bids.format_with(",", |bid, write| {
            let (amount, is_partial) =
                (bid.amount.major().normalize(), bid.allow_partial == Some(true));
            write(&format_args!("{} {amount} {is_partial}", bid.listing_id))
        });
        values.to_string()
    }

    fn check(&self) -> Result<(), Problem> {
        if !(1..=MAX_BIDS).contains(&self.bids.len()) {
            return Err(Problem::invalid("bids", format!("must hold 1 to {MAX_BIDS} bids")));
        }
        match self.bids.iter().map(|bid| bid.listing_id).duplicates().next() {
            Some(twice) => Err(Problem::invalid("bids", format!("has two bids on {twice}"))),
            None => Ok(()),
        }
    }
}
