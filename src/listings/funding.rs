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

/// The part of a listing that settling or cancelling a bid needs.
#[derive(Clone, Copy, Debug)]
pub struct Funding {
    pub id: ListingId,
    pub rules: BidRules,
    pub raised: Minor,
    /// Rises with each bid that is accepted, and never falls.
    pub acceptances: i64,
    pub reflection_seconds: i32,
    /// Approved, and not closed yet.
    pub takes_bids: bool,
    /// These three are as they were when the row was read.
    raised_before: Minor,
    acceptances_before: i64,
    status: Status,
}

struct FundingRow {
    id: ListingId,
    amount: Minor,
    min_bid: Minor,
    bid_step: Minor,
    max_per_investor: Option<Minor>,
    one_bid_per_investor: bool,
    raised: Minor,
    acceptances: i64,
    reflection_seconds: i32,
    takes_bids: bool,
    status: Status,
}

impl From<FundingRow> for Funding {
    fn from(row: FundingRow) -> Self {
        let FundingRow {
            amount, min_bid, bid_step, max_per_investor, one_bid_per_investor, ..
        } = row;
        Self {
            id: row.id,
            rules: BidRules { amount, min_bid, bid_step, max_per_investor, one_bid_per_investor },
            raised: row.raised,
            acceptances: row.acceptances,
            reflection_seconds: row.reflection_seconds,
            takes_bids: row.takes_bids,
            raised_before: row.raised,
            acceptances_before: row.acceptances,
            status: row.status,
        }
    }
}

macro_rules! lock_listings {
    ($ids:expr, $locking:tt) => {
        sqlx::query_as!(
            FundingRow,
            r#"SELECT l.* FROM unnest($1::bigint[]) AS k (id), LATERAL (
                SELECT id, amount, min_bid, bid_step, max_per_investor, one_bid_per_investor, raised, acceptances,
                    reflection_seconds, approved_at IS NOT NULL AND closed_at IS NULL AS "takes_bids!", status
                FROM listings WHERE id = k.id FOR NO KEY UPDATE "# + $locking + ") l",
            $ids as _,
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
        let rows = match locking {
            Locking::Wait => lock_listings!(ids, "").fetch_all(tx).await?,
            Locking::Skip => lock_listings!(ids, "SKIP LOCKED").fetch_all(tx).await?,
        };
        Ok(rows.into_iter().map(Self::from).collect())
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

    /// What reading the row would give after `save_in`.
    pub fn saved(&self) -> Self {
        let (raised_before, acceptances_before) = (self.raised, self.acceptances);
        Self { raised_before, acceptances_before, status: self.status_now(), ..*self }
    }

    /// Writes the raised amounts of `listings`, which are sorted by id. The statement fails if one
    /// has changed since it was read, which a locked one cannot.
    pub fn save_in(writes: &mut Writes, listings: &[Self]) {
        // `IS TRUE` keeps Postgres from finding the rows through an index on `status`.
        writes
            .step(
                "funded",
                "UPDATE listings l SET raised = f.raised, acceptances = f.acceptances, status = f.status
                 FROM unnest(?::bigint[], ?::bigint[], ?::bigint[], ?::listing_status[], ?::bigint[], ?::bigint[],
                     ?::listing_status[], ?::boolean[])
                     AS f (id, raised, acceptances, status, raised_before, acceptances_before, status_before, takes_bids)
                 WHERE l.id = f.id AND (
                     (l.raised, l.acceptances, l.status, l.approved_at IS NOT NULL AND l.closed_at IS NULL)
                     = (f.raised_before, f.acceptances_before, f.status_before, f.takes_bids)
                 ) IS TRUE
                 RETURNING 1",
            )
            .bind(column(listings, |listing| listing.id))
            .bind(column(listings, |listing| listing.raised))
            .bind(column(listings, |listing| listing.acceptances))
            .bind(column(listings, Self::status_now))
            .bind(column(listings, |listing| listing.raised_before))
            .bind(column(listings, |listing| listing.acceptances_before))
            .bind(column(listings, |listing| listing.status))
            .bind(column(listings, |listing| listing.takes_bids))
            .assume("(SELECT count(*) FROM funded) = ?")
            .bind(listings.len() as i64);
    }

    /// The events of each listing whose status changed when it was saved.
    pub async fn status_events(
        tx: &mut PgConnection,
        listings: &[Self],
    ) -> sqlx::Result<Vec<Event>> {
        let mut events = Vec::new();
        for changed in listings.iter().filter(|listing| listing.changes_status()) {
            let kinds: &[&str] = match (changed.status, changed.status_now()) {
                (Status::Scheduled, Status::Funded) => &["listing.opened", "listing.funded"],
                (Status::Scheduled, _) => &["listing.opened"],
                (_, Status::Funded) => &["listing.funded"],
                _ => &["listing.reopened"],
            };
            for listing in store::find_all(&mut *tx, &[changed.id]).await? {
                events.extend(kinds.iter().map(|kind| listing.event(kind)));
            }
        }
        Ok(events)
    }
}
