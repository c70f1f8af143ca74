//! A withdrawal as it is stored and shown.

use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, PgExecutor};
use utoipa::ToSchema;

use crate::{
    clock::DateTime,
    ids::{PartyId, long_id, short_id},
    money::{Currency, Money},
    wallets::payout_accounts::PayoutAccountId,
    web::{Limit, Page, Problem},
};

long_id!(WithdrawalId, "wdr");
short_id!(PayoutBatchId, "pob");

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "withdrawal_status", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum WithdrawalStatus {
    Requested,
    Sent,
    Paid,
    Failed,
}

impl WithdrawalStatus {
    /// Neither paid nor failed yet, so its money is in the `payouts` account.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Requested | Self::Sent)
    }
}

/// Why a requested withdrawal must not be sent.
#[derive(Clone, Copy, Debug, Serialize, ToSchema, sqlx::Type, strum::Display)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum HoldReason {
    #[strum(to_string = "the party is suspended")]
    PartySuspended,
    #[strum(to_string = "the party's verification has expired")]
    VerificationExpired,
    #[strum(to_string = "the party has been erased")]
    PartyErased,
    #[strum(to_string = "the party is in debt")]
    PartyInDebt,
    #[strum(to_string = "its payout account was removed")]
    AccountRemoved,
    #[strum(to_string = "payouts are paused")]
    PayoutsPaused,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Withdrawal {
    pub id: WithdrawalId,
    pub party_id: PartyId,
    pub status: WithdrawalStatus,
    pub amount: Money,
    pub currency: Currency,
    pub payout_account_id: PayoutAccountId,
    pub holder: String,
    pub account_number: String,
    /// Do not send it. `hold_reason` says why.
    pub on_hold: bool,
    #[schema(required)]
    pub hold_reason: Option<HoldReason>,
    /// Do not send it by hand: this batch sends it.
    #[schema(required)]
    pub payout_batch_id: Option<PayoutBatchId>,
    /// When its batch was released.
    #[schema(required)]
    pub sent_at: Option<DateTime>,
    /// The bank's, once paid.
    #[schema(required)]
    pub reference: Option<String>,
    /// Why it failed.
    #[schema(required)]
    pub reason: Option<String>,
    pub created_at: DateTime,
    #[schema(required)]
    pub settled_at: Option<DateTime>,
}

pub async fn get(db: impl PgExecutor<'_>, id: WithdrawalId) -> Result<Withdrawal, Problem> {
    find_all(db, &[id]).await?.pop().ok_or_else(|| Problem::not_found("withdrawal"))
}

/// Locks those that exist, before a change of their status. Take these locks before any wallet's.
pub async fn lock(tx: &mut PgConnection, ids: &[WithdrawalId]) -> sqlx::Result<Vec<Withdrawal>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    sqlx::query!(
        "SELECT FROM withdrawals WHERE id = ANY($1) ORDER BY id FOR NO KEY UPDATE",
        ids as _
    )
    .execute(&mut *tx)
    .await?;
    find_all(tx, ids).await
}

/// Newest first.
pub async fn find_all(
    db: impl PgExecutor<'_>,
    ids: &[WithdrawalId],
) -> sqlx::Result<Vec<Withdrawal>> {
    sqlx::query!(
        r#"SELECT w.*, a.holder, a.account_number, hold_reason AS "hold_reason?: HoldReason"
           FROM withdrawals w JOIN payout_accounts a ON a.id = w.payout_account_id
           JOIN withdrawal_holds h ON h.id = w.id
           WHERE w.id = ANY($1) ORDER BY w.created_at DESC, w.id DESC"#,
        ids as _
    )
    .map(|row| Withdrawal {
        id: row.id,
        party_id: row.party_id,
        status: row.status,
        amount: row.currency.money(row.amount),
        currency: row.currency,
        payout_account_id: row.payout_account_id,
        holder: row.holder,
        account_number: row.account_number,
        on_hold: row.hold_reason.is_some(),
        hold_reason: row.hold_reason,
        payout_batch_id: row.batch_id,
        sent_at: row.sent_at,
        reference: row.reference,
        reason: row.reason,
        created_at: row.created_at,
        settled_at: row.settled_at,
    })
    .fetch_all(db)
    .await
}

/// Withdrawals from the newest back, beginning after `before`.
pub async fn newest(
    db: impl PgExecutor<'_> + Copy,
    party: Option<PartyId>,
    status: Option<WithdrawalStatus>,
    before: Option<(DateTime, WithdrawalId)>,
    limit: Limit,
) -> sqlx::Result<Page<Withdrawal>> {
    let mut query = sqlx::QueryBuilder::new("SELECT id FROM withdrawals WHERE true");
    if let Some(party) = party {
        query.push(" AND party_id = ").push_bind(party);
    }
    if let Some(status) = status {
        query.push(" AND status = ").push_bind(status);
    }
    if let Some((time, id)) = before {
        query.push(" AND (created_at, id) < (").push_bind(time).push(", ").push_bind(id).push(")");
    }
    query.push(" ORDER BY created_at DESC, id DESC LIMIT ").push_bind(limit.to_fetch());
    let ids = query.build_query_scalar().fetch_all(db).await?;
    Ok(Page::of(find_all(db, &ids).await?, limit, |each| (each.created_at, each.id)))
}
