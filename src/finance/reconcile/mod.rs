//! Proves that the books add up, and that all client money is there.
//!
//! All that Postgres holds is checked in one snapshot, in which a
//! bid is wholly there or not at all; so a rush raises no false break, and waits for nothing.

mod bank;
mod checks;
mod found;
mod http;
mod journals;
mod kinds;
mod portfolios;
mod report;
pub mod runs;

use std::time::{Duration, Instant};

pub use http::routes;
pub use kinds::BreakKind;
pub use report::{Break, Report, RunId};
use sqlx::{Postgres, Transaction};
use strum::VariantArray;

use self::found::Found;
use super::client_money;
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
    let mut snapshot = take_snapshot(context).await?;
    let client_money = client_money::by_currency(&mut snapshot).await?;
    let mut found = Vec::new();
    for kind in BreakKind::VARIANTS {
        begins(*kind);
        found.push(kind.find(&mut snapshot, context, &client_money).await?);
    }
    let warnings = bank::warnings(&mut snapshot, context, &client_money).await?;
    let counts = sqlx::query!(
        r#"SELECT (SELECT count(*) FROM bids) AS "bids!", (SELECT count(*) FROM transfers) AS "transfers!""#
    )
    .fetch_one(&mut *snapshot)
    .await?;
    snapshot.commit().await?;

    let (gates, unchecked) = match gate_breaks(context, redis).await {
        Ok(gates) => (gates, None),
        Err(error) => {
            (Vec::new(), Some(format!("The gates could not be compared with Postgres: {error:#}")))
        }
    };
    found.push(Found::all(gates));
    let break_count = found.iter().map(|found| found.count).sum();
    Ok(Report {
        id: RunId::random(),
        ran_at,
        milliseconds: started.elapsed().as_millis() as u64,
        clean: break_count == 0 && unchecked.is_none(),
        bids: counts.bids,
        transfers: counts.transfers,
        break_count,
        breaks: found.into_iter().flat_map(|found| found.listed).collect(),
        unchecked,
        warnings,
        client_money,
    })
}

/// Runs one check of the ledger alone.
pub(super) async fn first_break(context: &Context, kind: BreakKind) -> sqlx::Result<Option<Break>> {
    let mut snapshot = take_snapshot(context).await?;
    Ok(kind.find(&mut snapshot, context, &[]).await?.listed.into_iter().next())
}

async fn take_snapshot(context: &Context) -> sqlx::Result<Transaction<'static, Postgres>> {
    let mut snapshot =
        context.db.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?;
    allow_long_transaction(&mut snapshot).await?;
    // Every check reads whole tables. Stale statistics, or a plan from when the tables were small,
    // would have Postgres loop or sort instead.
    sqlx::raw_sql(
        "SET LOCAL work_mem = '64MB'; SET LOCAL enable_nestloop = off; SET LOCAL enable_mergejoin = off;
         SET LOCAL enable_sort = off; DISCARD PLANS",
    )
    .execute(&mut *snapshot)
    .await?;
    Ok(snapshot)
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
