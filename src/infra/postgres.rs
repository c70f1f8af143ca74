use std::{
    str::FromStr,
    time::{Duration, Instant},
};

use anyhow::Context;
use futures_util::FutureExt;
use sqlx::{
    ConnectOptions, Connection, PgConnection, PgExecutor, PgPool,
    postgres::{PgConnectOptions, PgPoolOptions},
};

use super::Settings;
use crate::money::Currency;

pub const NOT_MIGRATED: &str = "the database lacks this release's tables: run `fullbook migrate`";
pub const CONNECT_TIME_LIMIT: Duration = Duration::from_secs(3);
/// The SQLSTATE of a lock that was not to be had in time.
pub const LOCK_NOT_AVAILABLE: &str = "55P03";
const PING_TIME_LIMIT: Duration = Duration::from_secs(1);
/// A connection that has been idle for longer is pinged before it is used.
const TRUSTED_FOR: Duration = Duration::from_millis(500);

/// Dropping a query does not cancel it, so Postgres itself enforces the limits. The idle limit
/// frees the locks of a frozen node.
const SESSION: [(&str, &str); 5] = [
    ("statement_timeout", "30s"),
    ("lock_timeout", "15s"),
    ("idle_in_transaction_session_timeout", "10s"),
    // An answer says that a commit is on disk, whatever the server's default is.
    ("synchronous_commit", "on"),
    ("jit", "off"),
];

/// For connections that only look rows up by key. Each statement is planned once, and a plan made
/// while a table was small stays right when a rush has made it large.
const BY_KEY: [(&str, &str); 5] = [
    ("plan_cache_mode", "force_generic_plan"),
    ("enable_seqscan", "off"),
    ("enable_bitmapscan", "off"),
    ("enable_hashjoin", "off"),
    ("enable_mergejoin", "off"),
];

#[derive(Clone)]
pub struct DatabaseUrl(PgConnectOptions);

impl DatabaseUrl {
    pub fn options(&self) -> PgConnectOptions {
        self.0.clone().application_name("fullbook").options(SESSION).disable_statement_logging()
    }

    pub fn options_for_lookups_by_key(&self) -> PgConnectOptions {
        self.options().options(BY_KEY)
    }
}

impl FromStr for DatabaseUrl {
    type Err = &'static str;

    fn from_str(url: &str) -> Result<Self, Self::Err> {
        (url.starts_with("postgres").then(|| url.parse().ok()).flatten().map(Self))
            .ok_or("write it as postgres://user:password@host:5432/database")
    }
}

pub async fn connect(options: PgConnectOptions) -> anyhow::Result<PgConnection> {
    let connecting =
        async { anyhow::Ok(tokio::time::timeout(CONNECT_TIME_LIMIT, options.connect()).await??) };
    connecting.await.context("cannot connect to Postgres: check DATABASE_URL")
}

pub fn pool(settings: &Settings) -> PgPool {
    pool_of(settings.database_connections, settings.database_url.options())
}

/// For one task that looks rows up by key. It uses one connection; the second is a spare.
pub fn pool_for_lookups_by_key(settings: &Settings) -> PgPool {
    pool_of(2, settings.database_url.options_for_lookups_by_key())
}

fn pool_of(connections: u32, options: PgConnectOptions) -> PgPool {
    // sqlx's own pings have no time limit, so a connection whose host has vanished would keep its
    // place in the pool for ever.
    PgPoolOptions::new()
        .max_connections(connections)
        .acquire_timeout(CONNECT_TIME_LIMIT)
        .test_before_acquire(false)
        .before_acquire(|db, known| {
            async move { Ok(known.idle_for < TRUSTED_FOR || ping(db).await?) }.boxed()
        })
        .after_release(|db, _| ping(db).boxed())
        .connect_lazy_with(options)
}

async fn ping(db: &mut PgConnection) -> sqlx::Result<bool> {
    let pinged = tokio::time::timeout(PING_TIME_LIMIT, db.ping()).await;
    pinged.map_err(std::io::Error::from)?.map(|()| true)
}

/// One task's own connection, for looking rows up by key. The task takes it for each use and puts
/// it back after a success, so a use that fails or is given up ends the connection.
pub struct Link {
    options: PgConnectOptions,
    idle: Option<(PgConnection, Instant)>,
}

impl Link {
    pub fn new(settings: &Settings) -> Self {
        Self { options: settings.database_url.options_for_lookups_by_key(), idle: None }
    }

    pub async fn take(&mut self) -> anyhow::Result<PgConnection> {
        if let Some((mut db, since)) = self.idle.take()
            && (since.elapsed() < TRUSTED_FOR || ping(&mut db).await.is_ok())
        {
            return Ok(db);
        }
        connect(self.options.clone()).await
    }

    pub fn put_back(&mut self, db: PgConnection) {
        self.idle = Some((db, Instant::now()));
    }
}

/// Lifts the time limits for the rest of a transaction that has a whole table to go through.
pub async fn allow_long_transaction(tx: &mut PgConnection) -> sqlx::Result<()> {
    sqlx::raw_sql("SET LOCAL statement_timeout = '1h'; SET LOCAL idle_in_transaction_session_timeout = '5min'")
        .execute(tx)
        .await?;
    Ok(())
}

/// Applies the embedded migrations, and adds the currencies that the database does not know yet.
pub async fn migrate(settings: &Settings) -> anyhow::Result<()> {
    let options = settings
        .database_url
        .options()
        .options([("statement_timeout", "0"), ("lock_timeout", "0")]);
    let mut db = connect(options).await?;
    sqlx::migrate!().run(&mut db).await?;
    let (codes, decimals): (Vec<_>, Vec<_>) =
        Currency::all().map(|c| (c, c.decimals() as i32)).unzip();
    sqlx::query(
        "INSERT INTO currencies SELECT * FROM unnest($1::text[], $2::int[]) ON CONFLICT DO NOTHING",
    )
    .bind(codes)
    .bind(decimals)
    .execute(&mut db)
    .await?;
    Ok(())
}

/// Whether Postgres has every migration of this release.
pub async fn is_migrated(db: impl PgExecutor<'_>) -> sqlx::Result<bool> {
    let versions: Vec<i64> = sqlx::migrate!().iter().map(|migration| migration.version).collect();
    let applied = sqlx::query_scalar(
        "SELECT array_agg(version) @> $1 IS TRUE FROM _sqlx_migrations WHERE success",
    )
    .bind(versions)
    .fetch_one(db)
    .await;
    match applied {
        Err(error) if has_state(&error, &["42P01"]) => Ok(false),
        applied => applied,
    }
}

/// Whether the error's SQLSTATE begins with one of these.
pub fn has_state(error: &sqlx::Error, prefixes: &[&str]) -> bool {
    (error.as_database_error().and_then(|error| error.code()))
        .is_some_and(|state| prefixes.iter().any(|prefix| state.starts_with(prefix)))
}

/// Whether the error says nothing about the request: Postgres is away, busy, full or read-only.
pub fn is_outage(error: &sqlx::Error) -> bool {
    use sqlx::Error::{Io, PoolClosed, PoolTimedOut, Protocol, Tls, WorkerCrashed};
    matches!(error, Io(_) | Tls(_) | Protocol(_) | PoolTimedOut | PoolClosed | WorkerCrashed)
        || has_state(error, &["08", "25006", "25P03", "28", "40", "53", "55", "57", "58"])
}

/// One field of every row, to bind as an array for `unnest`.
pub fn column<'a, R, T>(rows: &'a [R], field: impl Fn(&'a R) -> T) -> Vec<T> {
    rows.iter().map(field).collect()
}
