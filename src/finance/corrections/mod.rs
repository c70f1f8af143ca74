//! Credits or charges a wallet, or forgives a debt. Each correction is a new transfer with a reason,
//! and is paid only from the platform's own money.

mod http;
pub mod list;

pub use http::routes;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use utoipa::ToSchema;

use super::client_money;
use crate::{
    access::{Staff, audit},
    clock::DateTime,
    events::{self, Event},
    ids::{PartyId, long_id},
    infra::{Context, postgres::allow_long_transaction},
    ledger::{Posting, Transfer},
    money::{Amount, Currency, Money},
    parties,
    text::Reason,
    web::{Code, Problem, amount_field},
};

long_id!(CorrectionId, "cor");

/// The other side of each is the platform's `fees` account.
#[derive(
    Clone, Copy, Debug, Serialize, Deserialize, sqlx::Type, strum::IntoStaticStr, ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CorrectionKind {
    /// Adds to the wallet. Refused if the platform's own money does not cover it.
    Credit,
    /// Takes from what the wallet has available.
    Charge,
    /// Forgives debt.
    DebtWriteOff,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"kind": "credit", "amount": "12.50", "currency": "EUR", "reason": "Fee charged twice"})))]
pub struct NewCorrection {
    pub kind: CorrectionKind,
    pub amount: Amount,
    pub currency: Currency,
    #[schema(inline)]
    pub reason: Reason,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Correction {
    pub id: CorrectionId,
    pub party_id: PartyId,
    pub kind: CorrectionKind,
    pub amount: Money,
    pub currency: Currency,
    pub reason: String,
    pub created_at: DateTime,
}

/// Posts a correction, once for each idempotency `key`.
pub async fn post(
    context: &Context,
    staff: &Staff,
    party_id: PartyId,
    key: &str,
    new: NewCorrection,
) -> Result<Correction, Problem> {
    let NewCorrection { kind, amount, currency, reason } = new;
    let (id, now) = (CorrectionId::derive(staff.id, party_id, key), context.clock.now());
    let amount = currency.money(amount_field("amount", amount, currency)?);
    let correction = Correction {
        id,
        party_id,
        kind,
        amount,
        currency,
        reason: reason.as_str().to_owned(),
        created_at: now,
    };
    let mut tx = context.db.begin().await?;
    parties::get(&mut *tx, party_id).await?;
    if !insert(&mut tx, &correction).await? {
        return posted_before(&mut tx, correction).await;
    }
    let mut posting = Posting::open(&mut tx, vec![(party_id, currency)]).await?;
    let debt = currency.money(posting.debt((party_id, currency)).unwrap_or(0));
    if matches!(kind, CorrectionKind::Credit) {
        let own_money = lock_own_money(&mut tx, currency).await?;
        refuse_spending_client_money(amount, debt, own_money)?;
    }
    posting.add(match kind {
        CorrectionKind::Credit => Transfer::correction_credit(party_id, amount, id.0),
        CorrectionKind::Charge => Transfer::correction_charge(party_id, amount, id.0),
        CorrectionKind::DebtWriteOff if amount.minor > debt.minor => {
            let detail = format!("is more than the debt of {debt} {currency}");
            return Err(Problem::invalid("amount", detail));
        }
        CorrectionKind::DebtWriteOff => Transfer::debt_write_off(party_id, amount, id.0),
    })?;
    posting.write(&mut tx, now).await?;
    let entry = audit::Entry::new(id).party(party_id).amount(amount);
    let entry = entry.reference(<&str>::from(kind)).reason(&reason);
    audit::record_entries(&mut tx, staff, "correction.post", &[entry], now).await?;
    events::record(
        &mut tx,
        &[Event::new("correction.posted", &correction).for_parties([party_id])],
        now,
    )
    .await?;
    tx.commit().await?;
    Ok(correction)
}

/// Returns whether the correction is new.
async fn insert(tx: &mut PgConnection, correction: &Correction) -> sqlx::Result<bool> {
    let inserted = sqlx::query!(
        "INSERT INTO corrections (id, party_id, kind, currency, amount, reason, created_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING",
        correction.id as _,
        correction.party_id as _,
        correction.kind as _,
        correction.currency as _,
        correction.amount.minor,
        correction.reason,
        correction.created_at,
    )
    .execute(tx)
    .await?;
    Ok(inserted.rows_affected() == 1)
}

async fn posted_before(tx: &mut PgConnection, repeat: Correction) -> Result<Correction, Problem> {
    let created_at = sqlx::query_scalar!(
        "SELECT created_at FROM corrections WHERE (id, kind, currency, amount, reason) = ($1, $2, $3, $4, $5)",
        repeat.id as _,
        repeat.kind as _,
        repeat.currency as _,
        repeat.amount.minor,
        repeat.reason,
    )
    .fetch_optional(tx)
    .await?;
    Ok(Correction { created_at: created_at.ok_or(Code::IdempotencyKeyReused)?, ..repeat })
}

/// Credits in one currency wait for each other from here, so two cannot spend the same money.
async fn lock_own_money(tx: &mut PgConnection, currency: Currency) -> sqlx::Result<Decimal> {
    sqlx::query!(
        "SELECT FROM pg_advisory_xact_lock('corrections'::regclass::int, hashtext($1))",
        currency.code(),
    )
    .execute(&mut *tx)
    .await?;
    allow_long_transaction(tx).await?;
    client_money::own_money(tx, currency).await
}

/// The part of a credit that pays the party's debt adds nothing to what is due to clients.
fn refuse_spending_client_money(credit: Money, debt: Money, own: Decimal) -> Result<(), Problem> {
    let (currency, spent) = (credit.currency, credit.minor - debt.minor);
    if spent <= 0 || currency.to_major(spent) <= own {
        return Ok(());
    }
    let detail = format!(
        "This credit would spend client money: the platform's own money in the account is {own} {currency}. \
         Check the amount, or pay money in and assign its statement line to `own_funds`."
    );
    Err(Problem::new(Code::InvalidState, detail))
}
