//! The delivery log: one row for each event that an endpoint was sent, with its attempts.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sqlx::{PgConnection, PgPool, QueryBuilder, types::Json};
use utoipa::ToSchema;

use super::id::EndpointId;
use crate::{
    clock::DateTime,
    feed::{EventId, EventView},
    infra::postgres::column,
    web::{Limit, Page},
};

/// The waits after the first failure, the second, and so on: about three days in all.
const RETRY_SECONDS: [i64; 9] = [5, 300, 1_800, 7_200, 18_000, 36_000, 50_400, 72_000, 86_400];
/// After a `429` that names no time.
const DEFAULT_PAUSE: TimeDelta = TimeDelta::seconds(5);
/// A longer `Retry-After` is cut to this.
const LONGEST_PAUSE: TimeDelta = TimeDelta::days(1);
const PRUNED_AT_ONCE: i64 = 5_000;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "delivery_status", rename_all = "snake_case")]
pub enum DeliveryStatus {
    Pending,
    Delivered,
    /// Given up, until it is replayed.
    Failed,
}

#[derive(Serialize, ToSchema, sqlx::FromRow)]
pub struct Delivery {
    pub event_id: EventId,
    pub event_type: String,
    pub status: DeliveryStatus,
    #[schema(required)]
    pub next_attempt_at: Option<DateTime>,
    /// The latest 20, newest first.
    #[sqlx(json)]
    pub attempts: Vec<Attempt>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = DeliveryAttempt)]
pub struct Attempt {
    pub at: DateTime,
    pub milliseconds: u32,
    #[schema(required)]
    pub response_status: Option<u16>,
    /// Why there was no response.
    #[schema(required)]
    pub error: Option<String>,
    /// How long the endpoint asked to be left alone, with `Retry-After`.
    #[serde(skip)]
    pub retry_after: Option<TimeDelta>,
}

impl Attempt {
    pub fn succeeded(&self) -> bool {
        matches!(self.response_status, Some(200..300))
    }

    /// The endpoint is too busy. That says nothing about the event, and uses up none of its retries.
    pub fn was_throttled(&self) -> bool {
        self.response_status == Some(429)
    }

    /// The earliest time at which the endpoint wants another request, if it has asked for a pause.
    pub fn paused_until(&self) -> Option<DateTime> {
        let pause = self.retry_after.or(self.was_throttled().then_some(DEFAULT_PAUSE))?;
        let pause = pause.clamp(TimeDelta::seconds(1), LONGEST_PAUSE);
        Some(self.at + TimeDelta::milliseconds(self.milliseconds.into()) + pause)
    }
}

/// An event to send, and how often that has failed.
pub struct DueDelivery {
    pub event: EventView,
    pub failures: i32,
}

impl DueDelivery {
    fn new(id: i64, kind: String, at: DateTime, data: Json<Box<RawValue>>, failures: i32) -> Self {
        Self { event: EventView { id: EventId(id), kind, timestamp: at, data: data.0 }, failures }
    }
}

/// The retries and replays that have waited longest.
pub async fn due(
    db: &PgPool,
    endpoint: EndpointId,
    now: DateTime,
    limit: usize,
) -> sqlx::Result<Vec<DueDelivery>> {
    sqlx::query!(
        r#"SELECT id, kind, at, data AS "data: Json<Box<RawValue>>", failures
         FROM webhook_deliveries JOIN events ON id = event_id
         WHERE endpoint_id = $1 AND status = 'pending' AND next_attempt_at <= $2
         ORDER BY next_attempt_at LIMIT $3"#,
        endpoint as _,
        now,
        limit as i64,
    )
    .map(|row| DueDelivery::new(row.id, row.kind, row.at, row.data, row.failures))
    .fetch_all(db)
    .await
}

/// The first attempts at the events of these types, or of all, whose ids are in `(after, through]`.
pub async fn of_new_events(
    db: &PgPool,
    (after, through): (i64, i64),
    types: Option<&[String]>,
    limit: usize,
) -> sqlx::Result<Vec<DueDelivery>> {
    sqlx::query!(
        r#"SELECT id, kind, at, data AS "data: Json<Box<RawValue>>" FROM events
         WHERE id > $1 AND id <= $2 AND ($3::text[] IS NULL OR kind = ANY($3))
         ORDER BY id LIMIT $4"#,
        after,
        through,
        types,
        limit as i64,
    )
    .map(|row| DueDelivery::new(row.id, row.kind, row.at, row.data, 0))
    .fetch_all(db)
    .await
}

pub async fn record(
    tx: &mut PgConnection,
    endpoint: EndpointId,
    tried: &[(DueDelivery, Attempt)],
) -> sqlx::Result<()> {
    let (statuses, retries): (Vec<_>, Vec<_>) =
        tried.iter().map(|(due, attempt)| next_status(attempt, due.failures)).unzip();
    sqlx::query!(
        "INSERT INTO webhook_deliveries AS d
         SELECT $1, * FROM unnest($2::bigint[], $3::text[], $4::delivery_status[], $5::int[],
             $6::timestamptz[], $7::jsonb[])
         ON CONFLICT (endpoint_id, event_id) DO UPDATE SET status = excluded.status,
             failures = excluded.failures, next_attempt_at = excluded.next_attempt_at,
             attempts = (excluded.attempts || d.attempts) - 20",
        endpoint as _,
        column(tried, |(due, _)| due.event.id) as _,
        column(tried, |(due, _)| due.event.kind.as_str()) as _,
        statuses as _,
        column(tried, |(due, attempt)| due.failures
            + i32::from(!attempt.succeeded() && !attempt.was_throttled())) as _,
        retries as _,
        column(tried, |(_, attempt)| Json([attempt])) as _,
    )
    .execute(tx)
    .await?;
    Ok(())
}

fn next_status(attempt: &Attempt, earlier_failures: i32) -> (DeliveryStatus, Option<DateTime>) {
    match RETRY_SECONDS.get(earlier_failures as usize) {
        _ if attempt.succeeded() => (DeliveryStatus::Delivered, None),
        _ if attempt.was_throttled() => (DeliveryStatus::Pending, attempt.paused_until()),
        None => (DeliveryStatus::Failed, None),
        // Jitter, so that what failed together is not tried again together.
        Some(seconds) => {
            let wait = TimeDelta::milliseconds(seconds * rand::random_range(900..=1_100));
            (DeliveryStatus::Pending, Some(attempt.at + wait).max(attempt.paused_until()))
        }
    }
}

pub async fn queue_again(
    tx: &mut PgConnection,
    endpoint: EndpointId,
    event: Option<EventId>,
    now: DateTime,
) -> sqlx::Result<u64> {
    let mut query = QueryBuilder::new(
        "UPDATE webhook_deliveries SET status = 'pending', failures = 0, next_attempt_at = ",
    );
    query.push_bind(now).push(" WHERE endpoint_id = ").push_bind(endpoint);
    match event {
        Some(event) => query.push(" AND event_id = ").push_bind(event),
        None => query.push(" AND status = 'failed'"),
    };
    Ok(query.build().execute(tx).await?.rows_affected())
}

/// Deliveries from the newest event back, beginning after `before`.
pub async fn newest(
    db: &PgPool,
    endpoint: EndpointId,
    status: Option<DeliveryStatus>,
    before: Option<EventId>,
    limit: Limit,
) -> sqlx::Result<Page<Delivery>> {
    let mut query = QueryBuilder::new("SELECT * FROM webhook_deliveries WHERE endpoint_id = ");
    query
        .push_bind(endpoint)
        .push(" AND event_id < ")
        .push_bind(before.map_or(i64::MAX, |id| id.0));
    // Spelt out, so that Postgres can choose the partial index.
    query.push(match status {
        None => "",
        Some(DeliveryStatus::Pending) => " AND status = 'pending'",
        Some(DeliveryStatus::Delivered) => " AND status = 'delivered'",
        Some(DeliveryStatus::Failed) => " AND status = 'failed'",
    });
    query.push(" ORDER BY event_id DESC LIMIT ").push_bind(limit.to_fetch());
    let deliveries = query.build_query_as().fetch_all(db).await?;
    Ok(Page::of(deliveries, limit, |delivery: &Delivery| delivery.event_id))
}

/// Deletes the deliveries of events that have been pruned.
pub async fn prune(db: &PgPool) -> sqlx::Result<()> {
    loop {
        let delete = sqlx::query!(
            "DELETE FROM webhook_deliveries WHERE ctid = ANY(ARRAY(
                 SELECT ctid FROM webhook_deliveries WHERE event_id <= (SELECT through FROM events_pruned)
                 ORDER BY event_id LIMIT $1))",
            PRUNED_AT_ONCE,
        );
        if delete.execute(db).await?.rows_affected() == 0 {
            return Ok(());
        }
    }
}
