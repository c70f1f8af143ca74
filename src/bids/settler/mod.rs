//! The settler consumes the lanes' queues and writes their bids to Postgres.
//!
//! RabbitMQ gives each lane to one worker, but nothing here relies on that or on order: two settlers
//! may run at once, and a message may come any number of times. A message is acknowledged only after
//! its bids have committed and been merged into their gates. On any failure the settler closes
//! its connections, so that RabbitMQ delivers the messages again, to this worker or another.

mod cache;
mod isolate;
mod transaction;

use std::time::Duration;

use anyhow::Context;
use futures_util::{FutureExt, Stream, StreamExt, future::try_join_all, stream::select_all};
use lapin::{
    message::Delivery,
    options::{BasicAckOptions, BasicConsumeOptions, BasicQosOptions},
    types::FieldTable,
};
use sqlx::PgConnection;
use tokio::{
    sync::mpsc,
    task::JoinSet,
    time::{Instant, sleep, timeout},
};

use self::{cache::ListingCache, isolate::Outcomes, transaction::SettleOptions};
use super::{
    Bids, LANES, Lane, RETRY_PAUSE,
    gate::{Merge, SettledGroup},
    group::Group,
    ownership::GroupCheck,
    parking,
    queues::Queues,
};
use crate::{
    infra::{Outage, amqp, postgres, time},
    ledger::Locking,
};

/// Unacknowledged messages for each lane.
const PREFETCH: u16 = 512;
/// Further groups wait for the next transaction once it has this many bids.
const BIDS_AT_ONCE: usize = 2_048;
/// After this long, bids whose rows another transaction has locked are put off, and the rest go on.
const LOCK_WAIT: &str = "100ms";
/// How soon bids that were put off are tried again, if no new group comes first.
const RETRY_LOCKED_AFTER: Duration = Duration::from_millis(20);
/// While bids are put off, the settler waits for the listings' locks only this often. Without any
/// waiting it would never get a listing that many cancellations queue for.
const WAIT_FOR_LISTINGS_EVERY: Duration = Duration::from_secs(1);
const FOREIGN: &str = "it comes from a node that this database does not know: another installation \
    uses this RabbitMQ and namespace, or the database was restored from a backup";
/// RabbitMQ writes acks to disk, which delays the next publish. So they go in bursts, this far apart.
const ACK_EVERY: Duration = Duration::from_millis(50);
/// How long Postgres or Redis may fail to answer before the lanes are given up.
const SERVER_TIME_LIMIT: Duration = Duration::from_secs(10);

/// A delivered group, with the bids that are still to be settled.
struct HeldGroup {
    lane: Lane,
    group: Group,
    delivery: Delivery,
}

/// Holds no more than was prefetched.
type Acks = mpsc::UnboundedSender<Delivery>;

struct Session {
    bids: Bids,
    db: PgConnection,
    plans: postgres::Plans,
    cache: ListingCache,
    group_check: GroupCheck,
    backlog: Vec<HeldGroup>,
    /// Set while bids are put off for a lock: when the settler last waited for listings.
    waited_at: Option<Instant>,
    /// Merges and acks run beside the next transaction.
    finishing: JoinSet<anyhow::Result<()>>,
    acks: Acks,
}

pub async fn run(bids: Bids) {
    bids.ownership.until_established().await;
    let mut outage = Outage::new("settler");
    loop {
        let ended = consume(&bids, &mut outage).await;
        outage.note(&ended);
        sleep(RETRY_PAUSE).await;
    }
}

async fn consume(bids: &Bids, outage: &mut Outage) -> anyhow::Result<()> {
    // Postgres comes first: a worker that cannot reach it must not take the lanes.
    let settings = &bids.context.settings;
    let options =
        settings.database_url.options_for_lookups_by_key().options([("lock_timeout", LOCK_WAIT)]);
    let db = postgres::connect(options).await?;
    let queues = Queues::connect(&bids.amqp, &settings.namespace, "settler").await?;
    let mut deliveries = timeout(amqp::TIME_LIMIT * 3, subscribe(&queues)).await??;
    outage.note(&Ok(()));

    let (acks, finished) = mpsc::unbounded_channel();
    let mut session = Session {
        bids: bids.clone(),
        db,
        plans: postgres::Plans::default(),
        cache: ListingCache::new(),
        group_check: GroupCheck::default(),
        backlog: Vec::new(),
        waited_at: None,
        finishing: JoinSet::new(),
        acks,
    };
    session.finishing.spawn(acknowledge_in_bursts(finished));
    loop {
        if !session.backlog.is_empty()
            && let Ok(delivered) = timeout(RETRY_LOCKED_AFTER, deliveries.next()).await
        {
            session.hold(delivered).await?;
        }
        while session.backlog.is_empty() {
            tokio::select! {
                delivered = deliveries.next() => session.hold(delivered).await?,
                Some(finished) = session.finishing.join_next() => finished??,
            }
        }
        let mut taken = 0;
        while taken < BIDS_AT_ONCE
            && let Some(delivered) = deliveries.next().now_or_never()
        {
            session.hold(delivered).await?;
            taken += session.backlog.last().map_or(0, |held| held.group.bids.len()) + 1;
        }
        timeout(SERVER_TIME_LIMIT, session.settle_backlog())
            .await
            .context("Postgres does not answer")??;
        while let Some(finished) = session.finishing.try_join_next() {
            finished??;
        }
    }
}

/// Each lane's deliveries, and `None` when one of its consumers ends.
async fn subscribe(
    queues: &Queues,
) -> lapin::Result<impl Stream<Item = Option<(Lane, Delivery)>> + Unpin + use<>> {
    queues.channel.basic_qos(PREFETCH, BasicQosOptions::default()).await?;
    let mut consumers = Vec::new();
    for lane in Lane::all() {
        let consumer = (queues.channel)
            .basic_consume(
                queues.name(lane),
                "".into(),
                BasicConsumeOptions::default(),
                FieldTable::default(),
            )
            .await?;
        let deliveries = consumer.map(move |delivery| Some((lane, delivery.ok()?)));
        consumers.push(deliveries.chain(futures_util::stream::iter([None])));
    }
    Ok(select_all(consumers))
}

impl Session {
    async fn hold(&mut self, delivered: Option<Option<(Lane, Delivery)>>) -> anyhow::Result<()> {
        let (lane, delivery) = delivered.flatten().context("RabbitMQ ended a consumer")?;
        let cause = match Group::decode(&delivery.data) {
            Ok(group) if self.is_own(&group).await? => {
                self.backlog.push(HeldGroup { lane, group, delivery });
                return Ok(());
            }
            // It stays in the outbox of its own installation, which will publish it again.
            Ok(_) => FOREIGN.to_owned(),
            Err(error) => format!("unreadable: {error:#}"),
        };
        self.park(lane, &delivery, &cause).await?;
        Ok(self.acks.send(delivery)?)
    }

    async fn is_own(&mut self, group: &Group) -> anyhow::Result<bool> {
        if group.origin == self.bids.ownership.node {
            return Ok(true);
        }
        Ok(timeout(SERVER_TIME_LIMIT, self.group_check.is_own(&mut self.db, group)).await??)
    }

    async fn park(&mut self, lane: Lane, delivery: &Delivery, cause: &str) -> anyhow::Result<()> {
        let now = self.bids.context.clock.now();
        Ok(timeout(
            SERVER_TIME_LIMIT,
            parking::park(&mut self.db, lane, &delivery.data, cause, now),
        )
        .await??)
    }

    async fn settle_backlog(&mut self) -> anyhow::Result<()> {
        time::ensure_current(&self.bids.context, Duration::ZERO).await?;
        self.plans.renew_if_old(&mut self.db).await?;
        let began = Instant::now();
        let placements: Vec<_> =
            self.backlog.iter().flat_map(|held| &held.group.bids).copied().collect();
        let options = self.next_options();
        let Outcomes { settled, unwritable } = isolate::settle(
            &mut self.db,
            &placements,
            options,
            &mut self.cache,
            &self.bids.context.clock,
        )
        .await?;
        if !placements.is_empty() {
            self.bids.context.metrics.observe_stage("settler", began.elapsed());
        }

        let mut behind = [false; LANES];
        for mut held in std::mem::take(&mut self.backlog) {
            let (lane, is_marker) = (held.lane, held.group.bids.is_empty());
            let outcomes: Vec<_> =
                held.group.bids.iter().filter_map(|bid| settled.get(&bid.id)).copied().collect();
            held.group.bids.retain(|bid| !settled.contains_key(&bid.id));
            let is_complete = held.group.bids.is_empty();
            let group = SettledGroup { id: held.group.id, origin: held.group.origin, is_complete };

            let is_put_off = held.group.bids.iter().any(|bid| !unwritable.contains_key(&bid.id));
            let delivery = if is_put_off || (is_marker && behind[lane.index()]) {
                behind[lane.index()] = true;
                self.backlog.push(held);
                None
            } else {
                // Its outbox entry stays, so what is left of it comes again every few seconds.
                if let Some(cause) = held.group.bids.first().and_then(|bid| unwritable.get(&bid.id))
                {
                    self.park(lane, &held.delivery, cause).await?;
                }
                Some(held.delivery)
            };
            if delivery.is_some() || !outcomes.is_empty() {
                let merge = Merge { bids: outcomes, group: Some(group), ends_seal: None };
                self.finishing.spawn(finish(
                    self.bids.clone(),
                    lane,
                    merge,
                    delivery,
                    self.acks.clone(),
                ));
            }
        }
        let are_bids_put_off = !self.backlog.is_empty();
        self.waited_at = are_bids_put_off.then(|| self.waited_at.unwrap_or_else(Instant::now));
        Ok(())
    }

    /// Once a lock has put bids off, later batches skip locked rows, so that they do not each wait.
    fn next_options(&mut self) -> SettleOptions {
        let skipping = SettleOptions::WAIT.skipping_locks();
        match &mut self.waited_at {
            None => SettleOptions::WAIT,
            Some(at) if at.elapsed() < WAIT_FOR_LISTINGS_EVERY => skipping,
            Some(at) => {
                *at = Instant::now();
                SettleOptions { listing_locks: Locking::Wait, ..skipping }
            }
        }
    }
}

async fn finish(
    bids: Bids,
    lane: Lane,
    merge: Merge,
    delivery: Option<Delivery>,
    acks: Acks,
) -> anyhow::Result<()> {
    let deadline = Instant::now() + SERVER_TIME_LIMIT;
    while let Err(error) = bids.lanes.merge(lane, merge.clone()).await {
        anyhow::ensure!(Instant::now() < deadline, error);
        sleep(RETRY_PAUSE).await;
    }
    if let Some(delivery) = delivery {
        acks.send(delivery)?;
    }
    Ok(())
}

async fn acknowledge_in_bursts(
    mut finished: mpsc::UnboundedReceiver<Delivery>,
) -> anyhow::Result<()> {
    let mut burst = Vec::new();
    while finished.recv_many(&mut burst, usize::MAX).await > 0 {
        try_join_all(burst.drain(..).map(acknowledge)).await?;
        sleep(ACK_EVERY).await;
    }
    Ok(())
}

async fn acknowledge(delivery: Delivery) -> anyhow::Result<()> {
    let sent = timeout(amqp::TIME_LIMIT, delivery.ack(BasicAckOptions::default())).await??;
    anyhow::ensure!(sent, "the channel has closed");
    Ok(())
}
