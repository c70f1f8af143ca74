//! Keeps a process's clock and calendar in step with Postgres, so that a wrong clock or time zone
//! on one machine cannot reach the books.
//!
//! A node reads them once a second. Until its first reading it answers no request and does no work
//! that depends on the time. After that it carries on through an outage of Postgres.

use std::{
    io,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::{Duration, Instant},
};

use chrono_tz::Tz;
use sqlx::PgConnection;
use tokio::{sync::Mutex, time::timeout};

use super::{Context, Tasks, postgres::CONNECT_TIME_LIMIT, schema};
use crate::clock::{Calendar, DateTime};

/// In a sandbox, no request goes by a reading that is older. So every node goes by a move of the
/// clock this long after it has committed.
pub const SANDBOX_READING_LASTS: Duration = Duration::from_millis(100);
const READ_EVERY: Duration = Duration::from_secs(1);
const RETRY_EVERY: Duration = Duration::from_millis(200);
const WARN_FROM_SECONDS: i64 = 5;

/// What a process remembers of its readings.
#[derive(Default)]
pub struct ClockReadings {
    /// There has been a reading, and the database is no sandbox, so the time cannot jump.
    is_steady: AtomicBool,
    latest: Mutex<Option<Reading>>,
}

#[derive(Clone, Copy)]
struct Reading {
    asked: Instant,
    days_changed_at: DateTime,
}

pub fn spawn(tasks: &Tasks, context: &Context) {
    tasks.every("read the clock", READ_EVERY, context, |context| async move {
        read(&context, Duration::ZERO).await
    });
}

/// Whether there has been a reading, and the database is no sandbox.
pub fn is_steady(context: &Context) -> bool {
    context.clock_readings.is_steady.load(Relaxed)
}

/// Call it before work that depends on the time. Outside a sandbox it only waits for the first reading.
pub async fn ensure_current(context: &Context, max_age: Duration) -> sqlx::Result<()> {
    if is_steady(context) {
        return Ok(());
    }
    Box::pin(read(context, max_age)).await
}

pub async fn wait_for_first_reading(context: &Context) {
    // The task that `spawn` starts logs the cause.
    while read(context, READ_EVERY).await.is_err() {
        tokio::time::sleep(RETRY_EVERY).await;
    }
}

/// Reads the time and the calendar, unless the latest reading is no older than `max_age`.
pub async fn read(context: &Context, max_age: Duration) -> sqlx::Result<()> {
    let called = Instant::now();
    let reading = async {
        let mut latest = context.clock_readings.latest.lock().await;
        if latest.is_none_or(|reading| reading.asked + max_age < called) {
            *latest = Some(read_after(context, *latest).await?);
        }
        Ok(())
    };
    timeout(CONNECT_TIME_LIMIT, reading).await.map_err(io::Error::from)?
}

async fn read_after(context: &Context, previous: Option<Reading>) -> sqlx::Result<Reading> {
    let mut db = context.db.acquire().await?;
    if previous.is_none() {
        // All work waits for the first reading, so none is done on a schema that does not fit.
        if let Some(wrong) = schema::check(&mut db).await? {
            return Err(sqlx::Error::Configuration(wrong.into()));
        }
        if let Some(zone) = context.settings.time_zone {
            schema::set_first_time_zone(&mut db, zone).await?;
        }
    }
    let asked = Instant::now();
    let row = sqlx::query!(
        r#"SELECT clock_timestamp() AS "time!", days_changed_at, sandbox_ahead_micros FROM clock"#
    )
    .fetch_one(&mut *db)
    .await?;
    context.clock.agree_with(row.time, asked, Instant::now());
    context.clock.set_sandbox_ahead(row.sandbox_ahead_micros.unwrap_or(0));
    if previous.is_none_or(|previous| previous.days_changed_at != row.days_changed_at) {
        context.clock.set_calendar(load_calendar(&mut db).await?);
    }
    if previous.is_none() {
        warn_of_differences(context, row.time);
    }
    context.clock_readings.is_steady.store(row.sandbox_ahead_micros.is_none(), Relaxed);
    Ok(Reading { asked, days_changed_at: row.days_changed_at })
}

/// Moves a sandbox's clock forward to `time`, if it is not past that already.
pub async fn move_sandbox_clock(context: &Context, time: DateTime) -> sqlx::Result<()> {
    sqlx::query!(
        "UPDATE clock SET sandbox_ahead_micros = $1 WHERE sandbox_ahead_micros < $1",
        (time - context.clock.real_now()).num_microseconds(),
    )
    .execute(&context.db)
    .await?;
    read(context, Duration::ZERO).await
}

async fn load_calendar(db: &mut PgConnection) -> sqlx::Result<Calendar> {
    let day_starts = sqlx::query!("SELECT day, starts_at FROM day_starts ORDER BY day")
        .map(|row| (row.day, row.starts_at))
        .fetch_all(&mut *db)
        .await?;
    let zones = sqlx::query!("SELECT first_day, name FROM time_zones ORDER BY first_day")
        .map(|row| (row.first_day, row.name.parse().unwrap_or(Tz::UTC)))
        .fetch_all(db)
        .await?;
    Ok(Calendar { day_starts, zones })
}

fn warn_of_differences(context: &Context, postgres_time: DateTime) {
    let seconds = (chrono::Utc::now() - postgres_time).num_seconds();
    if seconds.abs() >= WARN_FROM_SECONDS {
        tracing::warn!(
            seconds,
            "this machine's clock differs from Postgres's, which is the one used"
        );
    }
    if let Some(warning) = ignored_time_zone(context) {
        tracing::warn!("{warning}");
    }
}

/// What to tell an operator whose setting names another zone than the books have today.
pub fn ignored_time_zone(context: &Context) -> Option<String> {
    let used = context.clock.calendar().zone_at(context.clock.now());
    let given = context.settings.time_zone.filter(|given| *given != used)?;
    Some(format!(
        "FULLBOOK_TIME_ZONE is {given}, but the books are kept in {used}, which is used. \
         Remove the setting, or change the books' zone with `fullbook time-zone set`."
    ))
}
