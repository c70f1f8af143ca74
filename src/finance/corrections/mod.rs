//! Putting a wallet right. Nothing is ever edited: each correction is a new transfer with a reason.

mod http;

pub use http::routes;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    access::{Staff, audit},
    clock::DateTime,
    events::{self, Event},
    ids::{PartyId, long_id},
    infra::Context,
    ledger::{Posting, Transfer},
    money::{Amount, Currency, Money},
    parties,
    text::Reason,
    web::{Code, Problem, amount_field},
};

long_id!(CorrectionId, "cor");

/// The other side of each is the platform's `fees` account.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, sqlx::Type, ToSchema)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum CorrectionKind {
    /// Adds to the wallet.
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
    let with_values = |sql| {
        sqlx::query_scalar(sql)
            .bind(id)
            .bind(party_id)
            .bind(kind)
            .bind(currency)
            .bind(amount.minor)
            .bind(reason.as_str())
    };

    let mut tx = context.db.begin().await?;
    parties::get(&mut *tx, party_id).await?;
    let inserted: Option<DateTime> =
        with_values("INSERT INTO corrections VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING RETURNING created_at")
            .bind(now)
            .fetch_optional(&mut *tx)
            .await?;
    if inserted.is_none() {
        let created_at =
            with_values("SELECT created_at FROM corrections WHERE (id, party_id, kind, currency, amount, reason) = ($1, $2, $3, $4, $5, $6)")
                .fetch_optional(&mut *tx)
                .await?
                .ok_or(Code::IdempotencyKeyReused)?;
        return Ok(Correction { created_at, ..correction });
    }
    let mut posting = Posting::open(&mut tx, vec![(party_id, currency)]).await?;
    let debt = currency.money(posting.debt((party_id, currency)).unwrap_or(0));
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
    let entry = audit::Entry::new(id).party(party_id).amount(amount).reason(&reason);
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
