//! The way into each lane's task.

use std::sync::Arc;

use anyhow::Context;
use tokio::{
    sync::{mpsc, oneshot},
    time::Instant,
};

use super::{
    jobs::{Answer, BidJob, Merge, MergeJob, WaitFor, Waiter},
    queue::BidQueue,
    rules::Request,
};
use crate::bids::Lane;

const WAITING_MERGES: usize = 1_024;

pub struct Lanes {
    queue: Arc<BidQueue>,
    merges: Vec<mpsc::Sender<MergeJob>>,
}

pub struct Inbox {
    pub(super) lane: Lane,
    pub(super) queue: Arc<BidQueue>,
    pub(super) merges: mpsc::Receiver<MergeJob>,
}

impl Lanes {
    pub fn new() -> (Self, Vec<Inbox>) {
        let queue = Arc::<BidQueue>::default();
        let channels = Lane::all().map(|lane| {
            let (sender, merges) = mpsc::channel(WAITING_MERGES);
            (sender, Inbox { lane, queue: queue.clone(), merges })
        });
        let (merges, inboxes) = channels.unzip();
        (Self { queue, merges }, inboxes)
    }

    /// Sends a bid through the gate and, if it is admitted, all the way to Postgres.
    pub async fn submit(
        &self,
        request: Request,
        wait_for: WaitFor,
        deadline: Instant,
    ) -> Option<Answer> {
        let (reply, answer) = oneshot::channel();
        self.queue.push(BidJob { request, deadline, waiter: Waiter { wait_for, reply } });
        answer.await.ok()
    }

    /// Returns whether the merge ended a seal.
    pub async fn merge(&self, lane: Lane, merge: Merge) -> anyhow::Result<bool> {
        let (done, merged) = oneshot::channel();
        let merges = &self.merges[lane.index()];
        merges.send(MergeJob { merge, done }).await.ok().context("the lane has stopped")?;
        merged.await.context("Redis did not take a merge")
    }
}
