//! A listing's raised amount, and the status that follows from it.

use sqlx::PgConnection;

use super::{BidRules, Status, store};
use crate::{
    events::Event,
    ids::ListingId,
    infra::{Writes, postgres::column},
    ledger::Locking,
    money::Minor,
};

/// As much of a listing as settling or cancelling a bid needs.
#[derive(Clone, Copy, Debug, sqlx::FromRow)]
pub struct Funding {
    pub id: ListingId,
    #[sqlx(flatten)]
    pub rules: BidRules,
    pub raised: Minor,
    pub reflection_seconds: i32,
    /// Approved, and not closed yet.
    pub takes_bids: bool,
    /// As Postgres had them.
    raised_before: Minor,
    status: Status,
}

macro_rules! lock_listings {
    ($locking:literal) => {
        concat!(
            "SELECT l.* FROM unnest($1::bigint[]) AS k (id), LATERAL (
                SELECT id, amount, min_bid, bid_step, max_per_investor, one_bid_per_investor, raised, raised AS raised_before,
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

    pub fn changes_status(&self) -> bool {
        self.status_now() != self.status
    }

    /// As Postgres has it once it is saved.
    pub fn saved(&self) -> Self {
        Self { raised_before: self.raised, status: self.status_now(), ..*self }
    }

    /// Writes the raised amounts of `listings`, which are sorted by id. The statement fails if one
    /// has changed since it was read, which a locked one cannot.
    pub fn save_in(writes: &mut Writes, listings: &[Self]) {
        writes
            .step(
                "funded",
                "UPDATE listings l SET raised = f.raised, status = f.status
                 FROM unnest(?::bigint[], ?::bigint[], ?::listing_status[], ?::bigint[], ?::listing_status[], ?::boolean[])
                     AS f (id, raised, status, raised_before, status_before, takes_bids)
                 WHERE l.id = f.id AND (l.raised, l.status) = (f.raised_before, f.status_before)
                     AND (l.approved_at IS NOT NULL AND l.closed_at IS NULL) = f.takes_bids
                 RETURNING 1",
            )
            .bind(column(listings, |listing| listing.id))
            .bind(column(listings, |listing| listing.raised))
            .bind(column(listings, Self::status_now))
            .bind(column(listings, |listing| listing.raised_before))
            .bind(column(listings, |listing| listing.status))
            .bind(column(listings, |listing| listing.takes_bids))
            .assume("(SELECT count(*) FROM funded) = ?")
            .bind(listings.len() as i64);
    }

    /// The news of each listing whose status changed when it was saved.
    pub async fn news(tx: &mut PgConnection, listings: &[Self]) -> sqlx::Result<Vec<Event>> {
        let mut news = Vec::new();
        for changed in listings.iter().filter(|listing| listing.changes_status()) {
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
