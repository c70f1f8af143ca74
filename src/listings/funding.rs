//! A listing's raised amount, and the status that follows from it.

use sqlx::PgConnection;

use super::{BidRules, Status, store};
use crate::{
    events::Event, ids::ListingId, infra::postgres::column, ledger::Locking, money::Minor,
};

/// As much of a locked listing as settling or cancelling a bid needs.
#[derive(Clone, Copy, Debug, sqlx::FromRow)]
pub struct Funding {
    pub id: ListingId,
    #[sqlx(flatten)]
    pub rules: BidRules,
    pub raised: Minor,
    pub reflection_seconds: i32,
    /// Approved, and not closed yet.
    pub takes_bids: bool,
    /// As it was when locked.
    status: Status,
}

macro_rules! lock_listings {
    ($locking:literal) => {
        concat!(
            "SELECT l.* FROM unnest($1::bigint[]) AS k (id), LATERAL (
                SELECT id, amount, min_bid, bid_step, max_per_investor, one_bid_per_investor, raised,
                    reflection_seconds, approved_at IS NOT NULL AND closed_at IS NULL AS takes_bids, status
                FROM listings WHERE id = k.id FOR NO KEY UPDATE ",
            $locking,
            ") l"
        )
    };
}

impl Funding {
    pub async fn lock(
        tx: &mut PgConnection,
        mut ids: Vec<ListingId>,
        locking: Locking,
    ) -> sqlx::Result<Vec<Self>> {
        ids.sort_unstable();
        ids.dedup();
        let query = match locking {
            Locking::Wait => lock_listings!(""),
            Locking::Skip => lock_listings!("SKIP LOCKED"),
        };
        sqlx::query_as(query).bind(ids).fetch_all(tx).await
    }

    pub fn remaining(&self) -> Minor {
        self.rules.amount - self.raised
    }

    fn status_now(&self) -> Status {
        match (self.takes_bids, self.remaining()) {
            (false, _) => self.status,
            (true, 0) => Status::Funded,
            (true, _) => Status::Open,
        }
    }

    /// Writes the raised amounts. Returns the news of each listing whose status changed with it.
    pub async fn save(tx: &mut PgConnection, listings: &[Self]) -> sqlx::Result<Vec<Event>> {
        sqlx::query(
            "UPDATE listings l SET raised = f.raised, status = f.status
             FROM unnest($1::bigint[], $2::bigint[], $3::listing_status[]) AS f (id, raised, status)
             WHERE l.id = f.id",
        )
        .bind(column(listings, |listing| listing.id))
        .bind(column(listings, |listing| listing.raised))
        .bind(column(listings, Self::status_now))
        .execute(&mut *tx)
        .await?;

        let mut news = Vec::new();
        for changed in listings.iter().filter(|listing| listing.status_now() != listing.status) {
            let kinds: &[&str] = match (changed.status, changed.status_now()) {
                (Status::Scheduled, Status::Funded) => &["listing.opened", "listing.funded"],
                (Status::Scheduled, _) => &["listing.opened"],
                (_, Status::Funded) => &["listing.funded"],
                _ => &["listing.reopened"],
            };
            for listing in store::find_all(&mut *tx, &[changed.id]).await? {
                news.extend(kinds.iter().map(|kind| listing.event(kind)));
            }
        }
        Ok(news)
    }
}
