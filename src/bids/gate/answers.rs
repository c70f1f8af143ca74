//! Publishes an admitted group, and brings its outcomes back to the waiting requests.

use std::{pin::pin, time::Duration};

use tokio::time::{Instant, timeout, timeout_at};

use super::{
    jobs::{Answer, WaitFor, Waiter},
    queue::GroupPermit,
};
use crate::bids::{Bids, Lane, Placement, WAIT, announcements::Expectation, group::Group};

/// A group that takes longer than this to settle no longer delays the next one.
const PERMIT_TIME_LIMIT: Duration = Duration::from_millis(20);

/// Publishes a group and answers its requests, one for each bid.
pub async fn publish_and_answer(
    bids: Bids,
    lane: Lane,
    group: Group,
    message: Vec<u8>,
    waiters: Vec<Waiter>,
    permit: Option<GroupPermit>,
) {
    let began = Instant::now();
    let expected = bids.announcements.expect(group.id);
    if bids.relay.publish(lane, &message).await.is_err() {
        return;
    }
    let permit = permit.map(GroupPermit::confirmed);
    bids.context.metrics.observe_stage("relay", began.elapsed());

    let mut answering = pin!(answer(group.bids, waiters, expected, began + WAIT));
    if timeout(PERMIT_TIME_LIMIT, &mut answering).await.is_err() {
        drop(permit);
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
