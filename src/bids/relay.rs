//! Carries admitted groups to RabbitMQ, and their outcomes back to the waiting requests.
//!
//! A publish that fails is never restocked, because the message may have arrived. The group stays in
//! the outbox until it has settled, and is published again from there.

use std::{pin::pin, sync::Arc, time::Duration};

use anyhow::Context;
use futures_util::future::try_join_all;
use parking_lot::RwLock;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::{
    Bids, Lane, Placement, RETRY_PAUSE, WAIT, WaitFor,
    announcements::Expectation,
    gate::{Answer, Passage, Waiter},
    group::Group,
    queues::Queues,
};
use crate::infra::Outage;

const CHECK_EVERY: Duration = Duration::from_millis(100);
const MARKER_EVERY: Duration = Duration::from_secs(2);
const MARKERS: usize = 15;
/// A group that takes longer than this to settle holds no later one back.
const LONGEST_PASSAGE: Duration = Duration::from_millis(20);

#[derive(Default)]
pub struct Relay {
    queues: RwLock<Option<Arc<Queues>>>,
}

impl Relay {
    pub fn is_up(&self) -> bool {
        self.queues.read().as_ref().is_some_and(|queues| queues.channel.status().connected())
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
        let connected = connect(&bids).await;
        outage.note(&connected);
        *bids.relay.queues.write() = connected.ok();
        while bids.relay.is_up() {
            sleep(CHECK_EVERY).await;
        }
        sleep(RETRY_PAUSE).await;
    }
}

async fn connect(bids: &Bids) -> anyhow::Result<Arc<Queues>> {
    let queues = Queues::connect(&bids.amqp, &bids.context.settings.namespace, "relay").await?;
    // A broker under an alarm, or without a quorum, connects but confirms nothing.
    let probe = Group::new(bids.announcements.node, Vec::new()).encode();
    try_join_all(Lane::all().map(|lane| queues.publish(lane, &probe))).await?;
    Ok(Arc::new(queues))
}

/// Publishes a group and answers its requests, one for each bid.
pub async fn carry(
    bids: Bids,
    lane: Lane,
    group: Group,
    message: Vec<u8>,
    waiters: Vec<Waiter>,
    passage: Option<Passage>,
) {
    let began = Instant::now();
    let expected = bids.announcements.expect(group.id);
    if bids.relay.publish(lane, &message).await.is_err() {
        return;
    }
    let passage = passage.map(Passage::confirmed);
    bids.context.metrics.observe_stage("relay", began.elapsed());

    let mut answering = pin!(answer(group.bids, waiters, expected, began + WAIT));
    if timeout(LONGEST_PASSAGE, &mut answering).await.is_err() {
        drop(passage);
        answering.await;
    }
}

/// Gives each request of a confirmed group its outcome or, failing that, the confirm.
async fn answer(
    placements: Vec<Placement>,
    waiters: Vec<Waiter>,
    mut expected: Expectation<'_>,
    deadline: Instant,
) {
    let mut waiting = Vec::with_capacity(waiters.len());
    for (placement, waiter) in placements.into_iter().zip(waiters) {
        match waiter.wait_for {
            WaitFor::Settlement => waiting.push((placement, waiter.reply)),
            WaitFor::Confirm => drop(waiter.reply.send(Answer::Confirmed(placement))),
        }
    }
    while !waiting.is_empty()
        && let Ok(Some(mut outcomes)) = timeout_at(deadline, expected.outcomes.recv()).await
    {
        outcomes.sort_unstable_by_key(|bid| bid.placement.id);
        for (placement, reply) in std::mem::take(&mut waiting) {
            match outcomes.binary_search_by_key(&placement.id, |bid| bid.placement.id) {
                Ok(found) => drop(reply.send(Answer::Settled(outcomes[found]))),
                Err(_) => waiting.push((placement, reply)),
            }
        }
    }
    for (placement, reply) in waiting {
        let _ = reply.send(Answer::Confirmed(placement));
    }
}

/// Sends a marker down the lane until one settles. All that the queue held before has then settled.
pub async fn await_marker(bids: &Bids, lane: Lane) -> anyhow::Result<()> {
    let marker = Group::new(bids.announcements.node, Vec::new());
    let mut expected = bids.announcements.expect(marker.id);
    for _ in 0..MARKERS {
        bids.relay.publish(lane, &marker.encode()).await?;
        if timeout(MARKER_EVERY, expected.outcomes.recv()).await.is_ok() {
            return Ok(());
        }
    }
    anyhow::bail!("no worker settles lane {lane}")
}
