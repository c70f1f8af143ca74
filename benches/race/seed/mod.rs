//! Fills Fullbook's database by SQL, which takes seconds where the API would take hours.
//!
//! Parties and listings are known here by number. The race's investors come first, then its
//! borrower.

use anyhow::Result;
use fullbook::ids::{ListingId, PartyId};
use sqlx::AssertSqlSafe;

use crate::design::{INVESTORS, LISTINGS, ROOMY_CENTS, WALLET_CENTS, Workload};
use crate::measure::{BID_CENTS, Crowd};
use crate::stage::{Database, Stage};

const BORROWER: usize = INVESTORS;

/// The race's investors and listings.
pub async fn market(database: &Database) -> Result<()> {
    sqlx::raw_sql(include_str!("market.sql")).execute(&database.pool).await?;
    let calls = format!(
        "CALL seed.add_parties(0, {INVESTORS} + 1, {WALLET_CENTS}, now());
         CALL seed.add_listings(0, 1, {BID_CENTS}, {BORROWER});
         CALL seed.add_listings(1, {LISTINGS} - 1, {ROOMY_CENTS}, {BORROWER});
         ANALYZE parties, wallets, deposits, transfers, listings"
    );
    sqlx::raw_sql(AssertSqlSafe(calls)).execute(&database.pool).await?;
    Ok(())
}

pub async fn crowd(stage: &Stage, database: &Database, workload: Workload) -> Result<Crowd> {
    let investors: Vec<PartyId> =
        sqlx::query_scalar("SELECT seed.party(generate_series(0, $1 - 1))")
            .bind(INVESTORS as i32)
            .fetch_all(&database.pool)
            .await?;
    let numbers = workload.listings();
    let listings: Vec<ListingId> =
        sqlx::query_scalar("SELECT seed.listing(generate_series($1, $2 - 1))")
            .bind(numbers.start as i32)
            .bind(numbers.end as i32)
            .fetch_all(&database.pool)
            .await?;
    let with_path = |id: ListingId| (id.number(), format!("/v1/listings/{id}/bids"));
    Ok(Crowd {
        bearers: investors.into_iter().map(|id| stage.token(id)).collect(),
        listings: listings.into_iter().map(with_path).collect(),
    })
}
