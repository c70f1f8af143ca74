//! A second key releases a batch, and its withdrawals become `sent`.

use itertools::Itertools;

use super::batch::{self, BatchStatus, PayoutBatch};
use crate::{
    access::{Staff, audit},
    banking::{booking::ROWS_AT_ONCE, lock},
    events,
    infra::{Context, postgres::column},
    pauses,
    text::Reason,
    wallets::withdrawals::{
        self, PayoutBatchId, WithdrawalStatus,
        status::{self, Change},
    },
    web::{Code, Problem},
};

/// Safe to repeat.
pub async fn release(
    context: &Context,
    staff: &Staff,
    id: PayoutBatchId,
    reason: Option<&Reason>,
) -> Result<PayoutBatch, Problem> {
    let mut tx = lock::exclusive(context).await?;
    let (batch, now) = (batch::get(&mut *tx, id).await?, context.clock.now());
    if batch.created_by == staff.id {
        let detail = "This key made the batch. Another finance key must release it.";
        return Err(Problem::new(Code::Forbidden, detail));
    }
    match batch.status {
        BatchStatus::Draft => {}
        BatchStatus::Released => return Ok(batch),
        BatchStatus::Cancelled => {
            return Err(Problem::new(Code::InvalidState, "The batch is cancelled."));
        }
    }
    pauses::refuse_paused_payouts(&mut *tx).await?;

    let ids =
        sqlx::query_scalar!("SELECT id FROM withdrawals WHERE batch_id = $1 ORDER BY id", id as _);
    let (mut events, mut dropped) = (Vec::new(), Vec::new());
    for ids in ids.fetch_all(&mut *tx).await?.chunks(ROWS_AT_ONCE) {
        let (ready, others): (Vec<_>, Vec<_>) =
            (withdrawals::lock(&mut tx, ids).await?.into_iter())
                .partition(|each| each.status == WithdrawalStatus::Requested && !each.on_hold);
        let changes = ready.iter().map(|each| Change::sent(each, now)).collect_vec();
        status::save(&mut tx, staff.into(), &changes, None, now).await?;
        events.extend(changes.iter().map(Change::event));
        dropped.extend(column(&others, |each| each.id));
    }
    sqlx::query!("UPDATE withdrawals SET batch_id = NULL WHERE id = ANY($1)", dropped as _)
        .execute(&mut *tx)
        .await?;
    sqlx::query!(
        "UPDATE payout_batches SET status = 'released', released_by = $2, released_at = $3, execution_date = $4, dropped = $5
         WHERE id = $1",
        id as _,
        staff.id as _,
        now,
        context.today(),
        dropped.len() as i64,
    )
    .execute(&mut *tx)
    .await?;
    batch::add_up(&mut tx, id).await?;

    let batch = batch::get(&mut *tx, id).await?;
    let entry = batch.audit_entry().reason(reason);
    audit::record_entries(&mut tx, staff, "payout_batch.release", &[entry], now).await?;
    events.push(batch.event());
    for events in events.chunks(ROWS_AT_ONCE) {
        events::record(&mut tx, events, now).await?;
    }
    tx.commit().await?;
    Ok(batch)
}
