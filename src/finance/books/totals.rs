//! Adds new transfers to `daily_totals` in the background, so that a bid pays nothing for it.

use std::time::Duration;

use sqlx::PgPool;

use crate::{
    infra::{Context, postgres::allow_long_transaction},
    ledger::days,
    web::Problem,
};

const LONGEST_WAIT: Duration = Duration::from_secs(25);

/// Adds the transfers since the last time.
pub async fn bring_up_to_date(context: Context) -> Result<(), Problem> {
    let last = sqlx::query_scalar!(
        r#"SELECT last AS "last!" FROM totals_mark, (SELECT max(id) AS last FROM transfers) t
           WHERE last > last_transfer_id"#
    );
    let Some(last) = last.fetch_optional(&context.db).await? else { return Ok(()) };
    // Ids commit out of order, so lower ones may still be on their way.
    wait_for_writers(&context.db).await?;

    let mut tx = context.db.begin().await?;
    allow_long_transaction(&mut tx).await?;
    let done =
        sqlx::query_scalar!("SELECT last_transfer_id FROM totals_mark FOR UPDATE SKIP LOCKED");
    let Some(done) = done.fetch_optional(&mut *tx).await? else { return Ok(()) };
    days::settle_time_zone(&mut tx).await?;
    sqlx::query!(
        "WITH marked AS (UPDATE totals_mark SET last_transfer_id = greatest($1::bigint, $2::bigint))
         INSERT INTO daily_totals AS d
         SELECT day_of(quarter), currency, debit, credit, sum(amount) FROM (
             SELECT quarter_hour(posted_at) AS quarter, currency, debit, credit, sum(amount) AS amount
             FROM transfers WHERE id > $1 AND id <= $2 GROUP BY 1, 2, 3, 4
         ) t GROUP BY 1, 2, 3, 4
         ON CONFLICT (day, currency, debit, credit) DO UPDATE SET amount = d.amount + excluded.amount",
        done,
        last,
    )
    .execute(&mut *tx)
    .await?;
    Ok(tx.commit().await?)
}

/// Returns once every transaction that is writing transfers now has ended. It blocks none of them.
pub(super) async fn wait_for_writers(db: &PgPool) -> Result<(), Problem> {
    let wait = async {
        let mut writers: Option<Vec<String>> = None;
        loop {
            writers = sqlx::query_scalar!(
                "SELECT array_agg(virtualtransaction) FROM pg_locks
                 WHERE relation = 'transfers'::regclass AND mode = 'RowExclusiveLock'
                     AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
                     AND ($1::text[] IS NULL OR virtualtransaction = ANY($1))",
                writers.as_deref(),
            )
            .fetch_one(db)
            .await?;
            if writers.is_none() {
                return Ok(());
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::time::timeout(LONGEST_WAIT, wait)
        .await
        .map_err(|_| Problem::unavailable("a long transaction is still writing transfers"))?
}
