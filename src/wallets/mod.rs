//! A party's money, one wallet for each currency, and the ways in and out of it.

pub mod deposits;
mod http;
pub mod payout_accounts;
pub mod withdrawals;
mod withdrawals_http;

use serde::Serialize;
use sqlx::PgExecutor;
use utoipa::ToSchema;

use crate::{
    clock::DateTime,
    ids::PartyId,
    infra::postgres::column,
    ledger::WalletKey,
    money::{Currency, Minor, Money},
    parties::Restriction,
    web::Routes,
};

pub fn routes(routes: &mut Routes) {
    routes.configure(http::routes).configure(withdrawals_http::routes);
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Wallet {
    pub currency: Currency,
    /// What the party can bid or withdraw.
    pub available: Money,
    /// What its accepted bids hold.
    pub held: Money,
}

/// A party's wallets, by currency code.
pub async fn of_party(db: impl PgExecutor<'_>, party: PartyId) -> sqlx::Result<Vec<Wallet>> {
    Ok(of_parties(db, &[party]).await?.into_iter().map(|(_, wallet)| wallet).collect())
}

/// These parties' wallets, by party and currency code.
pub async fn of_parties(
    db: impl PgExecutor<'_>,
    parties: &[PartyId],
) -> sqlx::Result<Vec<(PartyId, Wallet)>> {
    let rows = sqlx::query!(
        "SELECT party_id, currency, available, held FROM wallets WHERE party_id = ANY($1) ORDER BY 1, 2",
        parties as _,
    )
    .fetch_all(db)
    .await?;
    let wallets = rows.into_iter().map(|row| {
        let [available, held] = [row.available, row.held].map(|minor| row.currency.money(minor));
        (row.party_id, Wallet { currency: row.currency, available, held })
    });
    Ok(wallets.collect())
}

/// Whether a party could pay, as of a moment ago.
#[derive(Clone, Copy, Debug)]
pub struct Standing {
    pub available: Minor,
    pub restriction: Option<Restriction>,
}

/// The standing of each wallet, in order, without locking it.
pub async fn standings(
    db: impl PgExecutor<'_>,
    keys: &[WalletKey],
    now: DateTime,
) -> sqlx::Result<Vec<Standing>> {
    sqlx::query_as!(
        Standing,
        r#"SELECT coalesce((SELECT available FROM wallets WHERE party_id = k.party_id AND currency = k.currency), 0)
                   AS "available!",
               (SELECT restriction FROM restricted_parties($3) WHERE id = k.party_id) AS "restriction?: Restriction"
           FROM unnest($1::bigint[], $2::text[]) WITH ORDINALITY AS k (party_id, currency, position)
           ORDER BY position"#,
        column(keys, |key| key.0) as _,
        column(keys, |key| key.1) as _,
        now,
    )
    .fetch_all(db)
    .await
}
