//! Opens one connection, and puts Fullbook's settings in force on it.

use std::{
    str::FromStr,
    time::{Duration, Instant},
};

use anyhow::Context;
use sqlx::{ConnectOptions, PgConnection, postgres::PgConnectOptions};
use tokio::time::timeout;

pub const CONNECT_TIME_LIMIT: Duration = Duration::from_secs(3);
const CHECK_TIME_LIMIT: Duration = Duration::from_secs(1);
const READ_ONLY: &str = "this Postgres is a standby or read-only, and Fullbook needs the primary";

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

/// For connections that only look rows up by key. A plan is kept for many executions, and must use
/// the key whatever the statistics say. See also [`Plans`].
const BY_KEY: [(&str, &str); 6] = [
    ("plan_cache_mode", "force_generic_plan"),
    ("random_page_cost", "0.01"),
    ("enable_seqscan", "off"),
    ("enable_bitmapscan", "off"),
    ("enable_hashjoin", "off"),
    ("enable_mergejoin", "off"),
];

/// A connection's kept plans. Postgres makes new ones only after `ANALYZE`, and one that it made
/// for a table of a few rows may read the whole table. So they are made again now and then.
pub struct Plans {
    made_at: Instant,
    uses: u32,
}

impl Plans {
    const KEPT_FOR: Duration = Duration::from_secs(1);
    /// So that most bids on a quiet node wait for no planning.
    const USED_AT_LEAST: u32 = 32;

    /// Call it before each use of the connection.
    pub async fn renew_if_old(&mut self, db: &mut PgConnection) -> sqlx::Result<()> {
        self.uses = self.uses.saturating_add(1);
        if self.uses > Self::USED_AT_LEAST && self.made_at.elapsed() > Self::KEPT_FOR {
            sqlx::query!("DISCARD PLANS").execute(db).await?;
            *self = Self::default();
        }
        Ok(())
    }
}

impl Default for Plans {
    fn default() -> Self {
        Self { made_at: Instant::now(), uses: 0 }
    }
}

#[derive(Clone)]
pub struct DatabaseUrl {
    server: PgConnectOptions,
    allows_standby: bool,
}

/// Where to connect, and the session's settings.
#[derive(Clone)]
pub struct SessionOptions {
    url: DatabaseUrl,
    settings: Vec<(&'static str, &'static str)>,
}

impl DatabaseUrl {
    pub fn options(&self) -> SessionOptions {
        SessionOptions { url: self.clone(), settings: SESSION.into() }
    }

    pub fn options_for_lookups_by_key(&self) -> SessionOptions {
        self.options().options(BY_KEY)
    }

    /// For commands, so that an export can read from a standby. A node never uses one: it would
    /// answer from old data, and stay connected to it when the primary is back.
    pub fn allow_standby(&mut self) {
        self.allows_standby = true;
    }
}

impl FromStr for DatabaseUrl {
    type Err = &'static str;

    fn from_str(url: &str) -> Result<Self, Self::Err> {
        let server: PgConnectOptions =
            (url.starts_with("postgres").then(|| url.parse().ok()).flatten())
                .ok_or("write it as postgres://user:password@host:5432/database")?;
        // PgBouncer refuses `extra_float_digits`, which sqlx would send.
        let server = server.application_name("fullbook").extra_float_digits(None);
        Ok(Self { server: server.disable_statement_logging(), allows_standby: false })
    }
}

impl SessionOptions {
    /// Adds settings. Each replaces an earlier one of the same name.
    pub fn options(
        mut self,
        settings: impl IntoIterator<Item = (&'static str, &'static str)>,
    ) -> Self {
        self.settings.extend(settings);
        self
    }

    pub(super) fn server(&self) -> PgConnectOptions {
        self.url.server.clone()
    }

    /// Sends the settings in a statement, because PgBouncer refuses or drops start-up parameters.
    pub(super) async fn set_up(&self, db: &mut PgConnection) -> sqlx::Result<()> {
        let (names, values): (Vec<_>, Vec<_>) = self.settings.iter().copied().unzip();
        sqlx::query!(
            "SELECT set_config(name, value, false) FROM unnest($1::text[], $2::text[]) AS s (name, value)",
            names as _,
            values as _,
        )
        .fetch_all(&mut *db)
        .await?;
        self.refuse_standby(db).await
    }

    /// Whether the connection still answers, and still leads to a primary. sqlx's own ping has no
    /// time limit, and a standby answers it too.
    pub async fn check(&self, db: &mut PgConnection) -> sqlx::Result<()> {
        timeout(CHECK_TIME_LIMIT, self.refuse_standby(db)).await.map_err(std::io::Error::from)?
    }

    pub async fn refuse_standby(&self, db: &mut PgConnection) -> sqlx::Result<()> {
        if is_read_only(db).await? && !self.url.allows_standby {
            return Err(std::io::Error::other(READ_ONLY).into());
        }
        Ok(())
    }
}

/// True on a standby, and on an old primary that a failover has made read-only.
async fn is_read_only(db: &mut PgConnection) -> sqlx::Result<bool> {
    sqlx::query_scalar!(r#"SELECT current_setting('transaction_read_only')::bool AS "read_only!""#)
        .fetch_one(db)
        .await
}

pub async fn connect(options: SessionOptions) -> anyhow::Result<PgConnection> {
    let connecting = async {
        let mut db = options.server().connect().await?;
        options.set_up(&mut db).await.map(|()| db)
    };
    let connecting = async { anyhow::Ok(timeout(CONNECT_TIME_LIMIT, connecting).await??) };
    connecting.await.context("cannot connect to Postgres: check DATABASE_URL")
}
