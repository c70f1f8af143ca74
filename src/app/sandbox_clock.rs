//! A sandbox is a database whose clock an operator can move forward, to try a loan's life in seconds.

use std::time::Duration;

use actix_web::{
    post,
    web::{Data, Json},
};
use anyhow::ensure;
use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use tokio::time::sleep;
use utoipa::ToSchema;

use super::timed_work::TimedWork;
use crate::{
    access::{Operator, Staff, audit},
    bids::Bids,
    clock::{DateTime, GivenTime},
    infra::{Context, Settings, postgres, schema, time},
    web::{Body, Code, Problem, Routes},
};

/// More than the longest loan lasts.
const MOST_YEARS_AHEAD: i64 = 100;
const WAIT_FOR_WORKERS: Duration = Duration::from_millis(20);

/// Migrates an empty database or a sandbox, and makes it a sandbox for good.
pub async fn migrate_as_sandbox(settings: &Settings) -> anyhow::Result<()> {
    let mut db = postgres::connect(settings.database_url.options()).await?;
    // Before migrating, so that a refusal changes nothing. Either table may not exist yet.
    let has_parties = sqlx::query!("SELECT FROM parties LIMIT 1").fetch_optional(&mut db).await;
    let is_sandbox = sqlx::query!("SELECT FROM clock WHERE sandbox_ahead_micros IS NOT NULL");
    let is_sandbox = is_sandbox.fetch_optional(&mut db).await;
    ensure!(
        schema::if_table_exists(has_parties)?.flatten().is_none()
            || schema::if_table_exists(is_sandbox)?.flatten().is_some(),
        "only an empty database can become a sandbox, and this one has parties"
    );
    schema::migrate(settings).await?;
    sqlx::query!("UPDATE clock SET sandbox_ahead_micros = 0 WHERE sandbox_ahead_micros IS NULL")
        .execute(&mut db)
        .await?;
    Ok(())
}

pub fn routes(routes: &mut Routes) {
    routes.service(move_sandbox_clock);
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"to": "2031-01-31T09:00:00Z"})))]
struct ClockMove {
    /// Later than the sandbox's time, and at most 100 years after real time.
    #[schema(inline)]
    to: GivenTime,
}

#[derive(Serialize, ToSchema)]
struct SandboxClock {
    /// The clock runs on from here.
    now: DateTime,
}

/// Move a sandbox's clock forward
///
/// It answers once every node goes by the new time and all timed work up to it is done, each piece
/// on its own day. After a `503`, send it again: it carries on where it stopped. On a database that
/// was not made with `fullbook migrate --sandbox`, it is `404`.
#[utoipa::path(tag = "Sandbox", security(("operator" = [])), request_body = ClockMove, responses((status = 200, body = SandboxClock)))]
#[post("/v1/sandbox/clock")]
async fn move_sandbox_clock(
    operator: Result<Operator, Problem>,
    context: Data<Context>,
    bids: Data<Bids>,
    body: Result<Body<ClockMove>, Problem>,
) -> Result<Json<SandboxClock>, Problem> {
    time::read(&context, Duration::from_secs(1)).await?;
    if time::is_steady(&context) {
        let detail = "This is no sandbox. Make one with `fullbook migrate --sandbox`.";
        return Err(Problem::new(Code::NotFound, detail));
    }
    let (Operator(staff), to) = (operator?, body?.0.to.0);
    record_move(&context, &staff, to).await?;
    move_to(&context, &TimedWork::new(&context, &bids), to).await?;
    Ok(Json(SandboxClock { now: context.clock.now() }))
}

/// Refuses a time that has passed, unless the request repeats the latest move.
async fn record_move(context: &Context, staff: &Staff, to: DateTime) -> Result<(), Problem> {
    let now = context.clock.now();
    if to - context.clock.real_now() > TimeDelta::days(MOST_YEARS_AHEAD * 366) {
        let detail = format!("must be at most {MOST_YEARS_AHEAD} years after real time");
        return Err(Problem::invalid("to", detail));
    }
    let mut tx = context.db.begin().await?;
    let changed = sqlx::query!(
        "UPDATE clock SET sandbox_moved_to = $1 WHERE sandbox_moved_to IS DISTINCT FROM $1",
        to
    );
    if changed.execute(&mut *tx).await?.rows_affected() == 0 {
        return Ok(());
    }
    if to <= now {
        let detail =
            format!("must be later than the sandbox's time, which is {}", now.to_rfc3339());
        return Err(Problem::invalid("to", detail));
    }
    audit::record(&mut tx, staff, "sandbox.move_clock", to.to_rfc3339(), None, now).await?;
    Ok(tx.commit().await?)
}

/// The clock only passes a time once no work is left at it. So a move needs no lock against workers
/// or other moves, and may be cut off at any point.
async fn move_to(context: &Context, work: &TimedWork, to: DateTime) -> Result<(), Problem> {
    loop {
        let began = context.clock.now();
        let next = work.run_once().await?.unwrap_or(DateTime::MAX_UTC);
        if next <= context.clock.now() {
            sleep(WAIT_FOR_WORKERS).await;
            // Another move may have gone ahead.
            time::read(context, Duration::ZERO).await?;
        } else if began < to {
            time::move_sandbox_clock(context, next.min(to)).await?;
        } else {
            sleep(time::SANDBOX_READING_LASTS).await;
            return Ok(());
        }
    }
}
