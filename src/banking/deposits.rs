//! Deposits that finance enters by hand, before a statement shows them.

use chrono::TimeDelta;
use serde::Deserialize;
use sqlx::PgConnection;
use utoipa::ToSchema;

use crate::{
    access::{Staff, audit},
    clock::DateTime,
    events,
    ids::PartyId,
    infra::Context,
    ledger,
    money::{Amount, Currency, Minor},
    parties,
    text::Label,
    wallets::deposits::{Deposit, DepositId, insert},
    web::{Code, Problem, amount_field},
};

/// A deposit that is entered by hand and a statement line may be the same money within this time.
pub const LONGEST_TRANSIT: TimeDelta = TimeDelta::days(14);

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"amount": "5000.00", "currency": "EUR", "reference": "SEPA-20300131-0042"})))]
pub struct NewDeposit {
    pub amount: Amount,
    pub currency: Currency,
    /// The bank's reference for this payment. No two deposits have the same.
    #[schema(inline)]
    pub reference: Label,
    /// Needed if a statement has credited the party with this amount in the last 14 days.
    pub is_further_payment: Option<bool>,
}

/// Enters a deposit by hand, once for each idempotency `key`.
pub async fn enter(
    context: &Context,
    staff: &Staff,
    party_id: PartyId,
    key: &str,
    new: NewDeposit,
) -> Result<Deposit, Problem> {
    let (now, currency) = (context.clock.now(), new.currency);
    let deposit = Deposit {
        id: DepositId::derive(staff.id, party_id, key),
        party_id,
        amount: currency.money(amount_field("amount", new.amount, currency)?),
        currency,
        reference: new.reference.as_str().to_owned(),
        created_at: now,
    };
    let mut tx = context.db.begin().await?;
    parties::get(&mut *tx, party_id).await?;
    // An import takes this lock for itself, so either it sees this deposit, or this sees its lines.
    sqlx::query("SELECT pg_advisory_xact_lock_shared('statement_lines'::regclass::int, 0)")
        .execute(&mut *tx)
        .await?;
    if insert(&mut tx, std::slice::from_ref(&deposit)).await?.is_empty() {
        return as_entered_before(&mut tx, deposit).await;
    }
    if new.is_further_payment != Some(true) {
        refuse_credited_already(&mut tx, &deposit).await?;
    }
    ledger::post(&mut tx, &[deposit.transfer()], now).await?;
    audit::record(&mut tx, staff, "deposit.enter", deposit.id, None, now).await?;
    events::record(&mut tx, &[deposit.event()], now).await?;
    tx.commit().await?;
    Ok(deposit)
}

/// A line and a person may call one payment by different references, so this goes by the amount.
async fn refuse_credited_already(tx: &mut PgConnection, new: &Deposit) -> Result<(), Problem> {
    let credited: Option<DepositId> = sqlx::query_scalar(
        "SELECT id FROM deposits d JOIN statement_matches ON item_id = id AND is_from_line
         WHERE party_id = $1 AND currency = $2 AND amount = $3 AND created_at >= $4
             AND NOT EXISTS (SELECT FROM deposit_reversals WHERE deposit_id = d.id) LIMIT 1",
    )
    .bind(new.party_id)
    .bind(new.currency)
    .bind(new.amount.minor)
    .bind(new.created_at - LONGEST_TRANSIT)
    .fetch_optional(tx)
    .await?;
    let Some(credited) = credited else { return Ok(()) };
    let detail = format!(
        "A bank statement has credited this party with this amount, as {credited}. If this is other money, set `is_further_payment`."
    );
    Err(Problem::new(Code::AlreadyExists, detail))
}

async fn as_entered_before(tx: &mut PgConnection, repeat: Deposit) -> Result<Deposit, Problem> {
    let (currency, amount, reference, created_at): (Currency, Minor, String, DateTime) =
        sqlx::query_as(
            "SELECT currency, amount, reference, created_at FROM deposits WHERE id = $1",
        )
        .bind(repeat.id)
        .fetch_optional(tx)
        .await?
        .ok_or(Problem::new(
            Code::AlreadyExists,
            "A deposit with this `reference` was entered before.",
        ))?;
    if currency.money(amount) != repeat.amount || reference != repeat.reference {
        return Err(Code::IdempotencyKeyReused.into());
    }
    Ok(Deposit { created_at, ..repeat })
}
