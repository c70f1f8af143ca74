//! Empties the gates, outboxes and queues.
//!
//! A Postgres that was restored from a backup is behind them. Its gates would count bids that it no
//! longer has, and its queues would bring bids for listings and wallets as they no longer are.

use anyhow::ensure;
use lapin::options::QueuePurgeOptions;
use tokio::time::timeout;

use super::{Lane, gate::Keys, ownership, queues::Queues};
use crate::{
    access::audit::{self, Actor},
    infra::{Context, amqp, redis::Link},
};

const KEYS_AT_ONCE: usize = 1_000;

/// How much was dropped.
pub struct Dropped {
    pub keys: usize,
    pub messages: u32,
}

/// Safe to repeat. Gates are built from Postgres again when bids need them.
pub async fn reset(context: &Context) -> anyhow::Result<Dropped> {
    let settings = &context.settings;
    let redis = settings.redis()?;
    ownership::check_redis(context, &redis).await?;
    ownership::check_rabbitmq(context).await?;
    let (keys, mut link) = (Keys::new(&settings.namespace), redis.link());
    let mut listeners = redis::pipe();
    listeners.cmd("PUBSUB").arg("CHANNELS").arg(keys.announcements_pattern());
    let (nodes,): (Vec<String>,) = link.run(&listeners).await?;
    ensure!(nodes.is_empty(), "stop every node first: {} still connected to Redis", nodes.len());
    let queues = Queues::connect(&settings.amqp()?, &settings.namespace, "reset").await?;

    let mut tx = context.db.begin().await?;
    let (action, now) = ("pipeline.reset", context.clock.now());
    audit::record(&mut tx, Actor::CommandLine, action, &settings.namespace, None, now).await?;
    tx.commit().await?;

    let mut dropped = Dropped { keys: 0, messages: 0 };
    for pattern in keys.patterns() {
        dropped.keys += delete_matching(&mut link, &pattern).await?;
    }
    for lane in Lane::all() {
        let purge = queues.channel.queue_purge(queues.name(lane), QueuePurgeOptions::default());
        dropped.messages += timeout(amqp::TIME_LIMIT * 10, purge).await??;
    }
    Ok(dropped)
}

async fn delete_matching(link: &mut Link, pattern: &str) -> anyhow::Result<usize> {
    let (mut cursor, mut deleted) = (0, 0);
    loop {
        let mut scan = redis::pipe();
        scan.cmd("SCAN").arg(cursor).arg("MATCH").arg(pattern).arg("COUNT").arg(KEYS_AT_ONCE);
        let ((next, found),): ((u64, Vec<String>),) = link.run(&scan).await?;
        if !found.is_empty() {
            deleted += link.run::<(usize,)>(redis::pipe().unlink(found)).await?.0;
        }
        if next == 0 {
            return Ok(deleted);
        }
        cursor = next;
    }
}
