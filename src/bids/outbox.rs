//! Publishes again the groups that the gate committed and that never settled: a node died before
//! its publish, or RabbitMQ lost its queue.

use std::time::Duration;

use futures_util::future::try_join_all;
use tokio::time::sleep;

use super::{Bids, Lane, group::GroupId, relay};
use crate::infra::{Outage, Tasks, redis::Link};

const POLL_EVERY: Duration = Duration::from_secs(2);
/// Younger groups are simply on their way.
const OVERDUE_AFTER: Duration = Duration::from_secs(2);
const GROUPS_AT_ONCE: usize = 128;

pub fn spawn_republishers(tasks: &Tasks, bids: &Bids) {
    for lane in Lane::all() {
        let bids = bids.clone();
        tasks.spawn("republisher", async move {
            let (mut link, mut outage) = (bids.redis.link(), Outage::new("republisher"));
            loop {
                sleep(POLL_EVERY).await;
                outage.note(&republish_overdue(&bids, lane, &mut link).await);
            }
        });
    }
}

async fn republish_overdue(bids: &Bids, lane: Lane, link: &mut Link) -> anyhow::Result<()> {
    let mut overdue = groups(bids, lane, link).await?;
    overdue.retain(|group| group.age() >= OVERDUE_AFTER);
    if overdue.is_empty() {
        return Ok(());
    }
    let mut claim = redis::pipe();
    claim
        .cmd("SET")
        .arg(bids.keys.republisher(lane))
        .arg(1)
        .arg("NX")
        .arg("PX")
        .arg(POLL_EVERY.as_millis() as u64);
    if let (true,) = link.run(&claim).await? {
        let republished = republish_lost(bids, lane, link, &overdue, |_| true).await?;
        if republished > 0 {
            tracing::info!(%lane, groups = republished, "published overdue groups again");
        }
    }
    Ok(())
}

/// The lane's groups that have not settled, oldest first.
pub async fn groups(bids: &Bids, lane: Lane, link: &mut Link) -> anyhow::Result<Vec<GroupId>> {
    let (fields,): (Vec<Vec<u8>>,) = link.run(redis::pipe().hkeys(bids.keys.outbox(lane))).await?;
    let mut ids: Vec<_> =
        fields.into_iter().filter_map(|id| id.try_into().ok()).map(GroupId).collect();
    ids.sort_unstable();
    Ok(ids)
}

/// Waits for the queue to empty first, so that a backlog is not doubled. Those of `groups` that are still
/// in the outbox then are lost. Publishes those whose message `matters`, and counts them.
pub async fn republish_lost(
    bids: &Bids,
    lane: Lane,
    link: &mut Link,
    groups: &[GroupId],
    matters: impl Fn(&[u8]) -> bool,
) -> anyhow::Result<usize> {
    relay::await_marker(bids, lane).await?;
    let mut republished = 0;
    for groups in groups.chunks(GROUPS_AT_ONCE) {
        let mut read = redis::pipe();
        read.cmd("HMGET").arg(bids.keys.outbox(lane));
        for group in groups {
            read.arg(&group.0[..]);
        }
        let (messages,): (Vec<Option<Vec<u8>>>,) = link.run(&read).await?;
        let lost = messages.iter().flatten().filter(|message| matters(message));
        republished +=
            try_join_all(lost.map(|message| bids.relay.publish(lane, message)).collect::<Vec<_>>())
                .await?
                .len();
    }
    Ok(republished)
}

/// Every node reports the outboxes, so that they are seen also when no worker is left. While Redis
/// cannot be read, the gauges keep their values: the backlog may still be there.
pub async fn measure(bids: Bids) {
    let (mut link, metrics) = (bids.redis.link(), &bids.context.metrics);
    loop {
        if let Ok(waiting) = groups_of_all_lanes(&bids, &mut link).await {
            metrics.outbox_groups.set(waiting.len() as i64);
            let oldest = waiting.iter().min();
            metrics.outbox_age_seconds.set(oldest.map_or(0, |group| group.age().as_secs() as i64));
        }
        sleep(POLL_EVERY).await;
    }
}

async fn groups_of_all_lanes(bids: &Bids, link: &mut Link) -> anyhow::Result<Vec<GroupId>> {
    let mut waiting = Vec::new();
    for lane in Lane::all() {
        waiting.extend(groups(bids, lane, link).await?);
    }
    Ok(waiting)
}
