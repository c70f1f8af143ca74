//! A platform that has been in business for a while, with skewed data.

use std::ops::Range;

use anyhow::Result;
use chrono::{TimeDelta, Utc};
use futures_util::{StreamExt, TryStreamExt, stream};

use super::{BORROWER, Bids, HEAVY_INVESTOR, add_listings, add_parties};
use crate::{
    database::Database,
    design::{INVESTORS, LISTINGS},
};

/// An open listing with very many bids, and a loan with as many investors.
pub const BIG_LISTING: usize = LISTINGS;
pub const BIG_LOAN: usize = LISTINGS + 1;

#[derive(Clone, Copy, PartialEq, Eq, strum::Display, clap::ValueEnum)]
pub enum Size {
    /// 10,000 parties, 100 listings, 10,000 bids
    Small,
    /// 100,000 parties, 10,000 listings, 1,000,000 bids
    Usual,
    /// 1,000,000 parties, 100,000 listings, 10,000,000 bids
    Large,
}

/// Half of the listings are loans, with a fifth of the bids. Most of the others wait for payout.
pub struct History {
    pub parties: usize,
    pub bids: usize,
    pub loans: Range<usize>,
    pub funded: Range<usize>,
    pub open: Range<usize>,
    /// Those of the big listing, and of the big loan. The heavy investor has half as many.
    big_bids: usize,
}

impl History {
    pub fn of(size: Size) -> Self {
        let (parties, listings, bids, big_bids) = match size {
            Size::Small => (INVESTORS, 100, 10_000, 1_000),
            Size::Usual => (100_000, 10_000, 1_000_000, 100_000),
            Size::Large => (1_000_000, 100_000, 10_000_000, 100_000),
        };
        let tenths = |from, to| {
            let number = |tenths: usize| BIG_LOAN + 1 + listings * tenths / 10;
            number(from)..number(to)
        };
        Self {
            parties,
            bids,
            loans: tenths(0, 5),
            funded: tenths(5, 9),
            open: tenths(9, 10),
            big_bids,
        }
    }

    /// Adds itself to the race's market.
    pub async fn add(&self, database: &Database) -> Result<()> {
        let rebuilds: Vec<String> = sqlx::query_scalar(
            "SELECT seed.drop_indexes(unnest('{transfers, bids, investments}'::regclass[]))",
        )
        .fetch_all(&database.pool)
        .await?;

        let middle = INVESTORS.midpoint(self.parties);
        tokio::try_join!(
            add_parties(database, INVESTORS..middle),
            add_parties(database, middle..self.parties)
        )?;
        add_listings(database, BIG_LISTING..BIG_LOAN + 1, Some(BORROWER)).await?;
        add_listings(database, self.loans.start..self.open.end, None).await?;
        database.execute("ANALYZE wallets, listings, listing_details").await?;
        for bids in self.batches() {
            bids.add(database).await?;
        }
        let (first, count) = (self.funded.start, self.funded.len());
        database.execute(format!("CALL seed.fill({first}, {count})")).await?;
        database.execute(format!("CALL seed.add_withdrawals({})", self.parties / 10)).await?;
        database.execute(format!("CALL seed.add_second_currency({HEAVY_INVESTOR})")).await?;

        let rebuilt = stream::iter(rebuilds).map(|index| database.execute(index));
        rebuilt.buffer_unordered(2).try_collect::<()>().await?;
        tokio::try_join!(database.execute("VACUUM ANALYZE transfers"), async {
            database.execute("VACUUM ANALYZE bids").await
        })?;
        database.execute("VACUUM ANALYZE").await
    }

    fn batches(&self) -> [Bids; 4] {
        let (now, big, of_loans) = (Utc::now(), self.big_bids, self.bids / 5);
        let batch = |listings, count, days_ago: [i64; 2], invested| {
            let [start, end] = days_ago.map(|days| now - TimeDelta::days(days));
            Bids {
                listings,
                count,
                investors: self.parties,
                heavy: 0,
                during: start..end,
                invested,
            }
        };
        [
            Bids { heavy: big / 2, ..batch(self.loans.clone(), of_loans, [75, 47], true) },
            batch(BIG_LOAN..BIG_LOAN + 1, big, [47, 46], true),
            batch(self.funded.start..self.open.end, self.bids - of_loans - 2 * big, [46, 3], false),
            batch(BIG_LISTING..BIG_LISTING + 1, big, [3, 2], false),
        ]
    }
}
