//! Deposits that finance enters by hand, before a statement shows them.

use serde::Deserialize;
use sqlx::PgConnection;
use utoipa::ToSchema;

use super::{items::LONGEST_TRANSIT, lock};
use crate::{
    access::{Staff, audit},
    events,
    ids::PartyId,
    infra::Context,
    ledger,
    money::{Amount, Currency},
    parties,
    text::{Label, Reason},
    wallets::deposits::{self, Deposit, DepositId, Origin},
    web::{Code, Problem, amount_field},
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"amount": "5000.00", "currency": "EUR", "reference": "SEPA-20300131-0042"})))]
pub struct NewDeposit {
    pub amount: Amount,
    pub currency: Currency,
    /// The bank's reference for this payment. No two deposits have the same, in any letter case.
    #[schema(inline)]
    pub reference: Label,
    /// Needed if a statement has credited the party with this amount in the last 14 days.
    pub is_further_payment: Option<bool>,
    /// Why it is entered by hand. It goes into the audit log.
    #[schema(inline)]
    pub reason: Option<Reason>,
}

/// Enters a deposit by hand, once for each idempotency `key`.
pub async fn enter(
    context: &Context,
    staff: &Staff,
    party_id: PartyId,
    key: &str,
    new: NewDeposit,
) -> Result<Deposit, Problem> {
    let amount = new.currency.money(amount_field("amount", new.amount, new.currency)?);
    let mut tx = lock::shared(context, new.reference.as_str()).await?;
    let now = context.clock.now();
    let deposit = Deposit {
        id: DepositId::derive(staff.id, party_id, key),
        party_id,
        amount,
        currency: new.currency,
        reference: new.reference.as_str().to_owned(),
        created_at: now,
        booked_on: None,
    };
    parties::get(&mut *tx, party_id).await?;
    let is_new =
        !deposits::insert(&mut tx, std::slice::from_ref(&deposit), Origin::Hand).await?.is_empty();
    if !is_new && let Some(earlier) = deposits::find(&mut tx, deposit.id).await? {
        let is_repeat = earlier.amount == amount && earlier.reference == deposit.reference;
        return if is_repeat { Ok(earlier) } else { Err(Code::IdempotencyKeyReused.into()) };
    }
    refuse_known_reference(&mut tx, &deposit).await?;
    if new.is_further_payment != Some(true) {
        refuse_credited_amount(&mut tx, &deposit).await?;
    }
    ledger::post(&mut tx, &[deposit.transfer()], now).await?;
    let entry = deposit.audit_entry().reason(new.reason.as_ref());
    audit::record_entries(&mut tx, staff, "deposit.enter", &[entry], now).await?;
    events::record(&mut tx, &[deposit.event()], now).await?;
    tx.commit().await?;
    Ok(deposit)
}

/// One payment is credited once: no other deposit may have its reference, or be shown by a line that has.
async fn refuse_known_reference(tx: &mut PgConnection, new: &Deposit) -> Result<(), Problem> {
    let earlier = sqlx::query!(
        r#"SELECT id AS "id!: DepositId", party_id AS "party_id!: PartyId" FROM (
               SELECT i.id, i.party_id FROM statement_lines l JOIN shown_items i ON line_id = l.id AND kind = 'deposit'
               WHERE in_capitals(bank_references) @> ARRAY[in_capitals($2::text)] AND l.amount > 0 AND bank_references <> '{}'
               UNION ALL
               SELECT id, party_id FROM deposits
               WHERE reference = $2 OR in_capitals(reference) = in_capitals($2::text) AND NOT is_from_line
           ) found WHERE id <> $1"#,
        new.id as _,
        new.reference
    );
    let Some(earlier) = earlier.fetch_optional(tx).await? else { return Ok(()) };
    let detail = format!(
        "The payment with this `reference` was credited before, as {} for {}.",
        earlier.id, earlier.party_id
    );
    Err(Problem::new(Code::AlreadyExists, detail))
}

/// A line and a person may call one payment by different references, so this goes by the amount.
async fn refuse_credited_amount(tx: &mut PgConnection, new: &Deposit) -> Result<(), Problem> {
    let credited = sqlx::query_scalar!(
        "SELECT id FROM deposits d
         WHERE party_id = $1 AND currency = $2 AND amount = $3 AND created_at >= $4 AND is_from_line
             AND NOT EXISTS (SELECT FROM standing_reversals WHERE deposit_id = d.id) LIMIT 1",
        new.party_id as _,
        new.currency as _,
        new.amount.minor,
        new.created_at - LONGEST_TRANSIT
    );
    let Some(credited) = credited.fetch_optional(tx).await? else { return Ok(()) };
    let detail = format!(
        "A bank statement has credited this party with this amount, as {credited}. If this is other money, set `is_further_payment`."
    );
    Err(Problem::new(Code::AlreadyExists, detail))
}
