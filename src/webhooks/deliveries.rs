//! The delivery log: one row for each event that an endpoint was sent, with its attempts.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, PgPool, QueryBuilder, types::Json};
use utoipa::ToSchema;

use super::endpoints::EndpointId;
use crate::{
    clock::DateTime,
    events::Recorded,
    feed::{EventId, EventView},
    infra::postgres::column,
    web::{Limit, Page},
};

/// The waits after the first failure, the second, and so on: about three days in all.
const RETRY_SECONDS: [i64; 9] = [5, 300, 1_800, 7_200, 18_000, 36_000, 50_400, 72_000, 86_400];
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
    event_id: EventId,
    event_type: String,
    status: DeliveryStatus,
    #[schema(required)]
    next_attempt_at: Option<DateTime>,
    /// The latest 20, newest first.
    #[sqlx(json)]
    attempts: Vec<Attempt>,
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
}

impl Attempt {
    pub fn succeeded(&self) -> bool {
        matches!(self.response_status, Some(200..300))
    }
}

/// An event to send, and how often that has failed.
pub struct Due {
    pub event: EventView,
    pub failures: i32,
}

/// The retries and replays that have waited longest.
pub async fn due(
    db: &PgPool,
    endpoint: EndpointId,
    now: DateTime,
    limit: usize,
) -> sqlx::Result<Vec<Due>> {
    #[derive(sqlx::FromRow)]
    struct Row {
        #[sqlx(flatten)]
        event: Recorded,
        failures: i32,
    }

    let rows: Vec<Row> = sqlx::query_as(
        "SELECT e.*, failures FROM webhook_deliveries JOIN events e ON e.id = event_id
         WHERE endpoint_id = $1 AND status = 'pending' AND next_attempt_at <= $2
         ORDER BY next_attempt_at LIMIT $3",
    )
    .bind(endpoint)
    .bind(now)
    .bind(limit as i64)
    .fetch_all(db)
    .await?;
    Ok(rows
        .into_iter()
        .map(|row| Due { event: row.event.into(), failures: row.failures })
        .collect())
}

pub async fn record(
    tx: &mut PgConnection,
    endpoint: EndpointId,
    tried: &[(Due, Attempt)],
) -> sqlx::Result<()> {
    let (statuses, retries): (Vec<_>, Vec<_>) =
        tried.iter().map(|(due, attempt)| what_follows(attempt, due.failures)).unzip();
    sqlx::query(
        "INSERT INTO webhook_deliveries AS d
         SELECT $1, * FROM unnest($2::bigint[], $3::text[], $4::delivery_status[], $5::int[],
             $6::timestamptz[], $7::jsonb[])
         ON CONFLICT (endpoint_id, event_id) DO UPDATE SET status = excluded.status,
             failures = excluded.failures, next_attempt_at = excluded.next_attempt_at,
             attempts = (excluded.attempts || d.attempts) - 20",
    )
    .bind(endpoint)
    .bind(column(tried, |(due, _)| due.event.id))
    .bind(column(tried, |(due, _)| due.event.kind.as_str()))
    .bind(statuses)
    .bind(column(tried, |(due, attempt)| due.failures + i32::from(!attempt.succeeded())))
    .bind(retries)
    .bind(column(tried, |(_, attempt)| Json([attempt])))
    .execute(tx)
    .await?;
    Ok(())
}

fn what_follows(attempt: &Attempt, earlier_failures: i32) -> (DeliveryStatus, Option<DateTime>) {
    match RETRY_SECONDS.get(earlier_failures as usize) {
        _ if attempt.succeeded() => (DeliveryStatus::Delivered, None),
        None => (DeliveryStatus::Failed, None),
        // Jitter, so that what failed together is not tried again together.
        Some(seconds) => {
            let wait = TimeDelta::milliseconds(seconds * rand::random_range(900..=1_100));
            (DeliveryStatus::Pending, Some(attempt.at + wait))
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
    let delete = "DELETE FROM webhook_deliveries WHERE ctid = ANY(ARRAY(
        SELECT ctid FROM webhook_deliveries WHERE event_id <= (SELECT through FROM events_pruned)
        ORDER BY event_id LIMIT $1))";
    while sqlx::query(delete).bind(PRUNED_AT_ONCE).execute(db).await?.rows_affected() > 0 {}
    Ok(())
}
