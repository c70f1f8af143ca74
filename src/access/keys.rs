//! API keys. Only their hash is stored, and each request looks its key up, so a revoked key stops
//! working on every node at once.

use ring::digest;

use super::audit;
pub use super::staff::{KeyId, Role};
use crate::{clock::DateTime, infra::Context, text::Label, web::Problem};

pub(super) const PREFIX: &str = "fbk_";

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Key {
    pub id: KeyId,
    pub name: String,
    pub role: Role,
    pub created_at: DateTime,
    pub revoked_at: Option<DateTime>,
}

/// Returns the new key's secret, which cannot be had again.
pub async fn create(context: &Context, role: Role, name: &Label) -> Result<String, Problem> {
    let (id, now) = (KeyId::random(), context.clock.now());
    let secret = format!("{PREFIX}{}", hex::encode(rand::random::<[u8; 32]>()));
    let mut tx = context.db.begin().await?;
    sqlx::query!(
        "INSERT INTO api_keys (id, name, role, sha256, created_at) VALUES ($1, $2, $3, $4, $5)",
        id as _,
        name.as_str(),
        role as _,
        hash(&secret),
        now,
    )
    .execute(&mut *tx)
    .await?;
    audit::record(&mut tx, audit::Actor::CommandLine, "key.create", id, None, now).await?;
    tx.commit().await?;
    Ok(secret)
}

pub async fn list(context: &Context) -> sqlx::Result<Vec<Key>> {
    sqlx::query_as!(
        Key,
        "SELECT id, name, role, created_at, revoked_at FROM api_keys ORDER BY created_at"
    )
    .fetch_all(&context.db)
    .await
}

pub async fn revoke(context: &Context, id: KeyId) -> Result<(), Problem> {
    let now = context.clock.now();
    let mut tx = context.db.begin().await?;
    sqlx::query_scalar!(
        "UPDATE api_keys SET revoked_at = coalesce(revoked_at, $2) WHERE id = $1 RETURNING id",
        id as _,
        now,
    )
    .fetch_optional(&mut *tx)
    .await?
    .ok_or_else(|| Problem::not_found("key"))?;
    audit::record(&mut tx, audit::Actor::CommandLine, "key.revoke", id, None, now).await?;
    Ok(tx.commit().await?)
}

/// The key with this secret, unless it is revoked.
pub async fn find(context: &Context, secret: &str) -> sqlx::Result<Option<Key>> {
    let hash = hash(secret);
    let key = sqlx::query_as!(
        Key,
        "SELECT id, name, role, created_at, revoked_at FROM api_keys WHERE sha256 = $1 AND revoked_at IS NULL",
        hash,
    );
    context.secret_lookups.run(&hash, key.fetch_optional(&context.db)).await
}

/// Whether the key has not been revoked since it was looked up.
pub async fn is_in_force(context: &Context, id: KeyId) -> sqlx::Result<bool> {
    sqlx::query_scalar!(
        r#"SELECT revoked_at IS NULL AS "in_force!" FROM api_keys WHERE id = $1"#,
        id as _
    )
    .fetch_one(&context.db)
    .await
}

/// A secret is 256 random bits, so a fast hash is enough.
pub fn hash(secret: &str) -> Vec<u8> {
    digest::digest(&digest::SHA256, secret.as_bytes()).as_ref().to_vec()
}
