//! Reading and writing a listing's row.

use sqlx::{PgConnection, PgExecutor};

use super::{Listing, Status, Terms};
use crate::{
    access::Caller,
    clock::DateTime,
    ids::{ListingId, PartyId},
    web::Problem,
};

pub async fn find_all(db: impl PgExecutor<'_>, ids: &[ListingId]) -> sqlx::Result<Vec<Listing>> {
    sqlx::query_as("SELECT * FROM listings WHERE id = ANY($1)").bind(ids).fetch_all(db).await
}

/// The listing, unless the caller may not know of it.
pub async fn get(
    db: impl PgExecutor<'_>,
    id: ListingId,
    caller: &Caller,
) -> Result<Listing, Problem> {
    let listing: Option<Listing> =
        sqlx::query_as("SELECT * FROM listings WHERE id = $1").bind(id).fetch_optional(db).await?;
    listing
        .filter(|listing| listing.is_visible_to(caller))
        .ok_or_else(|| Problem::not_found("listing"))
}

/// Whoever changes a listing or its bids takes this lock first.
pub async fn lock(tx: &mut PgConnection, id: ListingId) -> Result<Listing, Problem> {
    let listing = sqlx::query_as("SELECT * FROM listings WHERE id = $1 FOR NO KEY UPDATE")
        .bind(id)
        .fetch_optional(tx)
        .await?;
    listing.ok_or_else(|| Problem::not_found("listing"))
}

/// Locks a listing for an action that only its borrower may take.
pub async fn lock_own(
    tx: &mut PgConnection,
    id: ListingId,
    borrower: PartyId,
) -> Result<Listing, Problem> {
    // Checked before locking, so that a stranger cannot queue up on a listing in a rush.
    let listing = sqlx::query_as(
        "SELECT * FROM listings WHERE id = $1 AND borrower_id = $2 FOR NO KEY UPDATE",
    )
    .bind(id)
    .bind(borrower)
    .fetch_optional(tx)
    .await?;
    listing.ok_or_else(|| Problem::not_found("listing of yours"))
}

/// Creates a draft, or replaces its terms.
pub(super) async fn save_draft(
    tx: &mut PgConnection,
    id: ListingId,
    borrower: PartyId,
    terms: &Terms,
    now: DateTime,
) -> sqlx::Result<Listing> {
    sqlx::query_as(
        "INSERT INTO listings (id, borrower_id, created_at, title, currency, amount, min_bid, bid_step,
             max_per_investor, one_bid_per_investor, min_funding, annual_rate, term_months, repayment,
             rounding, opens_at, closes_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17)
         ON CONFLICT (id) DO UPDATE SET (title, currency, amount, min_bid, bid_step, max_per_investor,
             one_bid_per_investor, min_funding, annual_rate, term_months, repayment, rounding, opens_at,
             closes_at) = ($4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17)
         RETURNING *",
    )
    .bind(id)
    .bind(borrower)
    .bind(now)
    .bind(&terms.title)
    .bind(terms.currency)
    .bind(terms.rules.amount)
    .bind(terms.rules.min_bid)
    .bind(terms.rules.bid_step)
    .bind(terms.rules.max_per_investor)
    .bind(terms.rules.one_bid_per_investor)
    .bind(terms.min_funding)
    .bind(terms.annual_rate)
    .bind(terms.term_months)
    .bind(terms.repayment)
    .bind(terms.rounding)
    .bind(terms.opens_at)
    .bind(terms.closes_at)
    .fetch_one(tx)
    .await
}

pub async fn set_status(
    tx: &mut PgConnection,
    id: ListingId,
    status: Status,
) -> sqlx::Result<Listing> {
    sqlx::query_as("UPDATE listings SET status = $2 WHERE id = $1 RETURNING *")
        .bind(id)
        .bind(status)
        .fetch_one(tx)
        .await
}
