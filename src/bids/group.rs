//! A group is the bids that one `WATCH` transaction admitted, and one message in RabbitMQ.

use std::{fmt, time::Duration};

use anyhow::{bail, ensure};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::Placement;
use crate::ids::ListingId;

/// Every node must agree on it, and it names queues and outboxes: changing it is a migration.
/// Fewer lanes make larger groups, and a group costs about as much as thirty bids.
pub const LANES: usize = 2;
const MESSAGE_VERSION: u8 = 1;

/// A share of the listings, with its own gate task, outbox and queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lane(usize);

impl Lane {
    pub fn all() -> impl Iterator<Item = Self> {
        (0..LANES).map(Self)
    }

    pub fn of(listing: ListingId) -> Self {
        Self(listing.number() as usize % LANES)
    }

    pub fn index(self) -> usize {
        self.0
    }
}

impl fmt::Display for Lane {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Random, after the time at which it was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct GroupId(pub [u8; 16]);

impl GroupId {
    /// By another node's clock, so good for no more than deciding what to look at.
    pub fn age(self) -> Duration {
        let seconds = |id: Uuid| id.get_timestamp().map_or(0, |time| time.to_unix().0);
        Duration::from_secs(seconds(Uuid::now_v7()).abs_diff(seconds(Uuid::from_bytes(self.0))))
    }
}

/// Random for each start of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NodeId(pub u64);

/// A group without bids is a *marker*: when it has settled, so has all before it in its lane.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Group {
    pub id: GroupId,
    /// The node whose requests wait for the outcome.
    pub origin: NodeId,
    pub bids: Vec<Placement>,
}

impl Group {
    pub fn new(origin: NodeId, bids: Vec<Placement>) -> Self {
        Self { id: GroupId(Uuid::now_v7().into_bytes()), origin, bids }
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut message = Vec::with_capacity(64 * (self.bids.len() + 1));
        message.push(MESSAGE_VERSION);
        encode_into(message, self)
    }

    pub fn decode(message: &[u8]) -> anyhow::Result<Self> {
        let Some((&MESSAGE_VERSION, body)) = message.split_first() else {
            bail!("the message is not of version {MESSAGE_VERSION}");
        };
        let (group, rest): (Self, _) = postcard::take_from_bytes(body)?;
        ensure!(rest.is_empty(), "the message goes on after its last bid");
        ensure!(group.bids.iter().all(|bid| bid.amount > 0), "the message has a bid of nothing");
        Ok(group)
    }
}

pub fn encode_into(buffer: Vec<u8>, value: &impl Serialize) -> Vec<u8> {
    postcard::to_extend(value, buffer).expect("plain values always encode")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{clock::DateTime, ids::PartyId};

    /// Messages outlive releases. These bytes must stay readable for ever.
    #[test]
    fn a_version_1_message_keeps_its_bytes() {
        let message = hex::decode(concat!(
            "01",                               // version
            "07070707070707070707070707070707", // group
            "09",                               // origin
            "01",                               // one bid
            "00000000000000010000000000000002", // its id
            "0000000000000003",                 // investor
            "03455552",                         // EUR
            "c801",                             // requested 100
            "50",                               // amount 40
            "01",                               // allow_partial
            "0a",                               // 5 microseconds after 1970
        ))
        .unwrap();
        let bid = Placement {
            id: "bid_00000000000000010000000000000002".parse().unwrap(),
            investor: PartyId::from_number(3),
            currency: "EUR".parse().unwrap(),
            requested: 100,
            amount: 40,
            allow_partial: true,
            created_at: DateTime::from_timestamp_micros(5).unwrap(),
        };
        let group = Group { id: GroupId([7; 16]), origin: NodeId(9), bids: vec![bid] };
        assert_eq!(group.encode(), message);
        assert_eq!(Group::decode(&message).unwrap(), group);
        assert!((0..message.len()).all(|end| Group::decode(&message[..end]).is_err()));
    }
}
