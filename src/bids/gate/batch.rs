//! What one `WATCH` transaction takes on, reads and decides.

use foldhash::{HashMap, HashMapExt};
use redis::Pipeline;

use super::{
    inbox::Inbox,
    jobs::{BidJob, MergeJob},
    keys::{FieldsToRead, StoredGate},
    queue::GroupPermit,
    rules::{Gate, Policy, Verdict},
};
use crate::{
    bids::{Bids, Lane, announcements::Announcement, group::Group},
    ids::ListingId,
    infra::redis::ProcessId,
};

/// Further merges wait for the next transaction once it has this many bids to merge.
const MERGE_BIDS: usize = 2_048;

/// The work of one transaction.
#[derive(Default)]
pub(super) struct Batch {
    pub bids: Vec<BidJob>,
    pub merges: Vec<MergeJob>,
    pub permit: Option<GroupPermit>,
}

/// What a transaction decided. It is true only once its `EXEC` has succeeded.
pub(super) struct Decisions {
    /// For each bid; none if its gate is not open.
    pub verdicts: Vec<Option<Verdict>>,
    /// For each merge.
    pub ended_seals: Vec<bool>,
    pub restocks: u64,
    pub group: Group,
    pub message: Vec<u8>,
}

impl Batch {
    /// Waits for a merge, or until a group is due.
    pub async fn begin(inbox: &mut Inbox) -> Self {
        let mut batch = Self::default();
        tokio::select! {
            merge = inbox.merges.recv() => batch.merges.extend(merge),
            () = inbox.queue.until_due(inbox.lane) => {}
        }
        batch
    }

    /// Takes what else is waiting.
    pub fn top_up(&mut self, inbox: &mut Inbox) {
        inbox.queue.fill(inbox.lane, &mut self.bids, &mut self.permit);
        let mut merging: usize = self.merges.iter().map(|job| job.merge.bids.len() + 1).sum();
        while merging < MERGE_BIDS
            && let Ok(job) = inbox.merges.try_recv()
        {
            merging += job.merge.bids.len() + 1;
            self.merges.push(job);
        }
    }

    pub fn wanted(&self) -> HashMap<ListingId, FieldsToRead> {
        let mut wanted = HashMap::<_, FieldsToRead>::default();
        let merges = self.merges.iter().map(|job| &job.merge);
        let merged = merges.clone().flat_map(|merge| &merge.bids).map(|bid| &bid.placement);
        for placement in self.bids.iter().map(|job| &job.request.placement).chain(merged) {
            let fields = wanted.entry(placement.id.listing).or_default();
            fields.records.push(placement.id.suffix);
            fields.investors.push(placement.investor);
        }
        for end in merges.filter_map(|merge| merge.ends_seal) {
            wanted.entry(end.listing).or_default();
        }
        wanted
    }

    /// Merges first, so that what they free is on sale to this very group. Adds all that follows to `writes`.
    pub fn decide(
        &self,
        pipeline: &Bids,
        lane: Lane,
        found: HashMap<ListingId, StoredGate>,
        process: ProcessId,
        policy: Policy,
        writes: &mut Pipeline,
    ) -> Decisions {
        let (keys, node) = (&pipeline.keys, pipeline.ownership.node);
        let mut gates = HashMap::<_, Gate>::with_capacity(found.len());
        for (listing, found) in found {
            match found {
                StoredGate::Gate(gate) => drop(gates.insert(listing, gate)),
                StoredGate::Unreadable => pipeline.seals.force(listing),
                StoredGate::Missing => {}
            }
        }

        let (mut restocks, mut ended_seals, mut opened) = (0, Vec::new(), Vec::new());
        for MergeJob { merge, .. } in &self.merges {
            for bid in &merge.bids {
                restocks += u64::from(
                    gates.get_mut(&bid.placement.id.listing).is_some_and(|gate| gate.merge(bid)),
                );
            }
            if let Some(group) = merge.group {
                if group.is_complete {
                    writes.cmd("HDEL").arg(keys.outbox(lane)).arg(&group.id.0[..]);
                }
                if group.origin != node {
                    writes.publish(
                        keys.announcements(group.origin),
                        Announcement::encode(group.id, &merge.bids),
                    );
                }
            }
            let valid_end = merge.ends_seal.filter(|end| {
                gates.get(&end.listing).is_some_and(|gate| {
                    (gate.totals.seal, gate.totals.process) == (Some(end.token), process)
                })
            });
            ended_seals.push(valid_end.is_some());
            if let Some(end) = valid_end {
                if end.delete {
                    gates.remove(&end.listing);
                    writes.unlink(keys.gate(end.listing));
                } else if let Some(gate) = gates.get_mut(&end.listing) {
                    gate.totals.seal = None;
                    opened.push(end.listing);
                }
            }
        }

        let judge = |BidJob { request, .. }: &BidJob| {
            let gate = gates
                .get_mut(&request.placement.id.listing)
                .filter(|gate| gate.totals.is_open_on(process))?;
            Some(gate.judge(request, policy))
        };
        let verdicts: Vec<_> = self.bids.iter().map(judge).collect();
        let admitted = verdicts.iter().filter_map(|verdict| match verdict {
            Some(Verdict::Admitted(placement)) => Some(*placement),
            _ => None,
        });
        let group = pipeline.ownership.new_group(admitted.collect());
        let message = group.encode();
        if !group.bids.is_empty() {
            writes.cmd("HSET").arg(keys.outbox(lane)).arg(&group.id.0[..]).arg(&message);
        }
        for (listing, gate) in &gates {
            if !gate.changed_records.is_empty() || opened.contains(listing) {
                keys.write(writes, *listing, gate);
            }
        }
        Decisions { verdicts, ended_seals, restocks, group, message }
    }
}
