//! Publishes groups to RabbitMQ.
//!
//! A publish that fails is never restocked, because the message may have arrived. The group stays in
//! the outbox until it has settled, and is published again from there.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, anyhow};
use futures_util::future::try_join_all;
use parking_lot::RwLock;
use tokio::time::{sleep, timeout};

use super::{Bids, Lane, RETRY_PAUSE, group::Group, queues::Queues};
use crate::infra::Outage;

const CHECK_EVERY: Duration = Duration::from_millis(100);
const MARKER_EVERY: Duration = Duration::from_secs(2);
const MARKERS: usize = 15;

#[derive(Default)]
pub struct Relay {
    queues: RwLock<Option<Arc<Queues>>>,
}

impl Relay {
    pub fn is_up(&self) -> bool {
        self.queues.read().as_ref().is_some_and(|queues| queues.takes_messages())
    }

    /// After any failure the relay is down until it has connected and declared the queues anew.
    pub async fn publish(&self, lane: Lane, message: &[u8]) -> anyhow::Result<()> {
        let queues = self.queues.read().clone().context("RabbitMQ is down")?;
        let published = queues.publish(lane, message).await;
        if let Err(error) = &published
            && self.queues.write().take_if(|current| Arc::ptr_eq(current, &queues)).is_some()
        {
            tracing::warn!(cause = format!("{error:#}"), "a publish failed");
        }
        published
    }
}

pub async fn stay_connected(bids: Bids) {
    let mut outage = Outage::new("relay");
    loop {
        match Queues::connect(&bids.amqp, &bids.context.settings.namespace, "relay").await {
            Ok(queues) => use_connection(&bids, Arc::new(queues), &mut outage).await,
            failed => outage.note(&failed),
        }
        sleep(RETRY_PAUSE).await;
    }
}

/// Returns when the connection has failed, and may be replaced.
async fn use_connection(bids: &Bids, queues: Arc<Queues>, outage: &mut Outage) {
    // A broker under an alarm, or without a quorum, connects but confirms nothing.
    let probe = Group::marker(bids.ownership.node).encode();
    let probed = try_join_all(Lane::all().map(|lane| queues.publish(lane, &probe))).await;
    outage.note(&probed);
    bids.ownership.start_new_generation().await;
    *bids.relay.queues.write() = probed.is_ok().then(|| queues.clone());
    while bids.relay.is_up() {
        sleep(CHECK_EVERY).await;
    }
    // A blocked connection cannot be closed, so each replacement would leak a socket and a thread.
    while queues.connection.is_blocked() {
        outage.note::<()>(&Err(anyhow!(
            "RabbitMQ has a memory or disk alarm, and takes no messages"
        )));
        sleep(CHECK_EVERY).await;
    }
}

/// Sends a marker down the lane until one settles. All that the queue held before has then settled.
pub async fn await_marker(bids: &Bids, lane: Lane) -> anyhow::Result<()> {
    let marker = Group::marker(bids.ownership.node);
    let mut expected = bids.announcements.expect(marker.id);
    for _ in 0..MARKERS {
        bids.relay.publish(lane, &marker.encode()).await?;
        if timeout(MARKER_EVERY, expected.outcomes.recv()).await.is_ok() {
            return Ok(());
        }
    }
    anyhow::bail!("no worker settles lane {lane}")
}
