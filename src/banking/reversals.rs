//! Taking a deposit back. Repayments that it paid are reversed first. Whatever else the party has
//! spent of it becomes a debt, never a negative wallet.

use serde::Serialize;
use sqlx::PgConnection;
use utoipa::ToSchema;

use super::lock;
use crate::{
    access::{
        Staff,
        audit::{self, Actor},
    },
    clock::DateTime,
    events::{self, Event},
    ids::PartyId,
    infra::Context,
    ledger::{self, Posting, TakeBack},
    loans,
    money::{Currency, Money},
    text::Reason,
    wallets::deposits::{self, DepositId},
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
    let mut tx = lock::exclusive(context).await?;
    let reversal =
        reverse_within(&mut tx, context, staff.into(), id, reason, context.clock.now()).await?;
    tx.commit().await?;
    Ok(reversal)
}

/// The deposit's reversal, unless it has none or that has been undone.
pub(super) async fn standing(
    tx: &mut PgConnection,
    id: DepositId,
) -> sqlx::Result<Option<Reversal>> {
    sqlx::query!(
        r#"SELECT party_id, currency, amount, from_wallet AS "from_wallet!", reason AS "reason!", r.created_at AS "created_at!"
           FROM standing_reversals r JOIN deposits ON id = deposit_id WHERE id = $1"#,
        id as _
    )
    .map(|row| Reversal {
        deposit_id: id,
        party_id: row.party_id,
        currency: row.currency,
        amount: row.currency.money(row.amount),
        from_wallet: row.currency.money(row.from_wallet),
        as_debt: row.currency.money(row.amount - row.from_wallet),
        reason: row.reason,
        created_at: row.created_at,
    })
    .fetch_optional(tx)
    .await
}

/// For a transaction from [`lock::exclusive`].
pub(super) async fn reverse_within(
    tx: &mut PgConnection,
    context: &Context,
    actor: Actor<'_>,
    id: DepositId,
    reason: &Reason,
    now: DateTime,
) -> Result<Reversal, Problem> {
    if let Some(earlier) = standing(tx, id).await? {
        return Ok(earlier);
    }
    let deposit = deposits::get(tx, id).await?;
    let (party_id, currency, amount) = (deposit.party_id, deposit.currency, deposit.amount);
    loans::reversals::reverse_paid_from(tx, &deposit, actor, reason, now, context.today()).await?;
    let mut posting = Posting::open(tx, vec![(party_id, currency)]).await?;
    let taken = posting.take_back(TakeBack::deposit_reversal(party_id, amount, id.0))?;
    posting.write(tx, now).await?;
    sqlx::query!(
        "INSERT INTO deposit_reversals (deposit_id, from_wallet, as_debt, reason, created_at, number)
         SELECT $1, $2, $3, $4, $5, count(*) + 1 FROM deposit_reversals WHERE deposit_id = $1",
        id as _,
        taken.from_wallet.minor,
        taken.as_debt.minor,
        reason.as_str(),
        now
    )
    .execute(&mut *tx)
    .await?;
    let reversal = Reversal {
        deposit_id: id,
        party_id,
        currency,
        amount,
        from_wallet: taken.from_wallet,
        as_debt: taken.as_debt,
        reason: reason.as_str().to_owned(),
        created_at: now,
    };
    let entry = deposit.audit_entry().reason(reason);
    audit::record_entries(tx, actor, "deposit.reverse", &[entry], now).await?;
    let event = Event::new("deposit.reversed", &reversal).for_parties([party_id]);
    events::record(tx, &[event], now).await?;
    Ok(reversal)
}

/// Credits the deposit again. That first pays whatever debt the reversal left.
pub(super) async fn undo(
    tx: &mut PgConnection,
    actor: Actor<'_>,
    id: DepositId,
    reason: &Reason,
    now: DateTime,
) -> Result<(), Problem> {
    sqlx::query!(
        "INSERT INTO undone_reversals SELECT deposit_id, number, $2, $3 FROM standing_reversals WHERE deposit_id = $1
         RETURNING number",
        id as _,
        reason.as_str(),
        now
    )
    .fetch_one(&mut *tx)
    .await?;
    let deposit = deposits::get(tx, id).await?;
    ledger::post(tx, &[deposit.transfer()], now).await?;
    let entry = deposit.audit_entry().reason(reason);
    audit::record_entries(tx, actor, "deposit.restore", &[entry], now).await?;
    let event = Event::new("deposit.restored", &deposit).for_parties([deposit.party_id]);
    Ok(events::record(tx, &[event], now).await?)
}
