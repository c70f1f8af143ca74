//! Messages that the settler could not read, could not write or found to belong to another
//! database are parked in Postgres, so that their lane
//! moves on and nothing is lost.

use anyhow::Context as _;
use sqlx::PgConnection;

use super::{Lane, group::Group, ownership, queues::Queues};
use crate::{
    access::audit::{self, Actor},
    clock::DateTime,
    infra::Context,
};

pub struct Parked {
    pub id: i64,
    pub lane: i32,
    pub body: Vec<u8>,
    pub cause: String,
    pub parked_at: DateTime,
}

/// The oldest messages, at most `limit`.
pub async fn list(context: &Context, limit: i64) -> sqlx::Result<Vec<Parked>> {
    sqlx::query_as!(
        Parked,
        "SELECT id, lane, body, cause, parked_at FROM parked_messages ORDER BY id LIMIT $1",
        limit,
    )
    .fetch_all(&context.db)
    .await
}

/// Sends messages down their lanes again. Bids that have settled meanwhile are not doubled, and a
/// message that still cannot be written is parked again.
pub async fn replay(context: &Context, ids: &[i64]) -> anyhow::Result<()> {
    let settings = &context.settings;
    ownership::check_rabbitmq(context).await?;
    let queues = Queues::connect(&settings.amqp()?, &settings.namespace, "replay").await?;
    for &id in ids {
        // The row goes only once RabbitMQ has confirmed the message.
        let mut tx = context.db.begin().await?;
        let Parked { lane, body, .. } = take(&mut tx, id, "parked_message.replay", context).await?;
        let group = Group::decode(&body)
            .with_context(|| format!("parked message {id} is still unreadable"))?;
        // Outside the transaction, because the settler looks for this as soon as it has the message.
        ownership::adopt(&context.db, &group).await?;
        let lane = Lane::all().find(|known| known.index() as i32 == lane);
        queues.publish(lane.context("its lane no longer exists")?, &body).await?;
        tx.commit().await?;
    }
    Ok(())
}

/// Deletes all of these messages, or none.
pub async fn discard(context: &Context, ids: &[i64]) -> anyhow::Result<()> {
    let mut tx = context.db.begin().await?;
    for &id in ids {
        take(&mut tx, id, "parked_message.discard", context).await?;
    }
    Ok(tx.commit().await?)
}

async fn take(
    tx: &mut PgConnection,
    id: i64,
    action: &'static str,
    context: &Context,
) -> anyhow::Result<Parked> {
    let parked = sqlx::query_as!(
        Parked,
        "DELETE FROM parked_messages WHERE id = $1 RETURNING id, lane, body, cause, parked_at",
        id,
    )
    .fetch_optional(&mut *tx)
    .await?;
    audit::record(tx, Actor::CommandLine, action, id, None, context.clock.now()).await?;
    parked.with_context(|| format!("there is no parked message {id}"))
}

pub(super) async fn park(
    db: &mut PgConnection,
    lane: Lane,
    message: &[u8],
    cause: &str,
    now: DateTime,
) -> sqlx::Result<()> {
    tracing::error!(%lane, cause, "parked a message");
    sqlx::query!(
        "INSERT INTO parked_messages (lane, body, sha256, cause, parked_at) VALUES ($1, $2, sha256($2), $3, $4)
         ON CONFLICT DO NOTHING",
        lane.index() as i32,
        message,
        cause,
        now,
    )
    .execute(db)
    .await?;
    Ok(())
}

pub(super) async fn measure(context: Context) -> sqlx::Result<()> {
    let parked = sqlx::query_scalar!(r#"SELECT count(*) AS "count!" FROM parked_messages"#)
        .fetch_one(&context.db)
        .await?;
    context.metrics.parked_messages.set(parked);
    Ok(())
}
