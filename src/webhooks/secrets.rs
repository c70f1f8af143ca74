//! An endpoint's signing secrets. During a rotation each delivery is signed with all of them.

use base64::{Engine, prelude::BASE64_STANDARD};
use chrono::TimeDelta;
use sqlx::{PgConnection, PgExecutor};

use super::id::EndpointId;
use crate::{
    clock::DateTime,
    web::{Code, Problem},
};

const MAX_SECRETS: usize = 10;

/// Makes a new secret, and lets the older ones sign for `overlap` at most.
pub async fn renew(
    tx: &mut PgConnection,
    endpoint: EndpointId,
    overlap: TimeDelta,
    now: DateTime,
) -> Result<String, Problem> {
    let secret = format!("whsec_{}", BASE64_STANDARD.encode(rand::random::<[u8; 32]>()));
    sqlx::query!(
        "UPDATE webhook_secrets SET expires_at = least(expires_at, $2) WHERE endpoint_id = $1",
        endpoint as _,
        now + overlap,
    )
    .execute(&mut *tx)
    .await?;
    sqlx::query!(
        "WITH expired AS (DELETE FROM webhook_secrets WHERE endpoint_id = $1 AND expires_at <= $3)
         INSERT INTO webhook_secrets VALUES ($1, $2)",
        endpoint as _,
        &secret,
        now,
    )
    .execute(&mut *tx)
    .await?;
    if in_use(tx, endpoint, now).await?.len() > MAX_SECRETS {
        let detail = format!(
            "{MAX_SECRETS} secrets are in use already. Wait, or rotate with `overlap_seconds` 0."
        );
        return Err(Problem::new(Code::InvalidState, detail));
    }
    Ok(secret)
}

pub async fn current(db: &mut PgConnection, endpoint: EndpointId) -> sqlx::Result<String> {
    sqlx::query_scalar!(
        "SELECT secret FROM webhook_secrets WHERE endpoint_id = $1 AND expires_at IS NULL",
        endpoint as _,
    )
    .fetch_one(db)
    .await
}

pub async fn in_use(
    db: impl PgExecutor<'_>,
    endpoint: EndpointId,
    now: DateTime,
) -> sqlx::Result<Vec<String>> {
    sqlx::query_scalar!(
        "SELECT secret FROM webhook_secrets
         WHERE endpoint_id = $1 AND (expires_at IS NULL OR expires_at > $2)",
        endpoint as _,
        now,
    )
    .fetch_all(db)
    .await
}
