//! Messages that the settler could not read or write are parked in Postgres, so that their lane
//! moves on and nothing is lost.

use sqlx::PgConnection;

use super::Lane;
use crate::{clock::DateTime, infra::Context};

pub(super) async fn park(
    db: &mut PgConnection,
    lane: Lane,
    message: &[u8],
    cause: &str,
    now: DateTime,
) -> sqlx::Result<()> {
    tracing::error!(%lane, cause, "parked a message");
    sqlx::query(
        "INSERT INTO parked_messages (lane, body, sha256, cause, parked_at) VALUES ($1, $2, sha256($2), $3, $4)
         ON CONFLICT DO NOTHING",
    )
    .bind(lane.index() as i32)
    .bind(message)
    .bind(cause)
    .bind(now)
    .execute(db)
    .await?;
    Ok(())
}

pub(super) async fn measure(context: Context) -> sqlx::Result<()> {
    let parked =
        sqlx::query_scalar("SELECT count(*) FROM parked_messages").fetch_one(&context.db).await?;
    context.metrics.parked_messages.set(parked);
    Ok(())
}
