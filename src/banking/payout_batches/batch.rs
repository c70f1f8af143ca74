//! A batch as it is stored and shown.

use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, PgExecutor, PgPool};
use utoipa::ToSchema;

use crate::{
    access::{audit, keys::KeyId},
    banking::accounts::AccountId,
    clock::DateTime,
    events::Event,
    money::{Currency, Money},
    wallets::withdrawals::{self, PayoutBatchId, Withdrawal, WithdrawalId},
    web::{Limit, Page, Problem},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
#[schema(as = PayoutBatchStatus)]
pub enum BatchStatus {
    /// It waits for a second key to release it.
    Draft,
    Released,
    Cancelled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
#[schema(as = PayoutFileFormat)]
pub enum FileFormat {
    /// ISO 20022 pain.001.001.09.
    Xml,
    Csv,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct PayoutBatch {
    pub id: PayoutBatchId,
    pub status: BatchStatus,
    pub currency: Currency,
    pub format: FileFormat,
    /// The account that pays. Null if it has since been removed.
    #[schema(required)]
    pub bank_account_id: Option<AccountId>,
    /// That account's number when the batch was made.
    pub account_number: String,
    /// How many withdrawals it holds. A cancelled batch shows what it held.
    pub count: i64,
    pub total: Money,
    /// How many withdrawals were not on hold but did not fit into the file. They wait for another batch.
    pub left_out: i64,
    /// How many the release took out, because they had gone on hold, been paid or failed.
    pub dropped: i64,
    pub created_by: KeyId,
    pub created_at: DateTime,
    #[schema(required)]
    pub released_by: Option<KeyId>,
    #[schema(required)]
    pub released_at: Option<DateTime>,
    #[schema(required)]
    pub cancelled_at: Option<DateTime>,
}

impl PayoutBatch {
    pub fn audit_entry(&self) -> audit::Entry {
        audit::Entry::new(self.id).amount(self.total)
    }

    pub fn event(&self) -> Event {
        let kind = match self.status {
            BatchStatus::Draft => "payout_batch.created",
            BatchStatus::Released => "payout_batch.released",
            BatchStatus::Cancelled => "payout_batch.cancelled",
        };
        Event::new(kind, self)
    }
}

pub async fn get(db: impl PgExecutor<'_>, id: PayoutBatchId) -> Result<PayoutBatch, Problem> {
    find_all(db, &[id]).await?.pop().ok_or_else(|| Problem::not_found("payout batch"))
}

/// Newest first.
async fn find_all(
    db: impl PgExecutor<'_>,
    ids: &[PayoutBatchId],
) -> sqlx::Result<Vec<PayoutBatch>> {
    sqlx::query!(
        r#"SELECT id, status AS "status: BatchStatus", currency, format AS "format: FileFormat", bank_account_id,
               debtor_number, count, total, left_out, dropped, created_by, created_at, released_by, released_at, cancelled_at
           FROM payout_batches WHERE id = ANY($1) ORDER BY created_at DESC, id DESC"#,
        ids as _
    )
    .map(|row| PayoutBatch {
        id: row.id,
        status: row.status,
        currency: row.currency,
        format: row.format,
        bank_account_id: row.bank_account_id,
        account_number: row.debtor_number,
        count: row.count,
        total: row.currency.money(row.total),
        left_out: row.left_out,
        dropped: row.dropped,
        created_by: row.created_by,
        created_at: row.created_at,
        released_by: row.released_by,
        released_at: row.released_at,
        cancelled_at: row.cancelled_at,
    })
    .fetch_all(db)
    .await
}

/// Batches from the newest back, beginning after `before`.
pub async fn newest(
    db: &PgPool,
    status: Option<BatchStatus>,
    before: Option<(DateTime, PayoutBatchId)>,
    limit: Limit,
) -> sqlx::Result<Page<PayoutBatch>> {
    let ids = sqlx::query_scalar!(
        "SELECT id FROM payout_batches
         WHERE status = coalesce($1, status) AND (created_at, id) < (coalesce($2::timestamptz, 'infinity'), $3)
         ORDER BY created_at DESC, id DESC LIMIT $4",
        status as _,
        before.map(|(time, _)| time),
        before.map_or(0, |(_, id)| id.number()),
        limit.to_fetch()
    );
    let batches = find_all(db, &ids.fetch_all(db).await?).await?;
    Ok(Page::of(batches, limit, |batch| (batch.created_at, batch.id)))
}

/// A batch's withdrawals from the newest back, beginning after `before`.
pub async fn withdrawals(
    db: &PgPool,
    id: PayoutBatchId,
    before: Option<(DateTime, WithdrawalId)>,
    limit: Limit,
) -> Result<Page<Withdrawal>, Problem> {
    get(db, id).await?;
    let ids = sqlx::query_scalar!(
        "SELECT id FROM withdrawals WHERE batch_id = $1 AND (created_at, id) < (coalesce($2::timestamptz, 'infinity'), $3)
         ORDER BY created_at DESC, id DESC LIMIT $4",
        id as _,
        before.map(|(time, _)| time),
        before.map(|(_, id)| id.0).unwrap_or_default(),
        limit.to_fetch()
    );
    let found = withdrawals::find_all(db, &ids.fetch_all(db).await?).await?;
    Ok(Page::of(found, limit, |each| (each.created_at, each.id)))
}

/// Sets `count` and `total` from the withdrawals that it now holds.
pub(super) async fn add_up(tx: &mut PgConnection, id: PayoutBatchId) -> sqlx::Result<()> {
    sqlx::query!(
        "UPDATE payout_batches SET (count, total) = (SELECT count(*), coalesce(sum(amount), 0) FROM withdrawals WHERE batch_id = $1)
         WHERE id = $1",
        id as _
    )
    .execute(tx)
    .await?;
    Ok(())
}

/// Of the latest released batches, those whose withdrawals still wait though nobody has the file.
pub async fn not_downloaded(db: &PgPool) -> sqlx::Result<Vec<PayoutBatchId>> {
    sqlx::query_scalar!(
        r#"SELECT id AS "id!: PayoutBatchId"
           FROM (SELECT id FROM payout_batches WHERE status = 'released' ORDER BY created_at DESC LIMIT 20) latest
           WHERE CASE WHEN EXISTS (SELECT FROM audit_log WHERE subject = 'pob_' || finance.hex(latest.id) AND action = 'payout_batch.download')
               THEN false ELSE EXISTS (SELECT FROM withdrawals WHERE batch_id = latest.id AND status = 'sent') END"#
    )
    .fetch_all(db)
    .await
}
