//! How a listing's funding ends: it is cancelled, it expires, or it is paid out.
//!
//! Each ending is one transaction under the listing's lock, which sets `closed_at` and moves every
//! hold. The settler takes the same lock, so a bid is either among those holds or is rejected.

mod deadline;
mod http;
mod payout;
mod release;

pub use deadline::spawn_closer;
pub use http::routes;
pub use payout::disburse;
pub use release::{Canceller, cancel};
use sqlx::PgConnection;

use crate::{
    clock::DateTime,
    ids::ListingId,
    listings::{Listing, Status},
};

/// Gives a locked listing its new status, and stops its bids. One that ends unfunded has raised nothing.
async fn close(
    tx: &mut PgConnection,
    id: ListingId,
    status: Status,
    now: DateTime,
) -> sqlx::Result<Listing> {
    sqlx::query_as(
        "UPDATE listings SET status = $2, closed_at = coalesce(closed_at, $3),
             raised = CASE WHEN $2 IN ('cancelled', 'expired') THEN 0 ELSE raised END,
             returned = CASE WHEN $2 IN ('cancelled', 'expired') THEN raised END
         WHERE id = $1 RETURNING *",
    )
    .bind(id)
    .bind(status)
    .bind(now)
    .fetch_one(tx)
    .await
}
