//! Where bids wait for their lane, and the rule for when they make a group.
//!
//! A group has a fixed cost in every server, so groups should be large. But if all waiting bids
//! went in one group, Redis, RabbitMQ and Postgres would work one after the other. So under load
//! about three groups are in flight. A lane with nothing in flight takes a bid at once.

use std::{collections::VecDeque, sync::Arc};

use parking_lot::Mutex;
use tokio::{sync::Notify, time::Instant};

use super::jobs::BidJob;
use crate::bids::{LANES, Lane};

/// Bids that may wait for one lane. More get `503` at once.
const WAITING_BIDS: usize = 16_384;
const MAX_GROUP: usize = 1_024;
/// Up to this size, splitting a group costs more than it gains.
const UNSPLIT_GROUP: usize = 96;

#[derive(Default)]
pub struct BidQueue {
    lanes: Mutex<[LaneQueue; LANES]>,
    due: [Notify; LANES],
}

#[derive(Default)]
struct LaneQueue {
    waiting: VecDeque<BidJob>,
    in_flight: usize,
    /// No group starts while this is set, so a broker that hangs holds up one group, not hundreds.
    awaits_confirm: bool,
}

/// A lane's bids at one moment.
#[derive(Clone, Copy)]
struct Load {
    waiting: usize,
    in_flight: usize,
    /// Lanes share the settler, so they take each other into account.
    in_flight_in_all: usize,
}

impl Load {
    fn is_due(self) -> bool {
        let enough = if self.in_flight == 0 { 1 } else { self.in_flight_in_all / 2 };
        self.waiting >= enough.clamp(1, MAX_GROUP)
    }

    fn largest_group(self) -> usize {
        ((self.waiting + self.in_flight_in_all) / 3).clamp(UNSPLIT_GROUP, MAX_GROUP)
    }
}

fn load(lanes: &[LaneQueue], lane: usize) -> Load {
    Load {
        waiting: lanes[lane].waiting.len(),
        in_flight: lanes[lane].in_flight,
        in_flight_in_all: lanes.iter().map(|queued| queued.in_flight).sum(),
    }
}

fn is_due(lanes: &[LaneQueue], lane: usize) -> bool {
    !lanes[lane].awaits_confirm && load(lanes, lane).is_due()
}

impl BidQueue {
    /// Drops the bid if too many wait.
    pub(super) fn push(&self, job: BidJob) {
        self.change(Lane::of(job.request.placement.id.listing), |queued| {
            if queued.waiting.len() < WAITING_BIDS {
                queued.waiting.push_back(job);
            }
        });
    }

    pub(super) async fn until_due(&self, lane: Lane) {
        while !is_due(&*self.lanes.lock(), lane.index()) {
            self.due[lane.index()].notified().await;
        }
    }

    /// Moves waiting bids into `group`, if it has a `permit` already or one is due.
    pub(super) fn fill(
        self: &Arc<Self>,
        lane: Lane,
        group: &mut Vec<BidJob>,
        permit: &mut Option<GroupPermit>,
    ) {
        let mut lanes = self.lanes.lock();
        if permit.is_none() && !is_due(&*lanes, lane.index()) {
            return;
        }
        let room = load(&*lanes, lane.index()).largest_group().saturating_sub(group.len());
        let (queued, now, before) = (&mut lanes[lane.index()], Instant::now(), group.len());
        group.reserve(room.min(queued.waiting.len()));
        let waiting = std::iter::from_fn(|| queued.waiting.pop_front());
        group.extend(waiting.filter(|job| now < job.deadline).take(room));

        let begin = || GroupPermit { queue: self.clone(), lane, bids: 0, is_confirmed: false };
        permit.get_or_insert_with(begin).bids += group.len() - before;
        queued.in_flight += group.len() - before;
        queued.awaits_confirm = true;
    }

    /// Wakes a lane's task when it has a group to make, and not for each bid.
    fn change(&self, lane: Lane, change: impl FnOnce(&mut LaneQueue)) {
        let due: [bool; LANES] = {
            let mut lanes = self.lanes.lock();
            change(&mut lanes[lane.index()]);
            std::array::from_fn(|lane| is_due(&*lanes, lane))
        };
        for (task, _) in self.due.iter().zip(due).filter(|(_, is_due)| *is_due) {
            task.notify_one();
        }
    }
}

/// A group counts as in flight until this is dropped.
pub struct GroupPermit {
    queue: Arc<BidQueue>,
    lane: Lane,
    bids: usize,
    is_confirmed: bool,
}

impl GroupPermit {
    pub fn confirmed(mut self) -> Self {
        self.is_confirmed = true;
        self.queue.change(self.lane, |queued| queued.awaits_confirm = false);
        self
    }
}

impl Drop for GroupPermit {
    fn drop(&mut self) {
        self.queue.change(self.lane, |queued| {
            queued.in_flight -= self.bids;
            // After its confirm, the flag belongs to the next group.
            queued.awaits_confirm &= self.is_confirmed;
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lone_bid_waits_for_nobody_and_a_rush_is_split_into_about_three_groups() {
        for (waiting, in_flight, in_flight_in_all, group) in [
            (0, 0, 0, None),
            (1, 0, 0, Some(1)),
            (1, 0, 500, Some(1)),
            (1, 1, 1, Some(1)),
            (84, 170, 170, None),
            (85, 170, 170, Some(85)),
            (84, 10, 170, None),
            (256, 0, 0, Some(96)),
            (600, 0, 0, Some(200)),
            (1_000, 5_000, 5_000, None),
            (1_100, 5_000, 5_000, Some(1_024)),
        ] {
            let load = Load { waiting, in_flight, in_flight_in_all };
            let leaves = load.is_due().then(|| load.largest_group().min(waiting));
            assert_eq!(leaves, group, "{waiting} waiting, {in_flight} in flight");
        }
    }
}
