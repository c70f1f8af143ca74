//! *Lua*: a script and a confirmed message for each bid, and a batching consumer. It answers
//! `202`, before the bid is in Postgres.

use std::pin::pin;
use std::time::Duration;

use anyhow::{Result, bail};
use lapin::options::BasicAckOptions;
use redis::Script;
use redis::aio::MultiplexedConnection;
use tokio_stream::StreamExt;

use super::broker::Broker;
use super::{Bid, Options, Outcome, bids_key, connect_redis, remaining_key, restock, store};
use crate::design::{MAX_PER_INVESTOR_CENTS, Workload};

const RESERVE: &str = "
    if tonumber(redis.call('GET', KEYS[1])) < tonumber(ARGV[2]) then
        return redis.call('SISMEMBER', KEYS[2], ARGV[1])
    end
    if redis.call('SADD', KEYS[2], ARGV[1]) == 1 then
        redis.call('DECRBY', KEYS[1], ARGV[2])
    end
    return 1";

/// Also keeps each investor's total under a cap. Postgres does not check that again.
const RESERVE_WITHIN_CAP: &str = "
    local amount = tonumber(ARGV[2])
    if tonumber(redis.call('GET', KEYS[1])) < amount
        or tonumber(redis.call('HGET', KEYS[3], ARGV[3]) or 0) + amount > tonumber(ARGV[4]) then
        return redis.call('SISMEMBER', KEYS[2], ARGV[1])
    end
    if redis.call('SADD', KEYS[2], ARGV[1]) == 1 then
        redis.call('DECRBY', KEYS[1], ARGV[2])
        redis.call('HINCRBY', KEYS[3], ARGV[3], ARGV[2])
    end
    return 1";

const BATCH: u16 = 1000;
/// No request waits for the consumer, so it can afford to let a batch fill.
const LINGER: Duration = Duration::from_millis(20);

pub struct Lua {
    redis: MultiplexedConnection,
    reserve: Script,
    has_cap: bool,
    broker: Broker,
}

impl Lua {
    pub async fn connect(options: &Options) -> Result<Self> {
        let has_cap = options.workload == Workload::Capped;
        Ok(Self {
            redis: connect_redis(options).await?,
            reserve: Script::new(if has_cap { RESERVE_WITHIN_CAP } else { RESERVE }),
            has_cap,
            broker: Broker::connect(options).await?,
        })
    }

    pub async fn place(&self, bid: Bid) -> Result<Outcome> {
        let mut reserve = self.reserve.key(remaining_key(bid.listing_id));
        reserve.key(bids_key(bid.listing_id)).arg(&bid.id.as_bytes()[..]).arg(bid.amount);
        if self.has_cap {
            let totals = format!("investors:{}", bid.listing_id);
            reserve.key(totals).arg(bid.wallet_id).arg(MAX_PER_INVESTOR_CENTS);
        }
        let reserved: bool = reserve.invoke_async(&mut self.redis.clone()).await?;
        if !reserved {
            return Ok(Outcome::Refused);
        }
        self.broker.publish(&bid).await?;
        Ok(Outcome::Pending)
    }
}

pub async fn consume(options: &Options) -> Result<()> {
    let mut postgres = store::connect(options).await?;
    let redis = connect_redis(options).await?;
    let broker = Broker::connect(options).await?;
    let consumer = broker.consume(2 * BATCH).await?;
    let mut batches = pin!(consumer.chunks_timeout(BATCH.into(), LINGER));
    while let Some(batch) = batches.next().await {
        let deliveries = batch.into_iter().collect::<Result<Vec<_>, _>>()?;
        let bids = deliveries
            .iter()
            .map(|delivery| postcard::from_bytes(&delivery.data))
            .collect::<Result<Vec<Bid>, _>>()?;
        let outcomes = store::write_many(&mut postgres, &bids).await?;
        for (bid, outcome) in bids.iter().zip(outcomes) {
            restock(&redis, bid, outcome).await?;
        }
        if let Some(last) = deliveries.last() {
            last.ack(BasicAckOptions { multiple: true }).await?;
        }
    }
    bail!("RabbitMQ ended the consumer")
}
