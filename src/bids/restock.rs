//! Puts a cancelled bid's capacity on sale again. Only Postgres frees capacity, never a timeout.
//!
//! The settler merges the bids that it rejects. A cancellation has no message to be delivered
//! again, so it commits an order for its merge, which stays until the merge is done.

use std::time::Duration;

use futures_util::future::try_join_all;
use itertools::Itertools;

use super::{Bid, Bids, Lane, gate::Merge, store};
use crate::infra::Tasks;

const POLL_EVERY: Duration = Duration::from_millis(250);
const ORDERS_AT_ONCE: i64 = 2_048;

pub fn spawn(tasks: &Tasks, bids: &Bids) {
    tasks.every("restock", POLL_EVERY, bids, |bids| async move {
        restock(&bids, store::ordered_for_restock(&bids.context.db, ORDERS_AT_ONCE).await?).await
    });
}

pub async fn restock(bids: &Bids, cancelled: Vec<Bid>) -> anyhow::Result<()> {
    if cancelled.is_empty() {
        return Ok(());
    }
    let ids: Vec<_> = cancelled.iter().map(|bid| bid.placement.id).collect();
    let lanes = cancelled.into_iter().into_group_map_by(|bid| Lane::of(bid.placement.id.listing));
    try_join_all(lanes.into_iter().map(|(lane, cancelled)| {
        bids.lanes.merge(lane, Merge { bids: cancelled, ..Merge::default() })
    }))
    .await?;
    Ok(store::finish_restock_orders(&bids.context.db, &ids).await?)
}
