//! Reading and writing a listing's row.

use sqlx::{PgConnection, PgExecutor};

use super::{Listing, Status, Terms};
use crate::{
    access::Caller,
    clock::DateTime,
    ids::{ListingId, PartyId},
    web::Problem,
};

/// Like `sqlx::query!`, for a statement that returns every column of `listings`, and gives
/// `Listing`s. `query_as!` cannot fill nested structs.
macro_rules! query_listings {
    ($sql:literal $($arguments:tt)*) => {
        sqlx::query!($sql $($arguments)*).map(|row| $crate::listings::Listing {
            id: row.id,
            borrower_id: row.borrower_id,
            status: row.status,
            terms: $crate::listings::Terms {
                title: row.title,
                currency: row.currency,
                rules: $crate::listings::BidRules {
                    amount: row.amount,
                    min_bid: row.min_bid,
                    bid_step: row.bid_step,
                    max_per_investor: row.max_per_investor,
                    one_bid_per_investor: row.one_bid_per_investor,
                },
                min_funding: row.min_funding,
                annual_rate: row.annual_rate,
                term_months: row.term_months,
                repayment: row.repayment,
                rounding: row.rounding,
                opens_at: row.opens_at,
                closes_at: row.closes_at,
            },
            raised: row.raised,
            reflection_seconds: row.reflection_seconds,
            origination_fee: row.origination_fee,
            servicing_fee: row.servicing_fee,
            requires_ticket: row.requires_ticket,
            manual_share: row.manual_share,
            collection: row.collection,
            late_rate: row.late_rate,
            late_fee: row.late_fee,
            grace_days: row.grace_days,
            market: $crate::listings::MarketTerms {
                tradable: row.tradable,
                seller_fee: row.seller_fee,
                min_premium: row.min_premium,
                max_premium: row.max_premium,
            },
            grade: row.grade,
            decline_reason: row.decline_reason,
            created_at: row.created_at,
            approved_at: row.approved_at,
            closed_at: row.closed_at,
        })
    };
}
pub(crate) use query_listings;

pub async fn find_all(db: impl PgExecutor<'_>, ids: &[ListingId]) -> sqlx::Result<Vec<Listing>> {
    query_listings!("SELECT * FROM listings WHERE id = ANY($1)", ids as _).fetch_all(db).await
}

/// A listing that the caller may not see is `not_found`.
pub async fn get(
    db: impl PgExecutor<'_>,
    id: ListingId,
    caller: &Caller,
) -> Result<Listing, Problem> {
    let listing =
        query_listings!("SELECT * FROM listings WHERE id = $1", id as _).fetch_optional(db).await?;
    listing
        .filter(|listing| listing.is_visible_to(caller))
        .ok_or_else(|| Problem::not_found("listing"))
}

/// Whoever changes a listing or its bids takes this lock first.
pub async fn lock(tx: &mut PgConnection, id: ListingId) -> Result<Listing, Problem> {
    let listing =
        query_listings!("SELECT * FROM listings WHERE id = $1 FOR NO KEY UPDATE", id as _)
            .fetch_optional(tx)
            .await?;
    listing.ok_or_else(|| Problem::not_found("listing"))
}

/// Locks a listing that has been paid out. So it never waits for one that is taking bids.
pub async fn lock_loan(tx: &mut PgConnection, id: ListingId) -> sqlx::Result<Option<Listing>> {
    query_listings!(
        "SELECT * FROM listings WHERE id = $1 AND status::text IN ('repaying', 'repaid', 'written_off') FOR NO KEY UPDATE",
        id as _
    )
    .fetch_optional(tx)
    .await
}

/// Locks a listing for an action that only its borrower may take.
pub async fn lock_own(
    tx: &mut PgConnection,
    id: ListingId,
    borrower: PartyId,
) -> Result<Listing, Problem> {
    // The borrower is in the filter, so that another party never waits for a busy listing's lock.
    let listing = query_listings!(
        "SELECT * FROM listings WHERE id = $1 AND borrower_id = $2 FOR NO KEY UPDATE",
        id as _,
        borrower as _,
    )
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
    query_listings!(
        "INSERT INTO listings (id, borrower_id, created_at, title, currency, amount, min_bid, bid_step,
             max_per_investor, one_bid_per_investor, min_funding, annual_rate, term_months, repayment,
             rounding, opens_at, closes_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17)
         ON CONFLICT (id) DO UPDATE SET (title, currency, amount, min_bid, bid_step, max_per_investor,
             one_bid_per_investor, min_funding, annual_rate, term_months, repayment, rounding, opens_at,
             closes_at) = ($4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17)
         RETURNING *",
        id as _,
        borrower as _,
        now,
        terms.title,
        terms.currency as _,
        terms.rules.amount,
        terms.rules.min_bid,
        terms.rules.bid_step,
        terms.rules.max_per_investor,
        terms.rules.one_bid_per_investor,
        terms.min_funding,
        terms.annual_rate as _,
        terms.term_months,
        terms.repayment as _,
        terms.rounding as _,
        terms.opens_at,
        terms.closes_at,
    )
    .fetch_one(tx)
    .await
}

pub async fn set_status(
    tx: &mut PgConnection,
    id: ListingId,
    status: Status,
) -> sqlx::Result<Listing> {
    query_listings!(
        "UPDATE listings SET status = $2 WHERE id = $1 RETURNING *",
        id as _,
        status as _
    )
    .fetch_one(tx)
    .await
}
