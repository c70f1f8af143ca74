//! Money that has arrived at the bank for a party.

use serde::Serialize;
use sqlx::PgConnection;
use utoipa::ToSchema;

use crate::{
    clock::DateTime,
    events::Event,
    ids::{PartyId, long_id},
    infra::postgres::column,
    ledger::Transfer,
    money::{Currency, Money},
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
}

impl Deposit {
    pub fn transfer(&self) -> Transfer {
        Transfer::deposit(self.party_id, self.amount, self.id.0)
    }

    pub fn event(&self) -> Event {
        Event::new("deposit.received", self).for_parties([self.party_id])
    }
}

/// Stores those whose id and reference are new, and returns their ids. The caller posts their transfers.
pub async fn insert(tx: &mut PgConnection, deposits: &[Deposit]) -> sqlx::Result<Vec<DepositId>> {
    sqlx::query_scalar(
        "INSERT INTO deposits (id, party_id, currency, amount, reference, created_at)
         SELECT unnest($1::uuid[]), unnest($2::bigint[]), unnest($3::text[]), unnest($4::bigint[]),
             unnest($5::text[]), unnest($6::timestamptz[])
         ON CONFLICT DO NOTHING RETURNING id",
    )
    .bind(column(deposits, |deposit| deposit.id))
    .bind(column(deposits, |deposit| deposit.party_id))
    .bind(column(deposits, |deposit| deposit.currency))
    .bind(column(deposits, |deposit| deposit.amount.minor))
    .bind(column(deposits, |deposit| deposit.reference.as_str()))
    .bind(column(deposits, |deposit| deposit.created_at))
    .fetch_all(tx)
    .await
}
