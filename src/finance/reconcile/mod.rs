//! Proves that the books add up. All that Postgres holds is checked in one snapshot, in which a
//! bid is wholly there or not at all; so a rush raises no false break, and waits for nothing.

mod checks;
mod http;
mod portfolios;
mod report;
pub mod runs;

use std::time::{Duration, Instant};

pub use checks::BreakKind;
pub use http::routes;
pub use report::{Break, ClientMoney, Report};
use strum::VariantArray;

use self::runs::RunId;
use crate::{
    bids,
    infra::{Context, postgres::allow_long_transaction, redis::Redis},
};

const GATES_TIME_LIMIT: Duration = Duration::from_secs(60);

/// Checks everything and writes nothing.
pub async fn run(context: &Context, redis: &Redis) -> sqlx::Result<Report> {
    run_with_progress(context, Some(redis), |_| {}).await
}

/// Tells `begins` of each check. Without Redis the gates stay unchecked, and the report says so.
pub async fn run_with_progress(
    context: &Context,
    redis: Option<&Redis>,
    begins: impl Fn(BreakKind),
) -> sqlx::Result<Report> {
    let (ran_at, started) = (context.clock.now(), Instant::now());
    let (mut breaks, mut break_count) = (Vec::new(), 0);

    let mut snapshot =
        context.db.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?;
    allow_long_transaction(&mut snapshot).await?;
    // Every check goes through whole tables, so stale statistics must not talk the planner into
    // looping or sorting.
    sqlx::raw_sql("SET LOCAL work_mem = '64MB'; SET LOCAL enable_nestloop = off; SET LOCAL enable_mergejoin = off;
         SET LOCAL enable_sort = off").execute(&mut *snapshot).await?;
    for kind in BreakKind::VARIANTS {
        begins(*kind);
        let (found, count) = kind.find(&mut snapshot).await?;
        breaks.extend(found);
        break_count += count;
    }
    let client_money: Vec<ClientMoney> =
        sqlx::query_as(report::CLIENT_MONEY).persistent(false).fetch_all(&mut *snapshot).await?;
    let (bids, transfers) =
        sqlx::query_as("SELECT (SELECT count(*) FROM bids), (SELECT count(*) FROM transfers)")
            .fetch_one(&mut *snapshot)
            .await?;
    snapshot.commit().await?;

    let (gates, unchecked) = match gate_breaks(context, redis).await {
        Ok(gates) => (gates, None),
        Err(error) => {
            (Vec::new(), Some(format!("The gates could not be compared with Postgres: {error:#}")))
        }
    };
    let more: Vec<Break> =
        client_money.iter().filter_map(ClientMoney::to_break).chain(gates).collect();
    break_count += more.len() as i64;
    breaks.extend(more.into_iter().take(checks::MOST_LISTED as usize));
    Ok(Report {
        id: RunId::random(),
        ran_at,
        milliseconds: started.elapsed().as_millis() as u64,
        clean: break_count == 0 && unchecked.is_none(),
        bids,
        transfers,
        break_count,
        breaks,
        unchecked,
        client_money,
    })
}

/// Redis is outside the snapshot, so `bids` looks twice and leaves out what is on its way.
async fn gate_breaks(context: &Context, redis: Option<&Redis>) -> anyhow::Result<Vec<Break>> {
    let redis = redis.ok_or_else(|| anyhow::anyhow!("REDIS_URL is not set"))?;
    let mismatches =
        tokio::time::timeout(GATES_TIME_LIMIT, bids::gate_check::mismatches(context, redis))
            .await??;
    let breaks = mismatches.into_iter().map(|mismatch| {
        let figure = "raised in Redis, against Postgres".into();
        Break::of_money(BreakKind::Gate, mismatch.listing, figure, mismatch.postgres, mismatch.gate)
    });
    Ok(breaks.collect())
}
