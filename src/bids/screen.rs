//! Turns away, from memory, the bids that plainly cannot win, so that they take no capacity.
//!
//! It is only advice. It may let a bid pass on cached data that is a few seconds old, because
//! the settler checks again. It refuses only on what it has just read.

use std::{
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
    time::{Duration, Instant},
};

use foldhash::HashMap;
use futures_util::FutureExt;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use quick_cache::sync::Cache;

use super::{Placement, RefusalReason};
use crate::{
    clock::DateTime,
    ids::{ListingId, PartyId},
    infra::{Batcher, Context, LookupFailed, NodeSettings, Tasks, postgres},
    ledger::WalletKey,
    listings::{self, Listing},
    money::Minor,
    pauses::BidSwitch,
    wallets::{self, Standing},
};

/// How old a listing or a balance may be that lets a bid pass.
pub const MAX_AGE_TO_PASS: Duration = Duration::from_secs(5);
/// How old a listing may be that explains a refusal.
pub const MAX_AGE_TO_REFUSE: Duration = Duration::from_millis(250);
const LISTINGS: usize = 20_000;
const WALLETS: usize = 200_000;

pub struct Screen {
    switch: BidSwitch,
    rate: Arc<DefaultKeyedRateLimiter<PartyId>>,
    listings: Cache<ListingId, (Instant, Arc<Listing>)>,
    funds: Cache<WalletKey, Arc<Funds>>,
    /// Only a hint to ask the gate in the cheap way first, so no node has to be told of a restock.
    sold_out: Cache<ListingId, ()>,
    listing_reader: Batcher<ListingId, Option<Arc<Listing>>>,
    wallet_reader: Batcher<WalletKey, Standing>,
}

struct Funds {
    read_at: Instant,
    available: Minor,
    /// What is left after the bids that this node has let pass since.
    unspent: AtomicI64,
}

impl Screen {
    pub fn spawn(tasks: &Tasks, context: &Context, settings: &NodeSettings) -> Self {
        let rate = Arc::new(RateLimiter::keyed(Quota::per_second(settings.bids_per_second)));
        tasks.every("rate limits", Duration::from_secs(10), &rate, |rate| async move {
            rate.retain_recent();
            anyhow::Ok(())
        });
        let clock = context.clock.clone();
        let link = || postgres::Link::new(&context.settings);
        Self {
            switch: BidSwitch::spawn(tasks, context),
            rate,
            listings: Cache::new(LISTINGS),
            funds: Cache::new(WALLETS),
            sold_out: Cache::new(LISTINGS),
            listing_reader: Batcher::spawn(tasks, "read listings", link(), |link, ids| {
                read_listings(link, ids).boxed()
            }),
            wallet_reader: Batcher::spawn(tasks, "read wallets", link(), move |link, keys| {
                read_wallets(link, keys, clock.now()).boxed()
            }),
        }
    }

    pub fn is_within_rate(&self, investor: PartyId) -> bool {
        self.rate.check_key(&investor).is_ok()
    }

    pub async fn listing(
        &self,
        id: ListingId,
        max_age: Duration,
    ) -> Result<Option<Arc<Listing>>, LookupFailed> {
        if let Some((read_at, listing)) = self.listings.get(&id)
            && read_at.elapsed() < max_age
        {
            return Ok(Some(listing));
        }
        let listing = self.listing_reader.get(id).await?;
        // Until approval its terms can change, and it may open at any moment.
        if let Some(listing) = listing.as_ref().filter(|listing| listing.approved_at.is_some()) {
            self.listings.insert(id, (Instant::now(), listing.clone()));
        }
        Ok(listing)
    }

    pub fn forget_listing(&self, id: ListingId) {
        self.listings.remove(&id);
    }

    /// What the investor has available, or why the bid cannot be paid now.
    pub async fn funds(
        &self,
        placement: &Placement,
    ) -> Result<Result<Minor, RefusalReason>, LookupFailed> {
        if self.switch.is_paused().await {
            return Ok(Err(RefusalReason::Paused));
        }
        let (wallet, requested) = (placement.wallet(), placement.requested);
        if let Some(funds) = self.funds.get(&wallet)
            && funds.read_at.elapsed() < MAX_AGE_TO_PASS
            && funds.unspent.fetch_sub(requested, Ordering::Relaxed) >= requested
        {
            return Ok(Ok(funds.available));
        }
        self.funds.remove(&wallet);
        let Standing { available, restriction } = self.wallet_reader.get(wallet).await?;
        // A partial bid may yet be trimmed to what the wallet can pay.
        let needed = if placement.allow_partial { 1 } else { requested };
        if let Some(restriction) = restriction {
            return Ok(Err(restriction.into()));
        } else if available < needed {
            return Ok(Err(RefusalReason::InsufficientFunds));
        }
        let unspent = AtomicI64::new(available - requested);
        self.funds.insert(wallet, Arc::new(Funds { read_at: Instant::now(), available, unspent }));
        Ok(Ok(available))
    }

    pub fn forget_funds(&self, wallet: WalletKey) {
        self.funds.remove(&wallet);
    }

    pub fn seems_sold_out(&self, listing: ListingId) -> bool {
        self.sold_out.get(&listing).is_some()
    }

    pub fn set_sold_out(&self, listing: ListingId, sold_out: bool) {
        if sold_out {
            self.sold_out.insert(listing, ());
        } else {
            self.sold_out.remove(&listing);
        }
    }
}

async fn read_wallets(
    link: &mut postgres::Link,
    keys: Vec<WalletKey>,
    now: DateTime,
) -> anyhow::Result<Vec<Standing>> {
    let mut db = link.take().await?;
    let standings = wallets::standings(&mut db, &keys, now).await?;
    link.put_back(db);
    Ok(standings)
}

async fn read_listings(
    link: &mut postgres::Link,
    ids: Vec<ListingId>,
) -> anyhow::Result<Vec<Option<Arc<Listing>>>> {
    let mut db = link.take().await?;
    let found = listings::store::find_all(&mut db, &ids).await?;
    link.put_back(db);
    let found: HashMap<_, _> =
        found.into_iter().map(|listing| (listing.id, Arc::new(listing))).collect();
    Ok(ids.iter().map(|id| found.get(id).cloned()).collect())
}
