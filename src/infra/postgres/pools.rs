//! A node's pools, and whether the server has room for them.

use std::{sync::Arc, time::Duration};

use futures_util::FutureExt;
use sqlx::{PgPool, postgres::PgPoolOptions};

use super::{CONNECT_TIME_LIMIT, SessionOptions};
use crate::infra::{Context, Settings};

/// A connection that has been idle for longer is checked before it is used.
pub(super) const TRUSTED_FOR: Duration = Duration::from_millis(500);
const IDLE_TIME_LIMIT: Duration = Duration::from_secs(5);
/// sqlx uses a pool's connections in turn, so under light traffic none is idle for long. This is
/// what shrinks such a pool after a burst.
const LIFETIME: Duration = Duration::from_secs(60);

const FOR_BIDS: u32 = 3;
const FOR_STREAMS: u32 = 2;
/// The three lookups of bids, the settler and the health probe.
const OUTSIDE_POOLS: u32 = 5;
/// The `application_name` of the pool for bids. Counting those connections counts the nodes.
const BIDS_NAME: &str = "fullbook bids";

/// For requests, and for commands.
pub fn pool(settings: &Settings) -> PgPool {
    shrinking(settings.database_connections, settings.database_url.options())
}

pub fn pool_for_background_work(settings: &Settings) -> PgPool {
    shrinking(for_background_work(settings), settings.database_url.options())
}

/// For the tasks that look up what streams say.
pub fn pool_for_streams(settings: &Settings) -> PgPool {
    shrinking(FOR_STREAMS, settings.database_url.options_for_lookups_by_key())
}

/// For building and checking gates, and for orders' keys. Its connections open at once and stay
/// open, so a server that other pools have filled still takes bids.
pub fn pool_for_bids(settings: &Settings) -> PgPool {
    let kept = PgPoolOptions::new().min_connections(FOR_BIDS).max_connections(FOR_BIDS);
    let session = settings.database_url.options().options([("application_name", BIDS_NAME)]);
    open(kept.idle_timeout(None).max_lifetime(None), session)
}

fn for_background_work(settings: &Settings) -> u32 {
    (settings.database_connections / 2).max(4)
}

fn shrinking(connections: u32, session: SessionOptions) -> PgPool {
    let size = PgPoolOptions::new().max_connections(connections);
    open(size.idle_timeout(IDLE_TIME_LIMIT).max_lifetime(LIFETIME), session)
}

fn open(pool: PgPoolOptions, session: SessionOptions) -> PgPool {
    let server = session.server();
    let [opened, acquired, released] = std::array::repeat(Arc::new(session));
    pool.acquire_timeout(CONNECT_TIME_LIMIT)
        .test_before_acquire(false)
        .after_connect(move |db, _| {
            let session = opened.clone();
            async move { session.set_up(db).await }.boxed()
        })
        .before_acquire(move |db, known| {
            let session = acquired.clone();
            async move {
                if known.idle_for > TRUSTED_FOR {
                    session.check(db).await?;
                }
                Ok(true)
            }
            .boxed()
        })
        .after_release(move |db, _| {
            let session = released.clone();
            async move { session.check(db).await.map(|()| true) }.boxed()
        })
        .connect_lazy_with(server)
}

/// Warns if the server cannot give every running node all the connections that it may open.
pub async fn check_max_connections(context: Context) -> sqlx::Result<()> {
    let Context { db, settings, .. } = &context;
    let server = sqlx::query!(
        r#"SELECT current_setting('max_connections')::bigint AS "max_connections!",
               current_setting('superuser_reserved_connections')::bigint AS "reserved!",
               count(*) FILTER (WHERE application_name = $1) AS "for_bids!",
               count(*) FILTER (WHERE application_name NOT LIKE 'fullbook%') AS "of_others!"
           FROM pg_stat_activity WHERE datname IS NOT NULL"#,
        BIDS_NAME,
    )
    .fetch_one(db)
    .await?;
    let in_pools =
        settings.database_connections + for_background_work(settings) + FOR_BIDS + FOR_STREAMS;
    let for_each = i64::from(in_pools + OUTSIDE_POOLS);
    let nodes = server.for_bids.unsigned_abs().div_ceil(FOR_BIDS.into()).max(1).cast_signed();
    let others = server.of_others + server.reserved;
    let (needed, max_connections) = (nodes * for_each + others, server.max_connections);
    if needed > max_connections {
        tracing::warn!(
            "Postgres's max_connections is {max_connections}, but {nodes} node(s) may open \
             {for_each} connections each, and {others} are reserved or used by other programs. \
             Under load, requests other than bids may get 503. Raise max_connections to {needed} \
             or more, or lower FULLBOOK_DATABASE_CONNECTIONS."
        );
    }
    Ok(())
}
