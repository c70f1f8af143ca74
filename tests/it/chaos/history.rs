//! What the clients were told, and what was broken when.

use std::{
    collections::HashMap,
    sync::atomic::{AtomicU64, Ordering},
    time::{Duration, Instant},
};

use fullbook::{
    bids::{Bid, Status},
    ids::{BidId, PartyId},
    money::Minor,
};
use parking_lot::Mutex;

use super::faults::Fault;

/// All requests under one idempotency key. One client makes them, one after another.
#[derive(Clone, Debug)]
pub struct Story {
    pub id: BidId,
    pub investor: PartyId,
    pub requested: Minor,
    pub allow_partial: bool,
    pub answers: Vec<(Ask, Answer)>,
    pub ended: Instant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ask {
    Place,
    Show,
    Cancel,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// No answer or `503`, which say nothing.
    Unknown,
    Bid {
        status: Status,
        amount: Minor,
    },
    /// `recorded` if it carries the bid's id.
    Refused {
        code: Box<str>,
        recorded: bool,
    },
    /// What the contract does not allow at all.
    Odd(Box<str>),
}

impl Answer {
    pub fn status(&self) -> Option<Status> {
        if let Self::Bid { status, .. } = self { Some(*status) } else { None }
    }
}

impl Story {
    /// Whether every answer was true of the bid as Postgres has it in the end. If not, how.
    pub fn agrees_with(&self, row: Option<&Bid>) -> Result<(), &'static str> {
        let require = |holds: bool, otherwise| if holds { Ok(()) } else { Err(otherwise) };
        let ended = row.map(|row| row.status);
        let took_money = ended.is_some_and(|status| status != Status::Rejected);
        // Whether any request so far may have placed the bid, and whether one was told that it had.
        let (mut may_exist, mut promised, mut may_be_cancelled) = (false, false, false);
        for (ask, answer) in &self.answers {
            match answer {
                Answer::Odd(_) => return Err("an answer is outside the contract"),
                Answer::Unknown => {}
                Answer::Bid { status, amount } => {
                    let row = row.ok_or("lost: an answered bid is not in Postgres")?;
                    let follows = match status {
                        Status::Pending => true,
                        Status::Accepted => took_money,
                        last => ended == Some(*last),
                    };
                    require(
                        follows && row.placement.amount == *amount,
                        "a bid is not as it was answered",
                    )?;
                    promised = true;
                }
                Answer::Refused { code, .. } if **code == *"not_found" => {
                    return Err("a bid was not found after its answer");
                }
                Answer::Refused { .. } if *ask == Ask::Cancel => continue,
                Answer::Refused { recorded: true, .. } => {
                    require(ended == Some(Status::Rejected), "a bid is not as it was answered")?;
                }
                Answer::Refused { .. } => {
                    require(
                        !(promised && took_money),
                        "a refusal hid a bid that had been answered",
                    )?;
                    continue;
                }
            }
            may_exist |= *ask == Ask::Place;
            may_be_cancelled |= *ask == Ask::Cancel;
        }

        let Some(Bid { placement, status, .. }) = row else { return Ok(()) };
        require(may_exist || !took_money, "a bid that was only ever refused took money")?;
        require(may_be_cancelled || *status != Status::Cancelled, "a bid was cancelled unasked")?;
        let fits = placement.amount == self.requested
            || self.allow_partial && placement.amount < self.requested;
        require(fits && placement.investor == self.investor, "a bid is not as it was asked for")
    }
}

#[derive(Default)]
pub struct History {
    pub stories: Mutex<Vec<Story>>,
    /// The bids that got `202` and are not known to have ended, and since when.
    pub pending: Mutex<HashMap<BidId, Instant>>,
    answered: AtomicU64,
}

impl History {
    /// How many bids got `201` or `202`.
    pub fn answered(&self) -> u64 {
        self.answered.load(Ordering::Relaxed)
    }

    pub fn count_answered(&self) {
        self.answered.fetch_add(1, Ordering::Relaxed);
    }
}

pub struct Episode {
    pub fault: Fault,
    pub struck: Instant,
    pub healed: Instant,
    pub ended: Instant,
    /// From the healing, or else what was still wrong when time ran out.
    pub recovery: Result<Duration, &'static str>,
}
