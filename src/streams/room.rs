//! Shares a node's streams out, so that no party can take them all.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;

use crate::{
    ids::PartyId,
    web::{Code, Problem},
};

/// What one party can still get once half of the node's streams are taken.
const FAIR_SHARE: u32 = 100;

#[derive(Clone)]
pub struct Room {
    size: u32,
    taken: Arc<Mutex<Taken>>,
}

#[derive(Default)]
struct Taken {
    in_all: u32,
    by_party: HashMap<PartyId, u32>,
}

/// One stream's place. Dropping it makes room for another.
pub struct Seat {
    room: Room,
    party: Option<PartyId>,
}

impl Room {
    pub fn new(size: u32) -> Self {
        Self { size, taken: Arc::default() }
    }

    /// Staff name no party, and have no share to keep to: one key may watch for a whole platform.
    pub fn seat(&self, party: Option<PartyId>) -> Result<Seat, Problem> {
        let refuse = |detail| Err(Problem::new(Code::Unavailable, detail));
        let mut taken = self.taken.lock();
        let is_crowded = taken.in_all >= self.size / 2;
        if taken.in_all >= self.size {
            return refuse("This node has as many streams as it can hold.");
        } else if let Some(party) = party {
            let own = taken.by_party.entry(party).or_default();
            if is_crowded && *own >= FAIR_SHARE {
                return refuse("This party has its share of this node's streams. Close some.");
            }
            *own += 1;
        }
        taken.in_all += 1;
        Ok(Seat { room: self.clone(), party })
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let mut taken = self.room.taken.lock();
        taken.in_all -= 1;
        if let Some(party) = self.party
            && let Some(own @ 2..) = taken.by_party.remove(&party)
        {
            taken.by_party.insert(party, own - 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_party_leaves_half_of_the_streams_to_the_others() {
        let room = Room::new(1_000);
        let take_all = |party| std::iter::from_fn(|| room.seat(party).ok()).collect::<Vec<_>>();
        let [greedy, other] = [Some(PartyId::random()), Some(PartyId::random())];
        let mut seats = [greedy, other, None].map(take_all);
        assert_eq!(seats.each_ref().map(Vec::len), [500, 100, 400]);

        seats[1].truncate(97);
        assert_eq!((take_all(greedy).len(), take_all(other).len()), (0, 3));
        drop(seats);
        let taken = room.taken.lock();
        assert_eq!((taken.in_all, taken.by_party.len()), (0, 0));
    }
}
