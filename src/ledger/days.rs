//! Closed days, and the time zone that gives days their bounds.

use chrono::Days;
use chrono_tz::Tz;
use sqlx::{PgConnection, PgExecutor};

use crate::{
    access::audit::{self, Actor},
    clock::Day,
    infra::{Context, schema},
    text::Reason,
};

#[derive(Debug, thiserror::Error)]
pub enum DayError {
    #[error("{0} has not ended yet in {1}.")]
    NotEnded(Day, Tz),
    #[error("the books have entries, so the zone can only change from a future day: {0} or later")]
    NotInFuture(Day),
    #[error(transparent)]
    Database(#[from] sqlx::Error),
}

/// Closes `day` and every day before it: no transfer that begins afterwards is posted into them.
/// Safe to repeat.
pub async fn close(
    context: &Context,
    actor: Actor<'_>,
    day: Day,
    reason: Option<&Reason>,
) -> Result<(), DayError> {
    let now = context.clock.now();
    let mut tx = context.db.begin().await?;
    settle_time_zone(&mut tx).await?;
    let ends_at = sqlx::query_scalar!(r#"SELECT end_of_day($1) AS "end!""#, day.0)
        .fetch_one(&mut *tx)
        .await?;
    if ends_at > now {
        return Err(DayError::NotEnded(day, context.clock.calendar().zone_at(now)));
    }
    let closed = sqlx::query!(
        "INSERT INTO closed_days VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
        day.0,
        ends_at,
        now,
    )
    .execute(&mut *tx)
    .await?;
    if closed.rows_affected() > 0 {
        audit::record(&mut tx, actor, "day.close", day, reason, now).await?;
    }
    Ok(tx.commit().await?)
}

pub async fn is_closed(db: impl PgExecutor<'_>, day: Day) -> sqlx::Result<bool> {
    sqlx::query_scalar!(
        r#"SELECT EXISTS (SELECT FROM closed_days WHERE day >= $1) AS "closed!""#,
        day.0
    )
    .fetch_one(db)
    .await
}

/// Call it before storing anything by day. If nobody has named a zone by then, it is UTC.
pub async fn settle_time_zone(tx: &mut PgConnection) -> sqlx::Result<()> {
    schema::set_first_time_zone(tx, Tz::UTC).await
}

/// `from` still starts at the old zone's midnight, and ends at the new zone's. Any change that was
/// planned for that day or later is dropped. Empty books need no `from`.
pub async fn change_time_zone(
    context: &Context,
    actor: Actor<'_>,
    zone: Tz,
    from: Option<Day>,
) -> Result<(), DayError> {
    let mut tx = context.db.begin().await?;
    settle_time_zone(&mut tx).await?;
    let books = sqlx::query!(
        r#"SELECT greatest(day_of($1), (SELECT max(day) FROM closed_days)) + 1 AS "first_future_day!",
               (SELECT min(first_day) FROM time_zones) AS "first_day!",
               EXISTS (SELECT FROM transfers) OR EXISTS (SELECT FROM closed_days) AS "have_entries!"
           FROM clock FOR UPDATE"#,
        context.clock.now(),
    )
    .fetch_one(&mut *tx)
    .await?;
    let from = from.map_or(books.first_day, |from| from.0.max(books.first_day));
    if books.have_entries && from < books.first_future_day {
        return Err(DayError::NotInFuture(Day(books.first_future_day)));
    }
    sqlx::query!("DELETE FROM time_zones WHERE first_day >= $1", from).execute(&mut *tx).await?;
    sqlx::query!("INSERT INTO time_zones VALUES ($1, $2)", from, zone.name())
        .execute(&mut *tx)
        .await?;
    sqlx::query!("SELECT FROM compute_day_starts($1)", from).execute(&mut *tx).await?;
    let subject = format!("{zone} from {from}");
    audit::record(&mut tx, actor, "time_zone.change", subject, None, context.clock.now()).await?;
    Ok(tx.commit().await?)
}

/// Works future days out again, because an update of Postgres can bring new rules for a zone.
pub async fn follow_zone_rules(context: Context) -> sqlx::Result<()> {
    sqlx::query!(
        "SELECT FROM compute_day_starts(greatest($1, (SELECT max(day) + 1 FROM closed_days)))
         WHERE EXISTS (SELECT FROM time_zones WHERE name <> 'UTC')",
        context.today() + Days::new(2),
    )
    .execute(&context.db)
    .await?;
    Ok(())
}
