//! An investor takes a bid back within its reflection period.

use std::time::Duration;

use super::{Bid, BidView, Bids, Status, restock, store};
use crate::{
    events::{self, Event},
    ids::{BidId, PartyId},
    infra::{Context, Writes},
    ledger::{Locking, Posting},
    listings::Funding,
    web::{Code, Problem},
};

const RESTOCK_WAIT: Duration = Duration::from_secs(1);

impl Bids {
    /// Returns the hold and restocks the listing. Safe to repeat.
    pub async fn cancel(
        &self,
        context: &Context,
        investor: PartyId,
        id: BidId,
    ) -> Result<Bid, Problem> {
        let bid = self.find(id).await?.filter(|bid| bid.placement.investor == investor);
        let bid = bid.ok_or_else(|| Problem::not_found("bid"))?;
        // Checked before locking too, so that requests that will fail do not wait for a busy listing.
        if !needs_cancelling(&bid, context)? {
            return Ok(bid);
        }

        let mut tx = context.db.begin().await?;
        let mut funding = Funding::lock(&mut tx, vec![id.listing], Locking::Wait).await?;
        let bid = store::find_all(&mut *tx, &[id])
            .await?
            .pop()
            .ok_or_else(|| Problem::not_found("bid"))?;
        if !needs_cancelling(&bid, context)? {
            return Ok(bid);
        }
        let (bid, now) = (Bid { status: Status::Cancelled, ..bid }, context.clock.now());
        let mut posting =
            Posting::lock(&mut tx, vec![bid.placement.wallet()], Locking::Wait).await?;
        posting.add(bid.placement.release())?;
        for listing in &mut funding {
            listing.raised -= bid.placement.amount;
        }
        let mut writes = Writes::default();
        Funding::save_in(&mut writes, &funding);
        posting.write_in(&mut writes, now);
        store::cancel_and_order_restock_in(&mut writes, id);
        writes.execute(&mut tx).await?;
        let mut new_events = vec![
            Event::new("bid.cancelled", &BidView::from(bid))
                .on_listing(id.listing)
                .for_parties([investor]),
        ];
        new_events.extend(Funding::status_events(&mut tx, &funding).await?);
        events::record(&mut tx, &new_events, now).await?;
        tx.commit().await?;

        // If this fails, a worker carries the order out.
        let _ = tokio::time::timeout(RESTOCK_WAIT, restock::restock(self, vec![bid])).await;
        Ok(bid)
    }
}

fn needs_cancelling(bid: &Bid, context: &Context) -> Result<bool, Problem> {
    // This node's clock may be behind the one that stamped the bid.
    let now = context.clock.now().max(bid.placement.created_at);
    let detail = match bid.status {
        Status::Cancelled => return Ok(false),
        Status::Accepted if Some(now) < bid.cancellable_until => return Ok(true),
        Status::Accepted => "This bid's reflection period is over.".to_owned(),
        status => format!("A bid that is `{}` cannot be cancelled.", <&str>::from(status)),
    };
    Err(Problem::new(Code::InvalidState, detail))
}
