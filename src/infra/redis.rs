//! Connections to the Redis primary.
//!
//! `WATCH` belongs to a connection, so nothing here shares one or reconnects behind its owner's
//! back: each task owns a [`Link`], and a failed command ends the connection that it was sent on.

use std::{str::FromStr, sync::Arc, time::Duration};

use anyhow::{Context, ensure};
use redis::{
    AsyncConnectionConfig, Client, ConnectionAddr, ConnectionInfo, FromRedisValue, InfoDict,
    Pipeline,
    aio::{MultiplexedConnection, PubSub},
    io::tcp::TcpSettings,
};
use tokio::{
    sync::watch,
    time::{Instant, sleep_until, timeout},
};

use super::Settings;

const TIME_LIMIT: Duration = Duration::from_secs(2);
const SENTINEL_TIME_LIMIT: Duration = Duration::from_millis(500);
/// Each node asks the sentinels every second, so by this time all have heard of a failover.
const ALL_HAVE_HEARD: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct RedisUrl(ConnectionInfo);

impl FromStr for RedisUrl {
    type Err = &'static str;

    fn from_str(url: &str) -> Result<Self, Self::Err> {
        let info: ConnectionInfo =
            url.trim().parse().map_err(|_| "write it as redis://:password@host:6379")?;
        Ok(Self(info.set_tcp_settings(TcpSettings::default().set_nodelay(true))))
    }
}

/// A Redis that would break Fullbook's promises.
#[derive(Debug, thiserror::Error)]
pub enum UnfitRedis {
    #[error("Redis has maxmemory-policy {0}, and would drop bids silently: set it to noeviction")]
    Evicts(String),
    #[error(
        "Redis is a Cluster, where WATCH cannot guard a listing: use one primary, with Sentinel for failover"
    )]
    Cluster,
}

/// Knows where the primary is.
#[derive(Clone)]
pub struct Redis(Arc<Primary>);

struct Primary {
    url: ConnectionInfo,
    sentinels: Vec<RedisUrl>,
    /// What the sentinels last said.
    address: watch::Sender<Option<ConnectionAddr>>,
    moved_at: parking_lot::Mutex<Option<Instant>>,
}

impl Redis {
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let url = settings
            .redis_url
            .clone()
            .context("REDIS_URL is not set: set it to redis://:password@host:6379")?;
        let sentinels = settings.redis_sentinels.clone();
        Ok(Self(Arc::new(Primary {
            url: url.0,
            sentinels,
            address: watch::Sender::new(None),
            moved_at: None.into(),
        })))
    }

    pub fn link(&self) -> Link {
        Link { redis: self.clone(), moves: self.0.address.subscribe(), connection: None }
    }

    /// Asks the sentinels, if there are any, where the primary is now. Links follow by themselves.
    pub async fn locate(&self) -> anyhow::Result<ConnectionInfo> {
        let Primary { url, sentinels, address, moved_at } = &*self.0;
        if sentinels.is_empty() {
            return Ok(url.clone());
        }
        let asked = sentinels.iter().map(|sentinel| ask_sentinel(sentinel, url.addr()));
        let answers = futures_util::future::join_all(asked).await;
        // A sentinel that missed a failover names the old primary, under an older epoch.
        let newest =
            answers.into_iter().max_by_key(|answer| answer.as_ref().map(|(epoch, _)| *epoch).ok());
        let (_, found) =
            newest.context("no sentinel is set")?.context("no sentinel knows the primary")?;
        address.send_if_modified(|known| {
            let has_moved = known.replace(found.clone()).is_some_and(|old| old != found);
            if has_moved {
                *moved_at.lock() = Some(Instant::now());
            }
            has_moved
        });
        Ok(url.clone().set_addr(found))
    }

    /// After a failover the old primary may still take writes. Waits until no node that can reach a
    /// sentinel sends it any.
    pub async fn await_failover_known(&self) {
        let moved_at = *self.0.moved_at.lock();
        if let Some(moved_at) = moved_at {
            sleep_until(moved_at + ALL_HAVE_HEARD).await;
        }
    }

    /// Subscribes to a channel. The future resolves once the primary has moved elsewhere.
    pub async fn subscribe(
        &self,
        channel: &str,
    ) -> anyhow::Result<(PubSub, impl Future<Output = ()> + use<>)> {
        let client = Client::open(self.locate().await?)?;
        let mut moves = self.0.address.subscribe();
        let mut subscription = timeout(TIME_LIMIT, client.get_async_pubsub()).await??;
        timeout(TIME_LIMIT, subscription.subscribe(channel)).await??;
        Ok((subscription, async move {
            let _ = moves.changed().await;
        }))
    }
}

/// The primary's configuration epoch and address, given the address that bears its name.
async fn ask_sentinel(
    sentinel: &RedisUrl,
    named: &ConnectionAddr,
) -> anyhow::Result<(u64, ConnectionAddr)> {
    let mut address = named.clone();
    let (ConnectionAddr::Tcp(host, port) | ConnectionAddr::TcpTls { host, port, .. }) =
        &mut address
    else {
        anyhow::bail!("with Sentinel, the host of REDIS_URL must be the primary's name");
    };
    let mut connection = connect(sentinel.0.clone(), SENTINEL_TIME_LIMIT).await?;
    let (primary, found): (std::collections::HashMap<String, String>, (String, u16)) =
        redis::pipe()
            .cmd("SENTINEL")
            .arg("MASTER")
            .arg(&*host)
            .cmd("SENTINEL")
            .arg("GET-MASTER-ADDR-BY-NAME")
            .arg(&*host)
            .query_async(&mut connection)
            .await?;
    (*host, *port) = found;
    Ok((primary.get("config-epoch").context("the sentinel gave no epoch")?.parse()?, address))
}

async fn connect(
    url: ConnectionInfo,
    limit: Duration,
) -> redis::RedisResult<MultiplexedConnection> {
    let config = AsyncConnectionConfig::new()
        .set_connection_timeout(Some(limit))
        .set_response_timeout(Some(limit));
    Client::open(url)?.get_multiplexed_async_connection_with_config(&config).await
}

/// Tells one Redis process from another. A restart or a failover may have rolled data back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct ProcessId(pub u64);

/// One task's way to the primary. Connects when it is first used, and again after a failure.
pub struct Link {
    redis: Redis,
    moves: watch::Receiver<Option<ConnectionAddr>>,
    connection: Option<Connection>,
}

pub struct Connection {
    inner: MultiplexedConnection,
    failed: bool,
    pub process: ProcessId,
}

impl Link {
    pub async fn connection(&mut self) -> anyhow::Result<&mut Connection> {
        let moved = self.moves.has_changed()?;
        let connection = match self.connection.take() {
            Some(connection) if !connection.failed && !moved => connection,
            _ => {
                let url = self.redis.locate().await?;
                self.moves.mark_unchanged();
                Connection::open(url).await?
            }
        };
        Ok(self.connection.insert(connection))
    }

    pub async fn run<T: FromRedisValue>(&mut self, commands: &Pipeline) -> anyhow::Result<T> {
        Ok(self.connection().await?.run(commands).await?)
    }
}

impl Connection {
    async fn open(url: ConnectionInfo) -> anyhow::Result<Self> {
        let inner = connect(url, TIME_LIMIT).await.context("cannot connect to Redis")?;
        let mut connection = Self { inner, failed: false, process: ProcessId(0) };
        connection.process = connection.check().await?;
        Ok(connection)
    }

    /// Fails unless this is a primary that is fit for Fullbook.
    pub async fn check(&mut self) -> anyhow::Result<ProcessId> {
        let (info,): (InfoDict,) = self.run(redis::pipe().cmd("INFO")).await?;
        let field = |name| info.get::<String>(name).unwrap_or_default();
        ensure!(field("cluster_enabled") != "1", UnfitRedis::Cluster);
        ensure!(field("role") == "master", "Redis is not a primary");
        let policy = field("maxmemory_policy");
        ensure!(policy == "noeviction", UnfitRedis::Evicts(policy));
        let run_id = field("run_id");
        Ok(ProcessId(u64::from_str_radix(run_id.get(..16).context("Redis has no run_id")?, 16)?))
    }

    pub async fn run<T: FromRedisValue>(&mut self, commands: &Pipeline) -> redis::RedisResult<T> {
        let result = commands.query_async(&mut self.inner).await;
        self.failed |= result.is_err();
        result
    }

    /// Ends the connection for an error that came as one of a pipeline's replies.
    pub fn fail(&mut self, error: redis::ServerError) -> anyhow::Error {
        self.failed = true;
        error.into()
    }
}
