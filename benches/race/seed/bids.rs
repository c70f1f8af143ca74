//! Stored bids, with their transfers, balances and raised amounts.

use std::ops::Range;

use anyhow::Result;
use chrono::{DateTime, Utc};

use crate::{database::Database, measure::BID_CENTS};

/// What `seed.bids` in `procedures.sql` makes.
pub struct Bids {
    pub listings: Range<usize>,
    pub count: usize,
    /// The parties numbered below this take turns.
    pub investors: usize,
    /// How many of the bids are instead those of the heavy investor.
    pub heavy: usize,
    /// Later than all that is stored already.
    pub during: Range<DateTime<Utc>>,
    /// Whether their listings have been paid out. If so, no two may have one borrower.
    pub invested: bool,
}

impl Bids {
    pub async fn add(&self, database: &Database) -> Result<()> {
        let Self { listings, count, investors, heavy, during, invested } = self;
        let (first, listings) = (listings.start, listings.len());
        let heavy_every = count.checked_div(*heavy).unwrap_or(count + 1);
        let bids = format!(
            "seed.bids({first}, {listings}, {count}, {investors}, {heavy_every}, '{}', '{}')",
            during.start, during.end
        );
        tokio::try_join!(database.execute(self.rows(&bids)), database.execute(self.money(&bids)))?;
        if *invested {
            database.execute(format!("CALL seed.pay_out({first}, {listings})")).await?;
        }
        Ok(())
    }

    fn rows(&self, bids: &str) -> String {
        let invested = self.invested;
        let status = if invested { "invested" } else { "accepted" };
        format!(
            "INSERT INTO bids (listing_id, suffix, investor_id, requested, amount, created_at,
                 cancellable_until, status, currency, allow_partial)
             SELECT listing_id, suffix, investor_id, {BID_CENTS}, {BID_CENTS}, at, at, '{status}', 'EUR', false
             FROM {bids};

             UPDATE listings SET raised = raised + total
             FROM (SELECT listing_id, count(*) * {BID_CENTS} AS total FROM {bids} GROUP BY 1) AS sums
             WHERE id = listing_id;

             INSERT INTO investments (listing_id, investor_id, principal, paid_out_at)
             SELECT listing_id, investor_id, count(*) * {BID_CENTS}, seed.payout_day(listing_id)
             FROM {bids} WHERE {invested} GROUP BY 1, 2"
        )
    }

    /// A hold for each bid, and straight after it its investment. The ids are given, because they
    /// have to rise with the balances, whichever order the join takes.
    fn money(&self, bids: &str) -> String {
        let (steps, stays_held) = if self.invested { (2, 0) } else { (1, BID_CENTS) };
        format!(
            "INSERT INTO transfers (id, posted_at, amount, party_id, available_after, held_after,
                 listing_id, bid_suffix, kind, debit, credit, currency) OVERRIDING SYSTEM VALUE
             SELECT (SELECT last_value FROM transfers_id_seq) + n * {steps} + step, at, {BID_CENTS}, party_id,
                 available - nth * {BID_CENTS}, held + (nth - 1) * {stays_held} + (2 - step) * {BID_CENTS},
                 listing_id, suffix,
                 ('{{hold, investment}}'::transfer_kind[])[step], ('{{available, held}}'::account[])[step],
                 ('{{held, loan}}'::account[])[step], currency
             FROM (
                 SELECT *, generate_series(1, {steps}) AS step FROM {bids} JOIN wallets ON party_id = investor_id
             ) AS steps;

             SELECT setval('transfers_id_seq', last_value + {}) FROM transfers_id_seq;

             UPDATE wallets SET available = available - bids * {BID_CENTS}, held = held + bids * {stays_held},
                 moved_at = last
             FROM (SELECT investor_id, count(*) AS bids, max(at) AS last FROM {bids} GROUP BY 1) AS sums
             WHERE party_id = investor_id",
            self.count * steps
        )
    }
}
