//! Reconciliations that are kept: one each day by itself, and those that finance asks for.

use serde::Serialize;
use serde_json::json;
use sqlx::{PgConnection, types::Json};
use utoipa::ToSchema;

use super::{Report, RunId};
use crate::{
    access::audit::{self, Actor},
    clock::{DateTime, Day},
    events::{self, Event},
    infra::{Context, postgres, redis::Redis},
    web::{CreateKey, Cursor, Page, Paging, Problem},
};

#[derive(Debug, Serialize, ToSchema, sqlx::FromRow)]
#[schema(as = ReconciliationSummary)]
pub struct Summary {
    pub id: RunId,
    pub ran_at: DateTime,
    /// The business day, if it ran by itself.
    #[schema(required)]
    pub daily_for: Option<Day>,
    pub clean: bool,
    pub break_count: i64,
}

#[derive(Clone, Copy)]
pub enum Cause<'a> {
    Daily(Day),
    AskedBy(Actor<'a>),
}

/// Reconciles and keeps the result.
pub async fn run_and_keep(
    context: &Context,
    redis: &Redis,
    cause: Cause<'_>,
    key: CreateKey,
) -> Result<Report, Problem> {
    let mut lock = lock_runs(context).await?;
    if let Some(earlier) = key.earlier(&mut lock, json!({})).await? {
        return get(context, earlier).await;
    }
    let report = super::run(context, redis).await?;
    let mut tx = context.db.begin().await?;
    // Under the lock, no other request can have claimed it meanwhile.
    key.claim(&mut tx, report.id, json!({})).await?;
    store(&mut tx, &report, cause).await?;
    tx.commit().await?;
    Ok(report)
}

/// Only one node reconciles at a time. The lock is released when the returned connection closes.
async fn lock_runs(context: &Context) -> Result<PgConnection, Problem> {
    let mut lock = postgres::connect(context.settings.database_url.options())
        .await
        .map_err(Problem::unavailable)?;
    sqlx::query!("SELECT FROM pg_advisory_lock('reconciliations'::regclass::int, 0)")
        .execute(&mut lock)
        .await?;
    Ok(lock)
}

pub async fn keep(context: &Context, report: &Report, cause: Cause<'_>) -> sqlx::Result<()> {
    let mut tx = context.db.begin().await?;
    store(&mut tx, report, cause).await?;
    tx.commit().await
}

async fn store(tx: &mut PgConnection, report: &Report, cause: Cause<'_>) -> sqlx::Result<()> {
    let Report { id, ran_at, clean, break_count, .. } = *report;
    let daily_for = match cause {
        Cause::Daily(day) => Some(day),
        Cause::AskedBy(actor) => {
            audit::record(tx, actor, "reconciliation.run", id, None, ran_at).await?;
            None
        }
    };
    sqlx::query!(
        "INSERT INTO reconciliations (id, ran_at, daily_for, clean, break_count, report)
         VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING",
        id as _,
        ran_at,
        daily_for as _,
        clean,
        break_count,
        Json(report) as _,
    )
    .execute(&mut *tx)
    .await?;
    if break_count > 0 {
        let summary = Summary { id, ran_at, daily_for, clean, break_count };
        events::record(tx, &[Event::new("reconciliation.breaks_found", &summary)], ran_at).await?;
    }
    Ok(())
}

/// Reconciles, unless today has had its run.
pub async fn run_daily((context, redis): (Context, Redis)) -> Result<(), Problem> {
    let today = Day::today(&context);
    let done = || {
        sqlx::query_scalar!("SELECT clean FROM reconciliations WHERE daily_for = $1", today as _)
            .fetch_optional(&context.db)
    };
    if done().await?.is_some() {
        return Ok(());
    }
    let _lock = lock_runs(&context).await?;
    if done().await?.is_none() {
        let report = super::run(&context, &redis).await?;
        keep(&context, &report, Cause::Daily(today)).await?;
        for warning in &report.warnings {
            tracing::warn!(id = %report.id, "{warning}");
        }
        if !report.clean {
            tracing::error!(id = %report.id, breaks = report.break_count, unchecked = report.unchecked, "the daily reconciliation is not clean");
        }
    }
    Ok(())
}

pub async fn get(context: &Context, id: RunId) -> Result<Report, Problem> {
    let report = sqlx::query_scalar!(
        r#"SELECT report AS "report: Json<Report>" FROM reconciliations WHERE id = $1"#,
        id as _,
    )
    .fetch_optional(&context.db)
    .await?;
    report.map(|report| report.0).ok_or_else(|| Problem::not_found("reconciliation"))
}

pub async fn latest(context: &Context) -> sqlx::Result<Option<Report>> {
    let report = sqlx::query_scalar!(
        r#"SELECT report AS "report: Json<Report>" FROM reconciliations ORDER BY ran_at DESC, id DESC LIMIT 1"#
    );
    Ok(report.fetch_optional(&context.db).await?.map(|report| report.0))
}

/// Runs from the newest back.
pub async fn list(context: &Context, paging: &Paging) -> Result<Page<Summary>, Problem> {
    let mut query = sqlx::QueryBuilder::new(
        "SELECT id, ran_at, daily_for, clean, break_count FROM reconciliations",
    );
    if let Some((time, id)) = Cursor::time_and_id::<RunId>(&paging.cursor)? {
        query.push(" WHERE (ran_at, id) < (").push_bind(time).push(", ").push_bind(id).push(")");
    }
    query.push(" ORDER BY ran_at DESC, id DESC LIMIT ").push_bind(paging.limit.to_fetch());
    let runs: Vec<Summary> = query.build_query_as().fetch_all(&context.db).await?;
    Ok(Page::of(runs, paging.limit, |run| (run.ran_at, run.id)))
}
