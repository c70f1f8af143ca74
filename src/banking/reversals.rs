//! Taking a deposit back. What the party has spent of it becomes a debt, never a negative wallet.

use serde::Serialize;
use sqlx::PgConnection;
use utoipa::ToSchema;

use crate::{
    access::{Staff, audit},
    clock::DateTime,
    events::{self, Event},
    ids::PartyId,
    infra::Context,
    ledger::{Posting, TakeBack},
    money::{Currency, Minor, Money},
    text::Reason,
    wallets::deposits::DepositId,
    web::Problem,
};

#[derive(Debug, Serialize, ToSchema)]
pub struct Reversal {
    pub deposit_id: DepositId,
    pub party_id: PartyId,
    pub currency: Currency,
    pub amount: Money,
    /// What the wallet had available.
    pub from_wallet: Money,
    /// The rest, which the party now owes.
    pub as_debt: Money,
    pub reason: String,
    pub created_at: DateTime,
}

/// Reverses a deposit. Safe to repeat.
pub async fn reverse(
    context: &Context,
    staff: &Staff,
    id: DepositId,
    reason: &Reason,
) -> Result<Reversal, Problem> {
    let mut tx = super::begin(context).await?;
    let reversal = reverse_within(&mut tx, staff, id, reason, context.clock.now()).await?;
    tx.commit().await?;
    Ok(reversal)
}

/// For a transaction from [`super::begin`].
pub(super) async fn reverse_within(
    tx: &mut PgConnection,
    staff: &Staff,
    id: DepositId,
    reason: &Reason,
    now: DateTime,
) -> Result<Reversal, Problem> {
    let (party_id, currency, amount): (PartyId, Currency, Minor) =
        sqlx::query_as("SELECT party_id, currency, amount FROM deposits WHERE id = $1")
            .bind(id)
            .fetch_optional(&mut *tx)
            .await?
            .ok_or_else(|| Problem::not_found("deposit"))?;
    let view = |(from_wallet, reason, created_at)| Reversal {
        deposit_id: id,
        party_id,
        currency,
        amount: currency.money(amount),
        from_wallet: currency.money(from_wallet),
        as_debt: currency.money(amount - from_wallet),
        reason,
        created_at,
    };
    let before = sqlx::query_as(
        "SELECT from_wallet, reason, created_at FROM deposit_reversals WHERE deposit_id = $1",
    )
    .bind(id);
    if let Some(before) = before.fetch_optional(&mut *tx).await? {
        return Ok(view(before));
    }

    let mut posting = Posting::open(tx, vec![(party_id, currency)]).await?;
    let taken =
        posting.take_back(TakeBack::deposit_reversal(party_id, currency.money(amount), id.0))?;
    posting.write(tx, now).await?;
    let reversal = view((taken.from_wallet.minor, reason.as_str().to_owned(), now));
    sqlx::query("INSERT INTO deposit_reversals VALUES ($1, $2, $3, $4, $5)")
        .bind(id)
        .bind(reversal.from_wallet.minor)
        .bind(reversal.as_debt.minor)
        .bind(reason.as_str())
        .bind(now)
        .execute(&mut *tx)
        .await?;
    audit::record(tx, staff, "deposit.reverse", id, Some(reason), now).await?;
    events::record(tx, &[Event::new("deposit.reversed", &reversal).for_parties([party_id])], now)
        .await?;
    Ok(reversal)
}
