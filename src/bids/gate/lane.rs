//! A lane's task: the only writer of open gates on this node, on a Redis connection of its own.

use std::time::Duration;

use redis::{Pipeline, Value};
use tokio::time::{Instant, sleep};

use super::{
    answers::publish_and_answer,
    batch::{Batch, Decisions},
    inbox::Inbox,
    jobs::{Answer, MergeJob},
    rules::{Policy, Record, Verdict},
};
use crate::{
    bids::{Bids, Lane, WAIT, announcements::Announcement},
    infra::{
        NodeSettings, Outage, Tasks,
        redis::{Link, is_out_of_memory},
    },
};

const TURN_MILLISECONDS: u32 = 50;
const TURN_PAUSE: Duration = Duration::from_millis(1);

pub fn spawn_lanes(tasks: &Tasks, bids: &Bids, inboxes: Vec<Inbox>, settings: &NodeSettings) {
    for (lane, inbox) in Lane::all().zip(inboxes) {
        let task = LaneTask {
            pipeline: bids.clone(),
            lane,
            inbox,
            link: bids.redis.link(),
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
    max_cancellations: u32,
    outbox_limit: i64,
}

impl LaneTask {
    async fn run(mut self) {
        let mut outage = Outage::new("gate");
        loop {
            let mut batch = Batch::begin(&mut self.inbox).await;
            let began = Instant::now();
            let committed = self.commit(&mut batch, began + WAIT).await;
            outage.note(&committed);
            // After a failure the batch is dropped unanswered. Its `EXEC` may have committed, and
            // then its bids are published from the outbox.
            match committed {
                Ok(decisions) => {
                    let stage = if batch.bids.is_empty() { "restock" } else { "gate" };
                    self.pipeline.context.metrics.observe_stage(stage, began.elapsed());
                    self.answer(batch, decisions);
                }
                Err(error) if is_out_of_memory(&error) => {
                    // If this fails too, the settler sends the merges again.
                    let _ = self.delete_settled_groups(&batch).await;
                }
                Err(_) => {}
            }
        }
    }

    /// A full Redis refuses a transaction that also writes, so this frees memory with deletes alone.
    /// RabbitMQ keeps each group until its merge has been done.
    async fn delete_settled_groups(&mut self, batch: &Batch) -> anyhow::Result<()> {
        let groups = batch.merges.iter().filter_map(|job| job.merge.group);
        let ids: Vec<_> =
            groups.filter(|group| group.is_complete).map(|group| group.id.0.to_vec()).collect();
        if ids.is_empty() {
            return Ok(());
        }
        self.link.run(redis::pipe().hdel(self.pipeline.keys.outbox(self.lane), ids)).await
    }

    async fn commit(&mut self, batch: &mut Batch, deadline: Instant) -> anyhow::Result<Decisions> {
        loop {
            // Also after waiting for another node, so that contention makes groups larger.
            batch.top_up(&mut self.inbox);
            if let Some(decisions) = self.attempt(batch).await? {
                return Ok(decisions);
            }
            anyhow::ensure!(Instant::now() < deadline, "other nodes kept lane {} busy", self.lane);
        }
    }

    /// Watches, reads, judges and commits. Returns nothing if another node came first.
    async fn attempt(&mut self, batch: &Batch) -> anyhow::Result<Option<Decisions>> {
        let Self { pipeline, lane, .. } = self;
        let wanted = &batch.wanted();
        let (keys, turn) = (&pipeline.keys, pipeline.keys.turn(*lane));
        let connection = self.link.connection().await?;

        // Nodes take turns, or a slow one would always be aborted. Only `WATCH` makes it correct.
        let mut reads = Pipeline::new();
        reads
            .cmd("SET")
            .arg(&turn)
            .arg(pipeline.ownership.node.0)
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

        let admits = pipeline.relay.is_up()
            && pipeline.ownership.is_established()
            && outbox < self.outbox_limit;
        let policy = Policy { max_cancellations: self.max_cancellations, admits };
        let mut writes = Pipeline::new();
        writes.atomic().cmd("DEL").arg(&turn);
        let decisions =
            batch.decide(pipeline, *lane, found, connection.process, policy, &mut writes);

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
        // Publishing comes before the answers, because it takes longer.
        if !admitted.is_empty() {
            pipeline.context.metrics.group_size.observe(admitted.len() as f64);
            tokio::spawn(publish_and_answer(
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
            let group = pipeline.ownership.new_group(placements);
            let message = group.encode();
            tokio::spawn(publish_and_answer(
                pipeline.clone(),
                self.lane,
                group,
                message,
                waiters,
                None,
            ));
        }
        for (waiter, answer) in refused {
            let _ = waiter.reply.send(answer);
        }
        pipeline.context.metrics.restocks.inc_by(decisions.restocks);
        for (MergeJob { merge, done }, ended_seal) in
            batch.merges.into_iter().zip(decisions.ended_seals)
        {
            if let Some(group) = merge.group.filter(|group| group.origin == pipeline.ownership.node)
            {
                pipeline.announcements.deliver(Announcement { group: group.id, bids: merge.bids });
            }
            let _ = done.send(ended_seal);
        }
    }
}
