//! Money that has arrived at the bank for a party.

use chrono::NaiveDate;
use serde::Serialize;
use sqlx::PgConnection;
use utoipa::ToSchema;

use crate::{
    access::audit,
    clock::DateTime,
    events::Event,
    ids::{PartyId, long_id},
    infra::postgres::column,
    ledger::Transfer,
    money::{Currency, Money},
    web::Problem,
};

long_id!(DepositId, "dep");

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Deposit {
    pub id: DepositId,
    pub party_id: PartyId,
    pub amount: Money,
    pub currency: Currency,
    pub reference: String,
    pub created_at: DateTime,
    /// The day on which the bank booked it, if a statement credited it.
    #[schema(required)]
    pub booked_on: Option<NaiveDate>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Hand,
    StatementLine,
    /// A wallet's balance when a book was imported.
    Opening,
}

impl Deposit {
    pub fn transfer(&self) -> Transfer {
        Transfer::deposit(self.party_id, self.amount, self.id.0)
    }

    pub fn event(&self) -> Event {
        Event::new("deposit.received", self).for_parties([self.party_id])
    }

    pub fn audit_entry(&self) -> audit::Entry {
        let entry = audit::Entry::new(self.id).party(self.party_id).amount(self.amount);
        entry.reference(self.reference.as_str())
    }
}

/// Stores those whose id and reference are new, and returns their ids. The caller posts their transfers.
pub async fn insert(
    tx: &mut PgConnection,
    deposits: &[Deposit],
    origin: Origin,
) -> sqlx::Result<Vec<DepositId>> {
    sqlx::query_scalar!(
        "INSERT INTO deposits (id, party_id, currency, amount, reference, created_at, is_from_line, booked_on, is_opening)
         SELECT unnest($1::uuid[]), unnest($2::bigint[]), unnest($3::text[]), unnest($4::bigint[]),
             unnest($5::text[]), unnest($6::timestamptz[]), $7, unnest($8::date[]), $9
         ON CONFLICT DO NOTHING RETURNING id",
        column(deposits, |deposit| deposit.id) as _,
        column(deposits, |deposit| deposit.party_id) as _,
        column(deposits, |deposit| deposit.currency) as _,
        &column(deposits, |deposit| deposit.amount.minor),
        column(deposits, |deposit| deposit.reference.as_str()) as _,
        &column(deposits, |deposit| deposit.created_at),
        origin == Origin::StatementLine,
        column(deposits, |deposit| deposit.booked_on) as _,
        origin == Origin::Opening,
    )
    .fetch_all(tx)
    .await
}

pub async fn get(tx: &mut PgConnection, id: DepositId) -> Result<Deposit, Problem> {
    find(tx, id).await?.ok_or_else(|| Problem::not_found("deposit"))
}

pub async fn find(tx: &mut PgConnection, id: DepositId) -> sqlx::Result<Option<Deposit>> {
    sqlx::query!(
        "SELECT party_id, currency, amount, reference, created_at, booked_on FROM deposits WHERE id = $1",
        id as _
    )
    .map(|row| Deposit {
        id,
        party_id: row.party_id,
        amount: row.currency.money(row.amount),
        currency: row.currency,
        reference: row.reference,
        created_at: row.created_at,
        booked_on: row.booked_on,
    })
    .fetch_optional(tx)
    .await
}
