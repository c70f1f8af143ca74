//! What a settler remembers of listings, so that it can judge the next bids without reading them.

use std::time::{Duration, Instant};

use foldhash::HashMap;
use itertools::Itertools;
use sqlx::PgConnection;

use crate::{
    bids::store,
    ids::{ListingId, PartyId},
    listings::Funding,
    money::Minor,
};

/// A listing that gets no bid for between this long and twice as long is forgotten.
const FORGET_EVERY: Duration = Duration::from_secs(300);

/// Each investor's accepted bids together, only on listings with a rule for each investor.
pub type AcceptedByInvestor = HashMap<(ListingId, PartyId), Minor>;

pub struct ListingCache {
    listings: HashMap<ListingId, CachedListing>,
    forgot_at: Instant,
}

struct CachedListing {
    /// As this settler last left it.
    funding: Funding,
    /// The most that each investor can have bid while the listing's `acceptances` is the same. A
    /// cancellation makes the true total smaller. Empty without a rule for each investor.
    upper_bounds: HashMap<PartyId, Minor>,
    is_used: bool,
}

impl ListingCache {
    pub fn new() -> Self {
        Self { listings: HashMap::default(), forgot_at: Instant::now() }
    }

    pub fn funding(&self, listing: ListingId) -> Option<Funding> {
        self.listings.get(&listing).map(|cached| cached.funding)
    }

    pub fn upper_bound(&self, listing: ListingId, investor: PartyId) -> Option<Minor> {
        Some(self.listings.get(&listing)?.upper_bounds.get(&investor).copied().unwrap_or(0))
    }

    /// Takes in listings that have just been locked. It reads a listing's bids only if it has not
    /// seen the listing before, or another settler has accepted a bid on it since.
    pub async fn refresh(&mut self, tx: &mut PgConnection, locked: &[Funding]) -> sqlx::Result<()> {
        let is_stale = |listing: &&Funding| {
            self.funding(listing.id).is_none_or(|known| known.acceptances != listing.acceptances)
        };
        let stale = locked.iter().filter(is_stale).collect_vec();
        let limited = stale.iter().filter(|it| it.rules.limit_each_investor() && it.raised > 0);
        let totals =
            store::accepted_by_investor(tx, &limited.map(|it| it.id).collect_vec()).await?;
        for &funding in stale {
            let cached = CachedListing { funding, upper_bounds: HashMap::default(), is_used: true };
            self.listings.insert(funding.id, cached);
        }
        self.set_bounds(totals);
        Ok(())
    }

    /// Call it once they have committed.
    pub fn update(&mut self, listings: &[Funding], totals: AcceptedByInvestor) {
        for listing in listings {
            if let Some(cached) = self.listings.get_mut(&listing.id) {
                (cached.funding, cached.is_used) = (listing.saved(), true);
            }
        }
        self.set_bounds(totals);
        if self.forgot_at.elapsed() > FORGET_EVERY {
            self.listings.retain(|_, cached| std::mem::take(&mut cached.is_used));
            self.forgot_at = Instant::now();
        }
    }

    fn set_bounds(&mut self, totals: AcceptedByInvestor) {
        for ((listing, investor), total) in totals {
            if let Some(cached) = self.listings.get_mut(&listing) {
                cached.upper_bounds.insert(investor, total);
            }
        }
    }
}
