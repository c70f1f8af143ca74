//! Turns a funded listing's holds into investments, and pays the borrower.

use std::collections::BTreeMap;

use sqlx::{PgConnection, PgExecutor};

use super::{close, deadline};
use crate::{
    access::{Staff, audit},
    bids::{self, Bids},
    clock::DateTime,
    events,
    ids::ListingId,
    infra::{Context, postgres::column},
    ledger::{self, Transfer},
    listings::{Listing, Status, store},
    loans::{self, allow_time_for_bids},
    parties::{self, Restriction},
    pauses,
    text::Reason,
    web::{Code, Problem},
};

/// Safe to repeat.
pub async fn disburse(
    context: &Context,
    bids: &Bids,
    staff: &Staff,
    id: ListingId,
    reason: Option<&Reason>,
) -> Result<Listing, Problem> {
    let mut tx = context.db.begin().await?;
    let listing = store::lock(&mut tx, id).await?;
    match listing.status {
        Status::Funded => {}
        Status::Repaying | Status::Repaid | Status::WrittenOff => return Ok(listing),
        _ => return Err(listing.cannot_be("paid out")),
    }
    let now = context.clock.now();
    pauses::refuse_paused_payouts(&mut *tx).await?;
    allow_time_for_bids(&mut tx, id).await?;
    check_payable(&mut tx, &listing, now).await?;

    let listing = close(&mut tx, id, Status::Repaying, now).await?;
    let invested = bids::store::end_accepted(&mut tx, id, bids::Status::Invested).await?;
    let mut lent = BTreeMap::new();
    for bid in &invested {
        *lent.entry(bid.placement.investor).or_default() += bid.placement.amount;
    }
    if lent.values().sum::<i64>() != listing.raised {
        return Err(Problem::internal(format!(
            "the bids of {id} do not add up to what it raised: reconcile"
        )));
    }
    let cost = loans::start(&mut tx, &listing, &lent, now, context.today()).await?;

    let mut transfers = column(&invested, |bid| bid.placement.investment());
    transfers.extend([
        Transfer::origination_fee(id, cost.origination_fee),
        Transfer::payout(id, listing.borrower_id, cost.payout),
    ]);
    ledger::post(&mut tx, &transfers, now).await?;
    let entry = audit::Entry::new(id).party(listing.borrower_id).amount(cost.payout).reason(reason);
    audit::record_entries(&mut tx, staff, "listing.disburse", &[entry], now).await?;
    let event = listing
        .event("listing.disbursed")
        .for_parties(lent.into_keys().chain([listing.borrower_id]));
    events::record(&mut tx, &[event], now).await?;
    tx.commit().await?;
    bids.listing_closed(id);
    Ok(listing)
}

async fn check_payable(
    tx: &mut PgConnection,
    listing: &Listing,
    now: DateTime,
) -> Result<(), Problem> {
    if deadline::has_lapsed(listing, now) {
        let detail = "This listing is about to expire: it is below `min_funding`, or the time to pay it out is over.";
        return Err(Problem::new(Code::InvalidState, detail));
    }
    match parties::restriction(tx, listing.borrower_id, now).await? {
        None => {}
        Some(Restriction::PartySuspended) => return Err(Code::BorrowerSuspended.into()),
        Some(Restriction::VerificationExpired) => {
            return Err(Code::BorrowerVerificationExpired.into());
        }
        Some(Restriction::PartyErased) => return Err(Code::PartyErased.into()),
    }
    if let Some(end) = reflection_end(tx, listing, now).await? {
        let detail = format!("A bid can still be cancelled until {end:?}. Pay out after that.");
        return Err(Problem::new(Code::ReflectionPending, detail));
    }
    Ok(())
}

/// When the last bid becomes final, unless all are final already.
pub async fn reflection_end(
    db: impl PgExecutor<'_>,
    listing: &Listing,
    now: DateTime,
) -> sqlx::Result<Option<DateTime>> {
    // The clock of the node that took a bid may be ahead, but a bid that was never cancellable is final.
    if listing.reflection_seconds == 0 {
        return Ok(None);
    }
    let last = sqlx::query_scalar!(
        "SELECT max(cancellable_until) FROM bids WHERE listing_id = $1 AND status = 'accepted'",
        listing.id as _
    );
    Ok(last.fetch_one(db).await?.filter(|until| now < *until))
}
