//! Limits a node's open streams, and keeps one party from taking them all.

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
pub struct Slots {
    size: u32,
    taken: Arc<Mutex<Taken>>,
}

#[derive(Default)]
struct Taken {
    in_all: u32,
    by_party: HashMap<PartyId, u32>,
}

/// One stream's place. It is free again when this is dropped.
pub struct Slot {
    slots: Slots,
    party: Option<PartyId>,
}

impl Slots {
    pub fn new(size: u32) -> Self {
        Self { size, taken: Arc::default() }
    }

    /// Staff pass `None`. They have no limit of their own, since one key may watch for a platform.
    pub fn take(&self, party: Option<PartyId>) -> Result<Slot, Problem> {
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
        Ok(Slot { slots: self.clone(), party })
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let mut taken = self.slots.taken.lock();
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
        let slots = Slots::new(1_000);
        let take_all = |party| std::iter::from_fn(|| slots.take(party).ok()).collect::<Vec<_>>();
        let [greedy, other] = [Some(PartyId::random()), Some(PartyId::random())];
        let mut open = [greedy, other, None].map(take_all);
        assert_eq!(open.each_ref().map(Vec::len), [500, 100, 400]);

        open[1].truncate(97);
        assert_eq!((take_all(greedy).len(), take_all(other).len()), (0, 3));
        drop(open);
        let taken = slots.taken.lock();
        assert_eq!((taken.in_all, taken.by_party.len()), (0, 0));
    }
}
