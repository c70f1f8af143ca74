//! Changing a draft. The changes are merged into its terms, and the result is checked like a new listing.

use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::openapi::{RefOr, Schema};

use super::{Listing, NewListing, Status, Terms, store};
use crate::{
    events,
    ids::{ListingId, PartyId},
    infra::Context,
    web::{Changes, Problem},
};

/// Any fields of a new listing. `null` restores the default of an optional field.
#[derive(Deserialize)]
pub struct ListingChanges(Changes);

impl utoipa::PartialSchema for ListingChanges {
    fn schema() -> RefOr<Schema> {
        Changes::schema_of::<NewListing>()
    }
}

impl utoipa::ToSchema for ListingChanges {}

pub async fn edit(
    context: &Context,
    borrower: PartyId,
    id: ListingId,
    changes: ListingChanges,
) -> Result<Listing, Problem> {
    let mut tx = context.db.begin().await?;
    let listing = store::lock_own(&mut tx, id, borrower).await?;
    if listing.status != Status::Draft {
        return Err(listing.cannot_be("edited"));
    }
    let now = context.clock.now();
    let terms = changes.0.over::<NewListing>(as_request(&listing.terms))?.check(now)?;
    let listing = store::save_draft(&mut tx, id, borrower, &terms, now).await?;
    events::record(&mut tx, &[listing.event("listing.edited")], now).await?;
    tx.commit().await?;
    Ok(listing)
}

/// Leaves out terms that have their default, so that the default is worked out again from a new
/// `amount` or `currency`.
pub(super) fn as_request(terms: &Terms) -> Value {
    let money = |minor| terms.currency.money(minor);
    let unless = |minor, default| (minor != default).then(|| money(minor));
    json!({
        "title": terms.title,
        "currency": terms.currency,
        "amount": money(terms.rules.amount),
        "annual_rate": terms.annual_rate,
        "term_months": terms.term_months,
        "min_bid": unless(terms.rules.min_bid, 1),
        "bid_step": unless(terms.rules.bid_step, 1),
        "max_per_investor": terms.rules.max_per_investor.map(money),
        "one_bid_per_investor": terms.rules.one_bid_per_investor,
        "opens_at": terms.opens_at,
        "closes_at": terms.closes_at,
        "min_funding": unless(terms.min_funding, terms.rules.amount),
        "repayment": terms.repayment,
        "rounding": terms.rounding,
    })
}
