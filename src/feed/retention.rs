//! Deletes old events. It deletes in order of id, so that the events that remain have no gaps.

use chrono::TimeDelta;
use sqlx::PgPool;

use crate::{events, infra::Context};

const AT_ONCE: i64 = 5_000;

pub async fn pruned_through(db: &PgPool) -> sqlx::Result<i64> {
    sqlx::query_scalar!("SELECT through FROM events_pruned").fetch_one(db).await
}

pub async fn prune(context: &Context, keep: TimeDelta) -> sqlx::Result<()> {
    let horizon = events::horizon(&context.db).await?;
    loop {
        let pruned = sqlx::query!(
            "WITH oldest AS (
                 SELECT id, bool_and(at < $1) OVER (ORDER BY id) AS expired FROM (
                     SELECT id, at FROM events
                     WHERE id > (SELECT through FROM events_pruned) AND id <= $2 ORDER BY id LIMIT $3
                 ) AS first
             ), deleted AS (
                 DELETE FROM events WHERE id = ANY(ARRAY(SELECT id FROM oldest WHERE expired)) RETURNING id
             )
             UPDATE events_pruned SET through = greatest(through, (SELECT max(id) FROM deleted))
             WHERE EXISTS (SELECT FROM deleted)",
            context.clock.real_now() - keep,
            horizon,
            AT_ONCE,
        )
        .execute(&context.db)
        .await?;
        if pruned.rows_affected() == 0 {
            return Ok(());
        }
    }
}
