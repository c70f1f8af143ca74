//! One transaction at a time decides what the bank's lines stand for, so none is matched twice.

use crate::infra::{Context, QueuedTransaction, postgres::allow_long_transaction};

const QUEUE: &str = "bank statements";

pub async fn exclusive(context: &Context) -> sqlx::Result<QueuedTransaction> {
    let mut tx = context.begin_queued(QUEUE).await?;
    allow_long_transaction(&mut tx).await?;
    // An import fills the tables that it reads, so a plan that was kept from its start would be slow.
    sqlx::query!("SET LOCAL plan_cache_mode = force_custom_plan").execute(&mut *tx).await?;
    sqlx::query!("SELECT FROM pg_advisory_xact_lock('statement_lines'::regclass::int, 0)")
        .execute(&mut *tx)
        .await?;
    Ok(tx)
}

/// For entering a deposit: either an import sees the deposit, or the deposit sees the import's lines.
/// Deposits wait for each other only if they have the same `reference`.
pub async fn shared(context: &Context, reference: &str) -> sqlx::Result<QueuedTransaction> {
    let mut tx = context.begin_queued(QUEUE).await?;
    sqlx::query!(
        "SELECT FROM pg_advisory_xact_lock_shared('statement_lines'::regclass::int, 0) AS lines,
             pg_advisory_xact_lock('deposits'::regclass::int, hashtext(in_capitals($1::text))) AS reference",
        reference
    )
    .execute(&mut *tx)
    .await?;
    Ok(tx)
}
