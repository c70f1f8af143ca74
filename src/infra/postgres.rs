//! Connections to Postgres, its migrations, and what its errors mean.

mod link;
mod pools;
mod session;

pub use link::Link;
pub use pools::{
    check_max_connections, pool, pool_for_background_work, pool_for_bids, pool_for_streams,
};
pub use session::{CONNECT_TIME_LIMIT, DatabaseUrl, SessionOptions, connect};
use sqlx::{PgConnection, PgExecutor, migrate::MigrateError};

use super::Settings;
use crate::money::Currency;

pub const NOT_MIGRATED: &str = "the database lacks this release's tables: run `fullbook migrate`";
/// The SQLSTATE of a lock that was not to be had in time.
pub const LOCK_NOT_AVAILABLE: &str = "55P03";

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
    sqlx::migrate!().run(&mut db).await.map_err(explain_missing_permission)?;
    let (codes, decimals): (Vec<_>, Vec<_>) =
        Currency::all().map(|c| (c, c.decimals() as i32)).unzip();
    sqlx::query!(
        "INSERT INTO currencies SELECT * FROM unnest($1::text[], $2::int[]) ON CONFLICT DO NOTHING",
        codes as _,
        &decimals,
    )
    .execute(&mut db)
    .await?;
    Ok(())
}

/// Since Postgres 15 only a database's owner may create tables in the schema `public`.
fn explain_missing_permission(error: MigrateError) -> anyhow::Error {
    const INSUFFICIENT_PRIVILEGE: &str = "42501";
    let is_denied = matches!(&error, MigrateError::Execute(cause) | MigrateError::ExecuteMigration(cause, _)
        if has_state(cause, &[INSUFFICIENT_PRIVILEGE]));
    if !is_denied {
        return error.into();
    }
    anyhow::Error::from(error).context(
        "the user of DATABASE_URL must own the database and Fullbook's tables: run `ALTER DATABASE … OWNER TO …`, \
         or grant it CREATE on the database and on the schema public",
    )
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
