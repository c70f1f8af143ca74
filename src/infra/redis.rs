//! Connections to the Redis primary.
//!
//! `WATCH` belongs to a connection, so nothing here shares one or reconnects in the middle of a
//! transaction: each task owns a [`Link`], and a failed command ends the connection that it was sent on.

use std::{str::FromStr, sync::Arc, time::Duration};

use anyhow::{Context, ensure};
use itertools::Itertools;
use redis::{
    AsyncConnectionConfig, Client, ConnectionAddr, ConnectionInfo, FromRedisValue, InfoDict,
    Pipeline, RedisError, Value,
    aio::{MultiplexedConnection, PubSub},
    io::tcp::TcpSettings,
};
use tokio::{
    sync::watch,
    time::{Instant, sleep_until, timeout},
};

const TIME_LIMIT: Duration = Duration::from_secs(2);
/// Redis's `timeout` or a firewall may have closed a connection that was idle for longer, so it is
/// pinged before it is used.
const TRUSTED_FOR: Duration = Duration::from_millis(500);
const OUT_OF_MEMORY: &str = "OOM";
const SENTINEL_TIME_LIMIT: Duration = Duration::from_millis(500);
/// Each node asks the sentinels every second, so by this time all have heard of a failover.
const FAILOVER_KNOWN_AFTER: Duration = Duration::from_secs(2);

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
    #[error(
        "Redis's ACL denies {denied} to this user: allow `~{namespace}:* &{namespace}:* +@read +@write \
         +@transaction +@pubsub +@connection +info`"
    )]
    Denies { denied: String, namespace: String },
    #[error(
        "Sentinel names the primary as {0}, which its TLS certificate does not cover: monitor it by host \
         name, and set `resolve-hostnames yes` and `announce-hostnames yes` on each Sentinel"
    )]
    UncertifiedAddress(String),
}

/// Knows where the primary is.
#[derive(Clone)]
pub struct Redis {
    primary: Arc<Primary>,
    /// Links connect only while this is true.
    is_usable: Option<watch::Receiver<bool>>,
}

struct Primary {
    url: ConnectionInfo,
    sentinels: Vec<RedisUrl>,
    /// What the sentinels last said.
    address: watch::Sender<Option<ConnectionAddr>>,
    moved_at: parking_lot::Mutex<Option<Instant>>,
}

impl Redis {
    pub fn new(url: RedisUrl, sentinels: Vec<RedisUrl>) -> Self {
        let primary = Arc::new(Primary {
            url: url.0,
            sentinels,
            address: watch::Sender::new(None),
            moved_at: None.into(),
        });
        Self { primary, is_usable: None }
    }

    /// The same Redis, for links that must wait until `is_usable` is true.
    pub fn usable_when(&self, is_usable: watch::Receiver<bool>) -> Self {
        Self { is_usable: Some(is_usable), ..self.clone() }
    }

    pub fn database_number(&self) -> i64 {
        self.primary.url.redis_settings().db()
    }

    pub fn link(&self) -> Link {
        Link { redis: self.clone(), moves: self.primary.address.subscribe(), connection: None }
    }

    /// Asks the sentinels, if there are any, where the primary is now. Links follow by themselves.
    pub async fn locate(&self) -> anyhow::Result<ConnectionInfo> {
        let Primary { url, sentinels, address, moved_at } = &*self.primary;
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
        let moved_at = *self.primary.moved_at.lock();
        if let Some(moved_at) = moved_at {
            sleep_until(moved_at + FAILOVER_KNOWN_AFTER).await;
        }
    }

    async fn connect(&self, url: ConnectionInfo) -> anyhow::Result<MultiplexedConnection> {
        let address = url.addr().to_string();
        connect(url, TIME_LIMIT).await.map_err(|error| {
            // The client passes rustls's error on only as text.
            let is_wrong_name = error.to_string().contains("not valid for name");
            if is_wrong_name && !self.primary.sentinels.is_empty() {
                UnfitRedis::UncertifiedAddress(address).into()
            } else {
                anyhow::Error::from(error).context("cannot connect to Redis")
            }
        })
    }

    /// Fails with [`UnfitRedis`] unless the ACL allows all that a node sends.
    pub async fn check_permissions(&self, namespace: &str) -> anyhow::Result<()> {
        // Redis checks a command when it is queued. The second `MULTI` is never executed.
        const COMMANDS: &str = "WATCH *,UNWATCH,MULTI,EXEC,MULTI,INFO,PING,SET * 1,PEXPIRE * 1,DEL *,\
            UNLINK *,HSET * 1 1,HMGET * 1,HDEL * 1,HLEN *,HKEYS *,HVALS *,PUBLISH * 1,SUBSCRIBE *";
        let (mut pipeline, key) = (redis::pipe(), format!("{namespace}:probe"));
        for command in COMMANDS.split(',') {
            let mut words = redis::Cmd::new();
            words.arg(command.replace('*', &key).split(' ').collect::<Vec<_>>());
            pipeline.add_command(words);
        }
        let mut connection = self.connect(self.locate().await?).await?;
        let replies: Vec<Value> = pipeline.ignore_errors().query_async(&mut connection).await?;
        let denied = (COMMANDS.split(',').zip(replies))
            .filter(
                |(_, reply)| matches!(reply, Value::ServerError(error) if error.code() == "NOPERM"),
            )
            .filter_map(|(command, _)| command.split(' ').next())
            .unique()
            .join(", ");
        ensure!(denied.is_empty(), UnfitRedis::Denies { denied, namespace: namespace.into() });
        Ok(())
    }

    /// Subscribes to a channel. The future resolves once the primary has moved elsewhere.
    pub async fn subscribe(
        &self,
        channel: &str,
    ) -> anyhow::Result<(PubSub, impl Future<Output = ()> + use<>)> {
        let client = Client::open(self.locate().await?)?;
        let mut moves = self.primary.address.subscribe();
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

/// One task's connection to the primary. Connects when it is first used, and again after a failure.
pub struct Link {
    redis: Redis,
    moves: watch::Receiver<Option<ConnectionAddr>>,
    connection: Option<Connection>,
}

pub struct Connection {
    inner: MultiplexedConnection,
    failed: bool,
    used_at: Instant,
    pub process: ProcessId,
}

impl Link {
    pub async fn connection(&mut self) -> anyhow::Result<&mut Connection> {
        let moved = self.moves.has_changed()?;
        let mut usable = self.connection.take().filter(|connection| !connection.failed && !moved);
        if let Some(idle) = usable.as_mut().filter(|it| it.used_at.elapsed() > TRUSTED_FOR)
            && !idle.answers().await
        {
            usable = None;
        }
        let connection = match usable {
            Some(connection) => connection,
            // Boxed, or every caller's future would carry room for it.
            None => Box::pin(self.open()).await?,
        };
        Ok(self.connection.insert(connection))
    }

    async fn open(&mut self) -> anyhow::Result<Connection> {
        if let Some(is_usable) = &mut self.redis.is_usable {
            let waited = timeout(TIME_LIMIT, is_usable.wait_for(|is_usable| *is_usable)).await;
            waited.context("Redis is not yet known to serve this database")??;
        }
        let url = self.redis.locate().await?;
        self.moves.mark_unchanged();
        let inner = self.redis.connect(url).await?;
        let mut connection =
            Connection { inner, failed: false, used_at: Instant::now(), process: ProcessId(0) };
        connection.process = connection.check().await?;
        Ok(connection)
    }

    pub async fn run<T: FromRedisValue>(&mut self, commands: &Pipeline) -> anyhow::Result<T> {
        Ok(self.connection().await?.run(commands).await?)
    }

    /// Whether Redis has reached `maxmemory`, and refuses writes. `missing_key` stays missing.
    pub async fn is_full(&mut self, missing_key: &str) -> anyhow::Result<bool> {
        let mut write = redis::pipe();
        write.cmd("SET").arg(missing_key).arg(1).arg("XX");
        let (reply,): (Value,) = self.run(write.ignore_errors()).await?;
        Ok(matches!(reply, Value::ServerError(error) if error.code() == OUT_OF_MEMORY))
    }
}

/// Whether Redis refused a command because it is full.
pub fn is_out_of_memory(error: &anyhow::Error) -> bool {
    error.downcast_ref::<RedisError>().is_some_and(|error| error.code() == Some(OUT_OF_MEMORY))
}

impl Connection {
    async fn answers(&mut self) -> bool {
        matches!(timeout(TRUSTED_FOR, self.run(redis::pipe().ping())).await, Ok(Ok(())))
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
        self.used_at = Instant::now();
        result
    }

    /// Ends the connection for an error that came as one of a pipeline's replies.
    pub fn fail(&mut self, error: redis::ServerError) -> anyhow::Error {
        self.failed = true;
        RedisError::from(error).into()
    }
}
