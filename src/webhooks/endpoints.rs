//! What an operator does with endpoints.

use chrono::TimeDelta;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::{PgConnection, PgExecutor, PgPool};
use utoipa::ToSchema;

use super::{AllowedAddresses, deliveries, id::EndpointId, secrets};
use crate::{
    access::{Staff, audit},
    clock::DateTime,
    events,
    feed::{EventId, EventType},
    infra::Context,
    text::Reason,
    web::{Code, CreateKey, Problem},
};

/// With the size of a round, it bounds the connections and name lookups of a worker.
const MAX_ENDPOINTS: usize = 20;
const MAX_OVERLAP_SECONDS: u32 = 604_800;

#[derive(Clone, Serialize, ToSchema)]
#[schema(as = Webhook)]
pub struct Endpoint {
    pub id: EndpointId,
    pub url: String,
    /// Null for every type.
    #[schema(required)]
    pub event_types: Option<Vec<String>>,
    pub enabled: bool,
    /// Every event up to this one has been tried, or is not wanted.
    pub last_event_id: EventId,
    /// Since when no attempt has succeeded.
    #[schema(required)]
    pub failing_since: Option<DateTime>,
    pub created_at: DateTime,
}

#[derive(Serialize, ToSchema)]
#[schema(as = WebhookWithSecret)]
pub struct WithSecret {
    #[serde(flatten)]
    pub endpoint: Endpoint,
    /// For your Standard Webhooks library. No other route shows it.
    pub secret: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = NewWebhook, examples(json!({"url": "https://example.com/hooks", "event_types": ["listing.funded"]})))]
pub struct NewEndpoint {
    #[schema(format = "uri", max_length = 2000)]
    pub url: String,
    /// Every type by default.
    #[schema(min_items = 1)]
    pub event_types: Option<Vec<EventType>>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Rotation {
    /// How long the older secrets go on signing beside the new one. A day by default.
    #[schema(maximum = 604800)]
    overlap_seconds: Option<u32>,
}

impl Rotation {
    pub fn overlap(&self) -> Result<TimeDelta, Problem> {
        let seconds = self.overlap_seconds.unwrap_or(86_400);
        if seconds > MAX_OVERLAP_SECONDS {
            let detail = format!("must be at most {MAX_OVERLAP_SECONDS}");
            return Err(Problem::invalid("overlap_seconds", detail));
        }
        Ok(TimeDelta::seconds(seconds.into()))
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Replay {
    /// Without it, every delivery that has `failed`.
    pub event_id: Option<EventId>,
}

/// The endpoint gets the events that are recorded from now on.
pub async fn create(
    context: &Context,
    allowed: AllowedAddresses,
    staff: &Staff,
    new: NewEndpoint,
    key: CreateKey,
) -> Result<WithSecret, Problem> {
    let url = allowed.parse(&new.url).map_err(|cause| Problem::invalid("url", cause))?;
    let types = new.event_types.map(|types| types.iter().map(|kind| kind.0).unique().collect_vec());
    if types.as_ref().is_some_and(Vec::is_empty) {
        return Err(Problem::invalid("event_types", "must not be empty: leave it out to get all"));
    }
    let (now, horizon) = (context.clock.now(), events::horizon(&context.db).await?);
    let mut tx = context.db.begin().await?;
    let (id, values) = (EndpointId::random(), json!({"url": url.as_str(), "event_types": types}));
    if let Some(earlier) = key.claim(&mut tx, id, values).await? {
        // The caller never got the first answer, so it has not seen the secret.
        let endpoint = get(&mut *tx, earlier).await?;
        return Ok(WithSecret { endpoint, secret: secrets::current(&mut tx, earlier).await? });
    }
    // So that two requests cannot both take the last place.
    sqlx::query!("LOCK webhook_endpoints IN SHARE UPDATE EXCLUSIVE MODE",)
        .execute(&mut *tx)
        .await?;
    if list(&mut *tx).await?.len() >= MAX_ENDPOINTS {
        let detail = format!("There are {MAX_ENDPOINTS} endpoints already. Remove one first.");
        return Err(Problem::new(Code::InvalidState, detail));
    }
    let endpoint = sqlx::query_as!(
        Endpoint,
        r#"INSERT INTO webhook_endpoints (id, url, event_types, created_at, last_event_id)
         VALUES ($1, $2, $3, $4, $5)
         RETURNING id, url, event_types, enabled, last_event_id AS "last_event_id: EventId", failing_since, created_at"#,
        id as _,
        url.as_str(),
        types as _,
        now,
        horizon,
    )
    .fetch_one(&mut *tx)
    .await?;
    let secret = secrets::renew(&mut tx, endpoint.id, TimeDelta::zero(), now).await?;
    audit::record(&mut tx, staff, "webhook.create", endpoint.id, None, now).await?;
    tx.commit().await?;
    Ok(WithSecret { endpoint, secret })
}

pub async fn list(db: impl PgExecutor<'_>) -> sqlx::Result<Vec<Endpoint>> {
    sqlx::query_as!(
        Endpoint,
        r#"SELECT id, url, event_types, enabled, last_event_id AS "last_event_id: EventId", failing_since, created_at
         FROM webhook_endpoints ORDER BY id"#,
    ).fetch_all(db).await
}

pub async fn get(db: impl PgExecutor<'_>, id: EndpointId) -> Result<Endpoint, Problem> {
    let endpoint = list(db).await?.into_iter().find(|endpoint| endpoint.id == id);
    endpoint.ok_or_else(|| Problem::not_found("webhook"))
}

pub async fn count_failing(db: &PgPool) -> sqlx::Result<usize> {
    Ok(list(db).await?.iter().filter(|each| each.enabled && each.failing_since.is_some()).count())
}

/// A disabled endpoint keeps its place, and catches up when it is enabled.
pub async fn set_enabled(
    context: &Context,
    staff: &Staff,
    id: EndpointId,
    enabled: bool,
    reason: Option<&Reason>,
) -> Result<Endpoint, Problem> {
    let mut tx = context.db.begin().await?;
    let endpoint = lock_and_resume(&mut tx, id).await?;
    if endpoint.enabled != enabled {
        sqlx::query!("UPDATE webhook_endpoints SET enabled = $2 WHERE id = $1", id as _, enabled,)
            .execute(&mut *tx)
            .await?;
        let action = if enabled { "webhook.enable" } else { "webhook.disable" };
        audit::record(&mut tx, staff, action, id, reason, context.clock.now()).await?;
    }
    tx.commit().await?;
    Ok(Endpoint { enabled, ..endpoint })
}

pub async fn rotate_secret(
    context: &Context,
    staff: &Staff,
    id: EndpointId,
    overlap: TimeDelta,
) -> Result<WithSecret, Problem> {
    let now = context.clock.now();
    let mut tx = context.db.begin().await?;
    let endpoint = lock_and_resume(&mut tx, id).await?;
    let secret = secrets::renew(&mut tx, id, overlap, now).await?;
    audit::record(&mut tx, staff, "webhook.rotate", id, None, now).await?;
    tx.commit().await?;
    Ok(WithSecret { endpoint, secret })
}

/// Sends one event again or, without one, all that were given up. Returns how many.
pub async fn replay(
    context: &Context,
    staff: &Staff,
    id: EndpointId,
    event: Option<EventId>,
) -> Result<u64, Problem> {
    let now = context.clock.now();
    let mut tx = context.db.begin().await?;
    lock_and_resume(&mut tx, id).await?;
    let queued = deliveries::queue_again(&mut tx, id, event, now).await?;
    if event.is_some() && queued == 0 {
        return Err(Problem::invalid("event_id", "must be in this endpoint's delivery log"));
    }
    audit::record(&mut tx, staff, "webhook.replay", id, None, now).await?;
    tx.commit().await?;
    Ok(queued)
}

pub async fn remove(context: &Context, staff: &Staff, id: EndpointId) -> Result<(), Problem> {
    let mut tx = context.db.begin().await?;
    lock_and_resume(&mut tx, id).await?;
    sqlx::query!("DELETE FROM webhook_endpoints WHERE id = $1", id as _,).execute(&mut *tx).await?;
    audit::record(&mut tx, staff, "webhook.remove", id, None, context.clock.now()).await?;
    Ok(tx.commit().await?)
}

/// Locks the endpoint and ends its pause, because whoever changes it expects to see the effect at once.
async fn lock_and_resume(tx: &mut PgConnection, id: EndpointId) -> Result<Endpoint, Problem> {
    sqlx::query_as!(
        Endpoint,
        r#"UPDATE webhook_endpoints SET resting_until = 'epoch' WHERE id = $1
         RETURNING id, url, event_types, enabled, last_event_id AS "last_event_id: EventId", failing_since, created_at"#,
        id as _,
    )
        .fetch_optional(tx)
        .await?
        .ok_or_else(|| Problem::not_found("webhook"))
}
