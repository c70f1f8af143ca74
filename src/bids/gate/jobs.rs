//! What the rest of the pipeline asks of a lane's task, and what it gets back.

use std::sync::Arc;

use anyhow::Context;
use tokio::{
    sync::{mpsc, oneshot},
    time::Instant,
};

use super::{Refusal, Request, SealToken, lobby::Lobby};
use crate::{
    bids::{
        Bid, Lane, Placement, WaitFor,
        group::{GroupId, NodeId},
    },
    ids::ListingId,
};

const WAITING_MERGES: usize = 1_024;

/// What became of a request. If a stage fails, the request gets no answer, which means `503`.
pub enum Answer {
    Refused(Refusal),
    /// The gate is missing, shut or from another Redis process.
    GateShut,
    /// RabbitMQ has the bid, and the request does not wait for Postgres, or has stopped waiting.
    Confirmed(Placement),
    Settled(Bid),
    /// Postgres has had this bid for some time.
    SettledBefore,
}

/// A request whose bid is on its way to Postgres.
pub struct Waiter {
    pub wait_for: WaitFor,
    pub reply: oneshot::Sender<Answer>,
}

pub(super) struct BidJob {
    pub request: Request,
    pub deadline: Instant,
    pub waiter: Waiter,
}

/// The one way in which capacity is freed: move each bid's record to what Postgres says. A missing
/// gate is skipped, because the seal that builds it reads Postgres later.
#[derive(Clone, Default)]
pub struct Merge {
    pub bids: Vec<Bid>,
    /// The group that these bids came in.
    pub group: Option<Settled>,
    pub ends_seal: Option<SealEnd>,
}

#[derive(Clone, Copy)]
pub struct Settled {
    pub id: GroupId,
    pub origin: NodeId,
    /// Whether all its bids have settled, so that its outbox entry can go.
    pub wholly: bool,
}

/// Opens a gate or deletes it, provided that it is still shut under this token.
#[derive(Clone, Copy)]
pub struct SealEnd {
    pub listing: ListingId,
    pub token: SealToken,
    pub delete: bool,
}

pub(super) struct MergeJob {
    pub merge: Merge,
    pub done: oneshot::Sender<bool>,
}

pub struct Lanes {
    lobby: Arc<Lobby>,
    merges: Vec<mpsc::Sender<MergeJob>>,
}

pub struct Inbox {
    pub(super) lane: Lane,
    pub(super) lobby: Arc<Lobby>,
    pub(super) merges: mpsc::Receiver<MergeJob>,
}

impl Lanes {
    pub fn new() -> (Self, Vec<Inbox>) {
        let lobby = Arc::<Lobby>::default();
        let channels = Lane::all().map(|lane| {
            let (sender, merges) = mpsc::channel(WAITING_MERGES);
            (sender, Inbox { lane, lobby: lobby.clone(), merges })
        });
        let (merges, inboxes) = channels.unzip();
        (Self { lobby, merges }, inboxes)
    }

    /// Sends a bid through the gate and, if it is admitted, all the way to Postgres.
    pub async fn submit(
        &self,
        request: Request,
        wait_for: WaitFor,
        deadline: Instant,
    ) -> Option<Answer> {
        let (reply, answer) = oneshot::channel();
        self.lobby.enter(BidJob { request, deadline, waiter: Waiter { wait_for, reply } });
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
