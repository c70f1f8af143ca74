//! What the rest of the pipeline asks of a lane's task, and what it gets back.

use tokio::{sync::oneshot, time::Instant};

use super::rules::{Refusal, Request, SealToken};
use crate::{
    bids::{
        Bid, Placement,
        group::{GroupId, NodeId},
    },
    ids::ListingId,
};

/// How long a request waits for its answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitFor {
    /// Until Postgres has the bid, for a few seconds at most.
    Settlement,
    /// Until RabbitMQ has confirmed it.
    Confirm,
}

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
    pub group: Option<SettledGroup>,
    pub ends_seal: Option<SealEnd>,
}

#[derive(Clone, Copy)]
pub struct SettledGroup {
    pub id: GroupId,
    pub origin: NodeId,
    /// Whether all its bids have settled, so that its outbox entry can go.
    pub is_complete: bool,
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
