//! Fills Fullbook's database by SQL, which takes seconds where the API would take hours. The
//! result has to reconcile.
//!
//! Parties and listings are known here by number. The race's come first.

mod bids;
mod history;

use std::ops::Range;

use anyhow::Result;
use fullbook::ids::{ListingId, PartyId};

pub use self::{
    bids::Bids,
    history::{BIG_LISTING, BIG_LOAN, History, Size},
};
use crate::{
    database::Database,
    design::{INVESTORS, LISTINGS, ROOMY_CENTS, WALLET_CENTS},
    measure::{BID_CENTS, Bidders},
    stage::Stage,
};

/// Has far more bids than any other party. `seed.bids` knows this number too.
pub const HEAVY_INVESTOR: i64 = -1;
/// Has the listings that the benchmark bids on, and bids on none.
pub const BORROWER: i64 = -2;

/// The race's investors and listings.
pub async fn market(database: &Database) -> Result<()> {
    smallest_market(database).await?;
    grow_market(database).await?;
    database.execute("ANALYZE parties, wallets, deposits, transfers, listings").await
}

/// Of the race's investors only the first, and of its roomy listings only the first.
pub async fn smallest_market(database: &Database) -> Result<()> {
    database.execute(include_str!("procedures.sql")).await?;
    let calls = format!(
        "CALL seed.add_parties({BORROWER}, 2, {ROOMY_CENTS});
         CALL seed.add_listings(0, 1, {BID_CENTS}, {BORROWER})"
    );
    database.execute(calls).await?;
    add_parties(database, 0..1).await?;
    add_listings(database, 1..2, Some(BORROWER)).await
}

/// Adds what `smallest_market` leaves out.
pub async fn grow_market(database: &Database) -> Result<()> {
    add_parties(database, 1..INVESTORS).await?;
    add_listings(database, 2..LISTINGS, Some(BORROWER)).await
}

pub async fn add_parties(database: &Database, numbers: Range<usize>) -> Result<()> {
    let (first, count) = (numbers.start, numbers.len());
    database.execute(format!("CALL seed.add_parties({first}, {count}, {WALLET_CENTS})")).await
}

pub async fn add_listings(
    database: &Database,
    numbers: Range<usize>,
    borrower: Option<i64>,
) -> Result<()> {
    let (first, count) = (numbers.start, numbers.len());
    let borrower = borrower.map_or("NULL".into(), |number| number.to_string());
    database
        .execute(format!("CALL seed.add_listings({first}, {count}, {ROOMY_CENTS}, {borrower})"))
        .await
}

pub async fn party(database: &Database, number: i64) -> Result<PartyId> {
    Ok(sqlx::query_scalar("SELECT seed.party($1)").bind(number).fetch_one(&database.pool).await?)
}

pub async fn listing(database: &Database, number: usize) -> Result<ListingId> {
    Ok(listings(database, number..number + 1).await?[0])
}

async fn listings(database: &Database, numbers: Range<usize>) -> Result<Vec<ListingId>> {
    let query = sqlx::query_scalar("SELECT seed.listing(generate_series($1, $2 - 1))");
    Ok(query.bind(numbers.start as i64).bind(numbers.end as i64).fetch_all(&database.pool).await?)
}

pub async fn investors(database: &Database) -> Result<Vec<PartyId>> {
    let query = sqlx::query_scalar("SELECT seed.party(generate_series(0, $1 - 1))");
    Ok(query.bind(INVESTORS as i64).fetch_all(&database.pool).await?)
}

/// The race's investors, before these listings.
pub async fn bidders(stage: &Stage, database: &Database, numbers: Range<usize>) -> Result<Bidders> {
    let with_path = |id: ListingId| (id.number(), format!("/v1/listings/{id}/bids"));
    Ok(Bidders {
        bearers: investors(database).await?.into_iter().map(|id| stage.token(id)).collect(),
        listings: listings(database, numbers).await?.into_iter().map(with_path).collect(),
    })
}
