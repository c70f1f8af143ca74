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
/// The top bits of a group id's ninth byte. In an ordinary UUID they are `10`.
const HAS_GENERATION: u8 = 0b1100_0000;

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

/// A version 7 UUID, which begins with its time. Its last four bytes hold the [`Generation`] of its
/// node if it has the variant [`HAS_GENERATION`]. Markers and the groups of release 0.1.0 have none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct GroupId(pub [u8; 16]);

impl GroupId {
    fn new(generation: Generation) -> Self {
        let mut id = Uuid::now_v7().into_bytes();
        id[8] |= HAS_GENERATION;
        id[12..].copy_from_slice(&generation.to_be_bytes());
        Self(id)
    }

    pub fn generation(self) -> Option<Generation> {
        let [.., a, b, c, d] = self.0;
        (self.0[8] & HAS_GENERATION == HAS_GENERATION)
            .then(|| Generation::from_be_bytes([a, b, c, d]))
    }

    /// It depends on another node's clock, so use it only to decide what to look at.
    pub fn age(self) -> Duration {
        let seconds = |id: Uuid| id.get_timestamp().map_or(0, |time| time.to_unix().0);
        Duration::from_secs(seconds(Uuid::now_v7()).abs_diff(seconds(Uuid::from_bytes(self.0))))
    }
}

/// Random for each start of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct NodeId(pub u64);

/// Counts how often a node has written its row in the table `nodes`.
pub type Generation = i32;

/// A group without bids is a *marker*: when it has settled, so has all before it in its lane.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Group {
    pub id: GroupId,
    /// The node whose requests wait for the outcome.
    pub origin: NodeId,
    pub bids: Vec<Placement>,
}

impl Group {
    pub fn new(origin: NodeId, generation: Generation, bids: Vec<Placement>) -> Self {
        Self { id: GroupId::new(generation), origin, bids }
    }

    pub fn marker(origin: NodeId) -> Self {
        Self { id: GroupId(Uuid::now_v7().into_bytes()), origin, bids: Vec::new() }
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

    #[test]
    fn a_group_id_holds_its_generation_and_its_time() {
        let id = GroupId::new(70_000);
        assert_eq!(id.generation(), Some(70_000));
        assert!(id.age() < Duration::from_secs(3_600));
        assert_eq!(Group::marker(NodeId(1)).id.generation(), None);
    }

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
