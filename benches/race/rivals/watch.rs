//! *Per-bid WATCH*: a `WATCH`, a confirmed message and a transaction for each bid. It answers
//! `202`, before the bid is in Postgres.

use anyhow::{Result, bail};
use futures_util::TryStreamExt;
use redis::aio::MultiplexedConnection;

use super::broker::Broker;
use super::{Bid, Options, Outcome, Pool, bids_key, connect_redis, remaining_key, restock, store};

pub struct Watch {
    /// `WATCH` belongs to a connection, so a bid has one to itself.
    redis: Pool<MultiplexedConnection>,
    broker: Broker,
}

impl Watch {
    pub async fn connect(options: &Options) -> Result<Self> {
        Ok(Self {
            redis: Pool::open(options.pool_size(), async || connect_redis(options).await).await?,
            broker: Broker::connect(options).await?,
        })
    }

    pub async fn place(&self, bid: Bid) -> Result<Outcome> {
        if !self.reserve(&bid).await? {
            return Ok(Outcome::Refused);
        }
        self.broker.publish(&bid).await?;
        Ok(Outcome::Pending)
    }

    async fn reserve(&self, bid: &Bid) -> Result<bool> {
        let mut redis = self.redis.take().await;
        let (remaining_key, bids_key) = (remaining_key(bid.listing_id), bids_key(bid.listing_id));
        let id = &bid.id.as_bytes()[..];
        loop {
            let (remaining, repeat): (i64, bool) = redis::pipe()
                .cmd("WATCH")
                .arg(&remaining_key)
                .ignore()
                .get(&remaining_key)
                .sismember(&bids_key, id)
                .query_async(&mut *redis)
                .await?;
            if repeat || remaining < bid.amount {
                redis::cmd("UNWATCH").exec_async(&mut *redis).await?;
                return Ok(repeat);
            }
            let committed: Option<(i64, i64)> = redis::pipe()
                .atomic()
                .decr(&remaining_key, bid.amount)
                .sadd(&bids_key, id)
                .query_async(&mut *redis)
                .await?;
            if committed.is_some() {
                return Ok(true);
            }
        }
    }
}

pub async fn consume(options: &Options) -> Result<()> {
    let postgres =
        Pool::open(2 * options.pool_size(), async || store::connect(options).await).await?;
    let redis = connect_redis(options).await?;
    let broker = Broker::connect(options).await?;
    let deliveries = broker.consume(256).await?.map_err(anyhow::Error::from);
    deliveries
        .try_for_each_concurrent(None, async |delivery| {
            let bid = postcard::from_bytes(&delivery.data)?;
            let outcome = store::write_one(&mut *postgres.take().await, &bid).await?;
            restock(&redis, &bid, outcome).await?;
            delivery.ack(Default::default()).await?;
            Ok(())
        })
        .await?;
    bail!("RabbitMQ ended the consumer")
}
