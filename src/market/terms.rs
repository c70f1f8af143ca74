//! Changing a loan's market terms after its approval.

use crate::{
    access::{Staff, audit},
    events,
    ids::ListingId,
    infra::Context,
    listings::{self, Listing, MarketChanges, Status},
    loans::offers::{self, EndReason, Ending},
    web::Problem,
};

/// Safe to repeat. Open offers keep their premium and fee, but end if the loan stops being tradable.
pub async fn change(
    context: &Context,
    staff: &Staff,
    id: ListingId,
    changes: MarketChanges,
) -> Result<Listing, Problem> {
    use Status::{Funded, Open, Repaying, Scheduled};
    let mut tx = context.begin_queued(id).await?;
    let listing = listings::store::lock(&mut tx, id).await?;
    let market = listing.market.with(&changes)?;
    match listing.status {
        _ if market == listing.market => return Ok(listing),
        Scheduled | Open | Funded | Repaying => {}
        _ => return Err(listing.cannot_be("given market terms")),
    }
    market.save(&mut tx, id).await?;
    let (listing, now) = (Listing { market, ..listing }, context.clock.now());
    audit::record(&mut tx, staff, "listing.set_market_terms", id, changes.reason.as_ref(), now)
        .await?;
    let mut new_events = vec![listing.event("listing.market_terms_changed")];
    if !market.tradable {
        new_events
            .extend(offers::end(&mut tx, &[Ending::all(id, EndReason::NotTradable)], now).await?);
    }
    events::record(&mut tx, &new_events, now).await?;
    tx.commit().await?;
    Ok(listing)
}
