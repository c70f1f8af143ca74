//! Where bids wait for their lane, and the rule for when they make a group.
//!
//! A group has a fixed cost in every server, so groups should be large. But clients wait for their
//! answers: if all travel in one group, the stages take turns, and each idles while another works.
//! So a crowd travels in thirds. A lane with nothing under way takes a bid at once.

use std::{collections::VecDeque, sync::Arc};

use parking_lot::Mutex;
use tokio::{sync::Notify, time::Instant};

use super::jobs::BidJob;
use crate::bids::{LANES, Lane};

/// Bids that may wait for one lane. More get `503` at once.
const WAITING_BIDS: usize = 16_384;
const MAX_GROUP: usize = 256;
/// Up to this size, splitting a group costs more than it gains.
const UNSPLIT_GROUP: usize = 96;

#[derive(Default)]
pub struct Lobby {
    lines: Mutex<[Line; LANES]>,
    due: [Notify; LANES],
}

#[derive(Default)]
struct Line {
    waiting: VecDeque<BidJob>,
    under_way: usize,
    /// No group leaves meanwhile, so a broker that hangs has one reserved behind it, not hundreds.
    awaits_confirm: bool,
}

/// A lane's bids at one moment.
#[derive(Clone, Copy)]
struct Traffic {
    waiting: usize,
    under_way: usize,
    /// Lanes share the settler, so they take each other into account.
    under_way_in_all: usize,
}

impl Traffic {
    fn is_due(self) -> bool {
        let enough = if self.under_way == 0 { 1 } else { self.under_way_in_all / 2 };
        self.waiting >= enough.clamp(1, MAX_GROUP)
    }

    fn largest_group(self) -> usize {
        ((self.waiting + self.under_way_in_all) / 3).clamp(UNSPLIT_GROUP, MAX_GROUP)
    }
}

fn traffic(lines: &[Line], lane: usize) -> Traffic {
    Traffic {
        waiting: lines[lane].waiting.len(),
        under_way: lines[lane].under_way,
        under_way_in_all: lines.iter().map(|line| line.under_way).sum(),
    }
}

fn is_due(lines: &[Line], lane: usize) -> bool {
    !lines[lane].awaits_confirm && traffic(lines, lane).is_due()
}

impl Lobby {
    /// Drops the bid if too many wait.
    pub(super) fn enter(&self, job: BidJob) {
        self.change(Lane::of(job.request.placement.id.listing), |line| {
            if line.waiting.len() < WAITING_BIDS {
                line.waiting.push_back(job);
            }
        });
    }

    pub(super) async fn until_due(&self, lane: Lane) {
        while !is_due(&*self.lines.lock(), lane.index()) {
            self.due[lane.index()].notified().await;
        }
    }

    /// Moves waiting bids into `group`, if it has a `passage` already or one is due.
    pub(super) fn fill(
        self: &Arc<Self>,
        lane: Lane,
        group: &mut Vec<BidJob>,
        passage: &mut Option<Passage>,
    ) {
        let mut lines = self.lines.lock();
        if passage.is_none() && !is_due(&*lines, lane.index()) {
            return;
        }
        let room = traffic(&*lines, lane.index()).largest_group().saturating_sub(group.len());
        let (line, now, before) = (&mut lines[lane.index()], Instant::now(), group.len());
        group.reserve(room.min(line.waiting.len()));
        let waiting = std::iter::from_fn(|| line.waiting.pop_front());
        group.extend(waiting.filter(|job| now < job.deadline).take(room));

        let begin = || Passage { lobby: self.clone(), lane, bids: 0, is_confirmed: false };
        passage.get_or_insert_with(begin).bids += group.len() - before;
        line.under_way += group.len() - before;
        line.awaits_confirm = true;
    }

    /// Wakes a lane's task when it has a group to make, and not for each bid.
    fn change(&self, lane: Lane, change: impl FnOnce(&mut Line)) {
        let due: [bool; LANES] = {
            let mut lines = self.lines.lock();
            change(&mut lines[lane.index()]);
            std::array::from_fn(|lane| is_due(&*lines, lane))
        };
        for (task, _) in self.due.iter().zip(due).filter(|(_, is_due)| *is_due) {
            task.notify_one();
        }
    }
}

/// A group counts as under way until this is dropped.
pub struct Passage {
    lobby: Arc<Lobby>,
    lane: Lane,
    bids: usize,
    is_confirmed: bool,
}

impl Passage {
    pub fn confirmed(mut self) -> Self {
        self.is_confirmed = true;
        self.lobby.change(self.lane, |line| line.awaits_confirm = false);
        self
    }
}

impl Drop for Passage {
    fn drop(&mut self) {
        self.lobby.change(self.lane, |line| {
            line.under_way -= self.bids;
            // After its confirm, the flag belongs to the next group.
            line.awaits_confirm &= self.is_confirmed;
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lone_bid_waits_for_nobody_and_a_crowd_travels_in_thirds() {
        for (waiting, under_way, under_way_in_all, group) in [
            (0, 0, 0, None),
            (1, 0, 0, Some(1)),
            (1, 0, 500, Some(1)),
            (1, 1, 1, Some(1)),
            (84, 170, 170, None),
            (85, 170, 170, Some(85)),
            (84, 10, 170, None),
            (256, 0, 0, Some(96)),
            (600, 0, 0, Some(200)),
            (300, 5_000, 5_000, Some(256)),
        ] {
            let traffic = Traffic { waiting, under_way, under_way_in_all };
            let leaves = traffic.is_due().then(|| traffic.largest_group().min(waiting));
            assert_eq!(leaves, group, "{waiting} waiting, {under_way} under way");
        }
    }
}
