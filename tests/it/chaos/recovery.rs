//! Times how long after a healing all is well again.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use fullbook::bids::{LANES, Lane, Status};
use futures_util::future::join_all;
use itertools::Itertools;
use tokio::time::{sleep, timeout_at};
use uuid::Uuid;

use super::{
    bidder::Bidder,
    market::Market,
    stage::{NODES, Stage},
};
use crate::harness::World;

pub const LIMIT: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(50);

/// The time until each node has got a new bid into Postgres through each lane, every bid that had
/// `202` has ended, and the outboxes hold no group from before.
pub async fn time(stage: &Stage, market: &Arc<Market>) -> Result<Duration, &'static str> {
    let (healed, cutoff) = (Instant::now(), Uuid::now_v7());
    let deadline = (healed + LIMIT).into();
    let probes = (0..NODES).cartesian_product(0..LANES).map(async |(node, lane)| {
        let mut probe = Bidder::tied_to(market.clone(), node);
        while probe.buy(market.roomy(lane).id, 100).await.status() != Some(Status::Accepted) {
            sleep(POLL).await;
        }
    });
    timeout_at(deadline, join_all(probes)).await.or(Err("a node takes no bids in a lane"))?;

    let polled = async {
        while market.history.pending.lock().values().any(|since| *since < healed) {
            sleep(POLL).await;
        }
    };
    timeout_at(deadline, polled).await.or(Err("a bid that got 202 is still pending"))?;
    let emptied = timeout_at(deadline, outboxes_past(&stage.world, cutoff));
    emptied.await.or(Err("a group lingers in an outbox"))?;
    Ok(healed.elapsed())
}

/// Waits until no outbox holds a group that is older than `cutoff`.
pub async fn outboxes_past(world: &World, cutoff: Uuid) {
    let mut read = redis::pipe();
    for lane in Lane::all() {
        read.hkeys(format!("{}:outbox:{lane}", world.context.settings.namespace));
    }
    let mut link = world.redis().link();
    loop {
        let outboxes: anyhow::Result<Vec<Vec<Vec<u8>>>> = link.run(&read).await;
        // A group's id begins with its time.
        if outboxes
            .is_ok_and(|groups| groups.concat().iter().all(|id| id[..] > cutoff.as_bytes()[..]))
        {
            return;
        }
        sleep(POLL).await;
    }
}
