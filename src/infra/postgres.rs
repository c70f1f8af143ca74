//! Connections to Postgres, and what its errors mean.

mod link;
mod pools;
mod session;

pub use link::Link;
pub use pools::{
    check_max_connections, pool, pool_for_background_work, pool_for_bids, pool_for_streams,
};
pub use session::{CONNECT_TIME_LIMIT, DatabaseUrl, Plans, SessionOptions, connect};
use sqlx::{PgConnection, Postgres, QueryBuilder};

/// The SQLSTATE of a lock that was not to be had in time.
pub const LOCK_NOT_AVAILABLE: &str = "55P03";

/// Lifts the time limits for the rest of a transaction that has a whole table to go through.
pub async fn allow_long_transaction(tx: &mut PgConnection) -> sqlx::Result<()> {
    sqlx::raw_sql("SET LOCAL statement_timeout = '1h'; SET LOCAL idle_in_transaction_session_timeout = '5min'")
        .execute(tx)
        .await?;
    Ok(())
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

/// Adds a condition such as `currency =` to a list's query, if there is a value for it.
pub fn filter<'a, T>(query: &mut QueryBuilder<Postgres>, test: &str, value: Option<T>)
where
    T: sqlx::Encode<'a, Postgres> + sqlx::Type<Postgres>,
{
    if let Some(value) = value {
        query.push(format_args!(" AND {test} (")).push_bind(value).push(")");
    }
}
