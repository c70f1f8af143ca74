//! How a listing's funding ends: it is cancelled, it expires, or it is disbursed.
//!
//! Each ending is one transaction under the listing's lock, which sets `closed_at` and moves every
//! hold. The settler takes the same lock, so a bid is either among those holds or is rejected.

mod deadline;
mod disbursement;
mod http;
mod release;

pub use deadline::{Closer, disburse_by};
pub use disbursement::{disburse, reflection_end};
pub use http::routes;
pub use release::{cancel, release};
use sqlx::PgConnection;

use crate::{
    clock::DateTime,
    ids::ListingId,
    listings::{Listing, Status, query_listings},
};

/// Gives a locked listing its new status, and stops its bids. If it ends without a loan, its
/// `raised` amount moves to `returned`.
async fn close(
    tx: &mut PgConnection,
    id: ListingId,
    status: Status,
    now: DateTime,
) -> sqlx::Result<Listing> {
    query_listings!(
        "UPDATE listings SET status = $2, closed_at = coalesce(closed_at, $3),
             raised = CASE WHEN $2::listing_status IN ('cancelled', 'expired') THEN 0 ELSE raised END,
             returned = CASE WHEN $2 IN ('cancelled', 'expired') THEN raised END
         WHERE id = $1 RETURNING *",
        id as _,
        status as _,
        now,
    )
    .fetch_one(tx)
    .await
}
