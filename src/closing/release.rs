//! Cancelling or expiring a listing, which returns the money held for its bids.

use itertools::Itertools;
use sqlx::PgConnection;

use super::close;
use crate::{
    access::audit,
    bids::{self, Bids},
    clock::DateTime,
    events,
    ids::ListingId,
    infra::{Context, postgres::column},
    ledger,
    listings::{Listing, ListingActor, Status},
    loans::allow_time_for_bids,
    text::Reason,
    web::Problem,
};

/// Allowed until the listing is disbursed. Safe to repeat.
pub async fn cancel(
    context: &Context,
    bids: &Bids,
    by: ListingActor<'_>,
    id: ListingId,
    reason: Option<&Reason>,
) -> Result<Listing, Problem> {
    let mut tx = context.db.begin().await?;
    let listing = by.lock(&mut tx, id).await?;
    match listing.status {
        Status::Draft | Status::InReview | Status::Scheduled | Status::Open | Status::Funded => {}
        Status::Cancelled => return Ok(listing),
        _ => return Err(listing.cannot_be("cancelled")),
    }
    let now = context.clock.now();
    if let ListingActor::Operator(staff) = by {
        let released = listing.terms.currency.money(listing.raised);
        let entry =
            audit::Entry::new(id).party(listing.borrower_id).amount(released).reason(reason);
        audit::record_entries(&mut tx, staff, "listing.cancel", &[entry], now).await?;
    }
    let listing = release(&mut tx, id, Status::Cancelled, now).await?;
    tx.commit().await?;
    bids.listing_closed(id);
    Ok(listing)
}

/// Ends a locked listing as `cancelled` or `expired`, and records the event.
pub async fn release(
    tx: &mut PgConnection,
    id: ListingId,
    status: Status,
    now: DateTime,
) -> Result<Listing, Problem> {
    allow_time_for_bids(tx, id).await?;
    let listing = close(tx, id, status, now).await?;
    let released = bids::store::end_accepted(tx, id, bids::Status::Released).await?;
    let transfers = column(&released, |bid| bid.placement.release());
    ledger::post(tx, &transfers, now).await?;
    let investors = released.iter().map(|bid| bid.placement.investor).unique();
    let event = listing.event(&format!("listing.{status}")).for_parties(investors);
    events::record(tx, &[event], now).await?;
    Ok(listing)
}
