//! A lane's task: the only writer of open gates on this node, on a Redis connection of its own.

use std::{sync::Arc, time::Duration};

use foldhash::HashMap;
use redis::{Pipeline, Value};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{Instant, sleep},
};

use super::{
    Answer, Found, Gate, Record, Wanted,
    jobs::{BidJob, Inbox, MergeJob},
    rules::{Policy, Verdict},
};
use crate::{
    bids::{Bids, Lane, WAIT, announcements::Announcement, group::Group, relay},
    ids::ListingId,
    infra::{
        NodeSettings, Outage, Tasks,
        redis::{Link, ProcessId},
    },
};

const MAX_GROUP: usize = 256;
/// Further merges wait for the next transaction once it has this many bids to merge.
const MERGE_BIDS: usize = 2_048;
/// Groups that may wait for a confirm. Bids gather meanwhile, so groups grow with the load.
const UNCONFIRMED_GROUPS: usize = 1;
const TURN_MILLISECONDS: u32 = 50;
const TURN_PAUSE: Duration = Duration::from_millis(1);

pub fn spawn_lanes(tasks: &Tasks, bids: &Bids, inboxes: Vec<Inbox>, settings: &NodeSettings) {
    for (lane, inbox) in Lane::all().zip(inboxes) {
        let task = LaneTask {
            pipeline: bids.clone(),
            lane,
            inbox,
            link: bids.redis.link(),
            unconfirmed: Arc::new(Semaphore::new(UNCONFIRMED_GROUPS)),
            max_cancellations: settings.max_cancellations.get(),
            outbox_limit: settings.outbox_limit.get().into(),
        };
        tasks.spawn("gate", task.run());
    }
}

struct LaneTask {
    pipeline: Bids,
    lane: Lane,
    inbox: Inbox,
    link: Link,
    unconfirmed: Arc<Semaphore>,
    max_cancellations: u32,
    outbox_limit: i64,
}

/// The work of one transaction.
#[derive(Default)]
struct Batch {
    bids: Vec<BidJob>,
    merges: Vec<MergeJob>,
    permit: Option<OwnedSemaphorePermit>,
}

/// What a transaction decided. It is true only once its `EXEC` has succeeded.
struct Decisions {
    /// For each bid; none if its gate is not open.
    verdicts: Vec<Option<Verdict>>,
    /// For each merge.
    ended_seals: Vec<bool>,
    restocks: u64,
    group: Group,
    message: Vec<u8>,
}

impl LaneTask {
    async fn run(mut self) {
        let mut outage = Outage::new("gate");
        loop {
            let batch = self.gather().await;
            let began = Instant::now();
            let committed = self.commit(&batch, began + WAIT).await;
            outage.note(&committed);
            // After a failure the batch is dropped unanswered. Its `EXEC` may have committed, and
            // then the outbox carries its bids on.
            if let Ok(decisions) = committed {
                let stage = if batch.bids.is_empty() { "restock" } else { "gate" };
                self.pipeline.context.metrics.observe_stage(stage, began.elapsed());
                self.answer(batch, decisions);
            }
        }
    }

    /// Waits for work, and takes all that is there. A lone bid waits for nobody.
    async fn gather(&mut self) -> Batch {
        let Inbox { bids, merges } = &mut self.inbox;
        let mut batch = Batch::default();
        let publishable_bid = async {
            drop(self.unconfirmed.acquire().await);
            bids.recv().await
        };
        tokio::select! {
            merge = merges.recv() => batch.merges.extend(merge),
            bid = publishable_bid => batch.bids.extend(bid),
        }
        batch.permit = self.unconfirmed.clone().try_acquire_owned().ok();
        let now = Instant::now();
        while batch.permit.is_some()
            && batch.bids.len() < MAX_GROUP
            && let Ok(bid) = bids.try_recv()
        {
            batch.bids.extend((now < bid.deadline).then_some(bid));
        }
        let mut merging: usize = batch.merges.iter().map(|job| job.merge.bids.len()).sum();
        while merging < MERGE_BIDS
            && let Ok(job) = merges.try_recv()
        {
            merging += job.merge.bids.len() + 1;
            batch.merges.push(job);
        }
        batch
    }

    async fn commit(&mut self, batch: &Batch, deadline: Instant) -> anyhow::Result<Decisions> {
        let wanted = wanted_by(batch);
        loop {
            if let Some(decisions) = self.attempt(batch, &wanted).await? {
                return Ok(decisions);
            }
            anyhow::ensure!(Instant::now() < deadline, "other nodes kept lane {} busy", self.lane);
        }
    }

    /// Watches, reads, judges and commits. Returns nothing if another node came first.
    async fn attempt(
        &mut self,
        batch: &Batch,
        wanted: &HashMap<ListingId, Wanted>,
    ) -> anyhow::Result<Option<Decisions>> {
        let Self { pipeline, lane, .. } = self;
        let (keys, turn) = (&pipeline.keys, pipeline.keys.turn(*lane));
        let connection = self.link.connection().await?;

        // Nodes take turns, or a slow one would always be aborted. Only `WATCH` makes it correct.
        let mut reads = Pipeline::new();
        reads
            .cmd("SET")
            .arg(&turn)
            .arg(pipeline.announcements.node.0)
            .arg("NX")
            .arg("PX")
            .arg(TURN_MILLISECONDS);
        reads.cmd("HLEN").arg(keys.outbox(*lane)).cmd("UNWATCH");
        if !wanted.is_empty() {
            reads
                .cmd("WATCH")
                .arg(wanted.keys().map(|listing| keys.gate(*listing)).collect::<Vec<_>>());
        }
        let (replies, found) = keys.read(connection, reads, wanted).await?;
        let [Value::Okay, Value::Int(outbox), ..] = replies[..] else {
            sleep(TURN_PAUSE).await;
            return Ok(None);
        };

        let admits = pipeline.relay.is_up() && outbox < self.outbox_limit;
        let policy = Policy { max_cancellations: self.max_cancellations, admits };
        let mut writes = Pipeline::new();
        writes.atomic().cmd("DEL").arg(&turn);
        let decisions =
            decide(pipeline, *lane, batch, found, connection.process, policy, &mut writes);

        // An aborted `EXEC` answers nil, which only an `Option` tells from success.
        let committed: Option<Vec<Value>> = connection.run(&writes).await?;
        if committed.is_none() {
            pipeline.context.metrics.watch_aborts.inc();
            connection.run::<()>(redis::pipe().del(&turn)).await?;
        }
        Ok(committed.map(|_| decisions))
    }

    fn answer(&self, batch: Batch, decisions: Decisions) {
        let pipeline = &self.pipeline;
        let (mut admitted, mut repeats) = (Vec::with_capacity(batch.bids.len()), Vec::new());
        let mut refused = Vec::new();
        for (job, verdict) in batch.bids.into_iter().zip(decisions.verdicts) {
            match verdict {
                Some(Verdict::Admitted(_)) => admitted.push(job.waiter),
                Some(Verdict::Repeat(Record::Pending(placement))) => {
                    repeats.push((placement, job.waiter))
                }
                Some(Verdict::Repeat(_)) => refused.push((job.waiter, Answer::SettledBefore)),
                Some(Verdict::Refused(refusal)) => {
                    refused.push((job.waiter, Answer::Refused(refusal)))
                }
                None => refused.push((job.waiter, Answer::GateShut)),
            }
        }
        // Publishing comes before the answers, as it is the longer way.
        if !admitted.is_empty() {
            pipeline.context.metrics.group_size.observe(admitted.len() as f64);
            tokio::spawn(relay::carry(
                pipeline.clone(),
                self.lane,
                decisions.group,
                decisions.message,
                admitted,
                batch.permit,
            ));
        }
        // Their first publish may have failed, and a `202` needs a confirm.
        if !repeats.is_empty() {
            let (placements, waiters) = repeats.into_iter().unzip();
            let group = Group::new(pipeline.announcements.node, placements);
            let message = group.encode();
            tokio::spawn(relay::carry(pipeline.clone(), self.lane, group, message, waiters, None));
        }
        for (waiter, answer) in refused {
            let _ = waiter.reply.send(answer);
        }
        pipeline.context.metrics.restocks.inc_by(decisions.restocks);
        for (MergeJob { merge, done }, ended_seal) in
            batch.merges.into_iter().zip(decisions.ended_seals)
        {
            if let Some(group) =
                merge.group.filter(|group| group.origin == pipeline.announcements.node)
            {
                pipeline.announcements.deliver(Announcement { group: group.id, bids: merge.bids });
            }
            let _ = done.send(ended_seal);
        }
    }
}

fn wanted_by(batch: &Batch) -> HashMap<ListingId, Wanted> {
    let mut wanted = HashMap::<_, Wanted>::default();
    let merges = batch.merges.iter().map(|job| &job.merge);
    let merged = merges.clone().flat_map(|merge| &merge.bids).map(|bid| &bid.placement);
    for placement in batch.bids.iter().map(|job| &job.request.placement).chain(merged) {
        let fields = wanted.entry(placement.id.listing).or_default();
        fields.records.push(placement.id.suffix);
        fields.stakes.push(placement.investor);
    }
    for end in merges.filter_map(|merge| merge.ends_seal) {
        wanted.entry(end.listing).or_default();
    }
    wanted
}

/// Merges first, so that what they free is on sale to this very group. Adds all that follows to `writes`.
fn decide(
    pipeline: &Bids,
    lane: Lane,
    batch: &Batch,
    found: HashMap<ListingId, Found>,
    process: ProcessId,
    policy: Policy,
    writes: &mut Pipeline,
) -> Decisions {
    let (keys, node) = (&pipeline.keys, pipeline.announcements.node);
    let mut gates = HashMap::<ListingId, Gate>::default();
    for (listing, found) in found {
        match found {
            Found::Gate(gate) => drop(gates.insert(listing, gate)),
            Found::Unreadable => pipeline.seals.insist(listing),
            Found::Missing => {}
        }
    }

    let (mut restocks, mut ended_seals, mut opened) = (0, Vec::new(), Vec::new());
    for MergeJob { merge, .. } in &batch.merges {
        for bid in &merge.bids {
            restocks += u64::from(
                gates.get_mut(&bid.placement.id.listing).is_some_and(|gate| gate.merge(bid)),
            );
        }
        if let Some(group) = merge.group {
            if group.wholly {
                writes.cmd("HDEL").arg(keys.outbox(lane)).arg(&group.id.0[..]);
            }
            if group.origin != node {
                writes.publish(
                    keys.announcements(group.origin),
                    Announcement::encode(group.id, &merge.bids),
                );
            }
        }
        let standing = merge.ends_seal.filter(|end| {
            gates.get(&end.listing).is_some_and(|gate| {
                (gate.head.seal, gate.head.process) == (Some(end.token), process)
            })
        });
        ended_seals.push(standing.is_some());
        if let Some(end) = standing {
            if end.delete {
                gates.remove(&end.listing);
                writes.unlink(keys.gate(end.listing));
            } else if let Some(gate) = gates.get_mut(&end.listing) {
                gate.head.seal = None;
                opened.push(end.listing);
            }
        }
    }

    let judge = |BidJob { request, .. }: &BidJob| {
        let gate = gates
            .get_mut(&request.placement.id.listing)
            .filter(|gate| gate.head.is_open_on(process))?;
        Some(gate.judge(request, policy))
    };
    let verdicts: Vec<_> = batch.bids.iter().map(judge).collect();
    let admitted = verdicts.iter().filter_map(|verdict| match verdict {
        Some(Verdict::Admitted(placement)) => Some(*placement),
        _ => None,
    });
    let group = Group::new(node, admitted.collect());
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
