//! Closes or expires listings whose `closes_at` has passed. Every worker does this, and the listing's
//! lock ensures that only one of them acts.

use std::{
    mem,
    sync::Arc,
    time::{Duration, Instant},
};

use chrono::TimeDelta;
use foldhash::HashMap;
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;

use super::{close, release::release};
use crate::{
    bids::Bids,
    clock::DateTime,
    events,
    ids::ListingId,
    infra::Context,
    listings::{Listing, Status, query_listings},
    money::Minor,
    web::Problem,
};

/// How long after `closes_at` and the reflection period a funded listing waits to be disbursed.
const TIME_TO_DISBURSE: TimeDelta = TimeDelta::days(14);
/// How long bids that were placed in time get to reach Postgres: as long as the recovery from a
/// fault may take. It counts from when a worker first sees them, not from `closes_at`, so that an
/// outage of Postgres or of all workers uses none of it.
const WAIT_FOR_PENDING: Duration = Duration::from_secs(30);
/// The wait while Redis is down, and cannot say whether any bids are pending.
const WAIT_WITHOUT_REDIS: Duration = Duration::from_secs(5);
/// So that one large listing does not hold up the others, and many share a disk flush.
const LISTINGS_AT_ONCE: usize = 3;

#[derive(Clone)]
pub struct Closer {
    context: Context,
    bids: Bids,
    waits: Arc<Mutex<HashMap<ListingId, Wait>>>,
}

#[derive(Clone, Copy)]
struct Wait {
    since: Instant,
    limit: Duration,
}

/// What decides whether a listing expires.
struct Progress {
    id: ListingId,
    raised: Minor,
    min_funding: Minor,
    reflection_seconds: i32,
    closes_at: Option<DateTime>,
    closed_at: Option<DateTime>,
}

impl Progress {
    fn of(listing: &Listing) -> Self {
        let Listing { id, raised, reflection_seconds, closed_at, ref terms, .. } = *listing;
        let (min_funding, closes_at) = (terms.min_funding, terms.closes_at);
        Self { id, raised, min_funding, reflection_seconds, closes_at, closed_at }
    }

    fn has_lapsed(&self, now: DateTime) -> bool {
        self.raised < self.min_funding || self.disburse_by().is_some_and(|time| time <= now)
    }

    fn disburse_by(&self) -> Option<DateTime> {
        Some(
            self.closes_at? + TimeDelta::seconds(self.reflection_seconds.into()) + TIME_TO_DISBURSE,
        )
    }

    /// When it must next be closed or expire.
    fn deadline(&self) -> Option<DateTime> {
        let waits_for_payout = self.closed_at.is_some() && self.raised >= self.min_funding;
        if waits_for_payout { self.disburse_by() } else { self.closes_at }
    }
}

/// Whether a listing that takes no more bids must expire: it has raised too little, or it was not
/// disbursed in time.
pub(super) fn has_lapsed(listing: &Listing, now: DateTime) -> bool {
    Progress::of(listing).has_lapsed(now)
}

/// When a funded listing expires unless it has been disbursed.
pub fn disburse_by(listing: &Listing) -> Option<DateTime> {
    Progress::of(listing).disburse_by()
}

impl Closer {
    pub fn new(context: &Context, bids: &Bids) -> Self {
        Self { context: context.clone(), bids: bids.clone(), waits: Arc::default() }
    }

    pub async fn next_deadline(&self) -> sqlx::Result<Option<DateTime>> {
        Ok(self.closing_by(None).await?.iter().filter_map(Progress::deadline).min())
    }

    /// The listings that are still being funded, and close by `time` if one is given.
    async fn closing_by(&self, time: Option<DateTime>) -> sqlx::Result<Vec<Progress>> {
        sqlx::query_as!(
        Progress,
        "SELECT id, raised, min_funding, reflection_seconds, closes_at, closed_at FROM listings
             WHERE status IN ('scheduled', 'open', 'funded') AND closes_at <= coalesce($1::timestamptz, 'infinity')",
        time,
    )
    .fetch_all(&self.context.db)
    .await
    }

    pub async fn close_due(&self) -> Result<(), Problem> {
        let Self { context, bids, waits } = self;
        let waited = mem::take(&mut *waits.lock());
        let now = context.clock.now();
        let mut due = self.closing_by(Some(now)).await?;
        due.retain(|listing| listing.deadline().is_some_and(|deadline| deadline <= now));

        let open = due.iter().filter(|listing| listing.closed_at.is_none());
        let open: Vec<_> = open.map(|listing| listing.id).collect();
        let bid_on = bids.ever_bid_on(&open).await?;
        let asked = bids.with_pending_bids(&bid_on).await;
        let (pending, limit) = match asked {
            Ok(pending) => (pending, WAIT_FOR_PENDING),
            Err(_) => (bid_on, WAIT_WITHOUT_REDIS),
        };
        let wait_of = |id| match waited.get(&id) {
            Some(&wait) => (id, Wait { limit: limit.max(wait.limit), ..wait }),
            None => (id, Wait { since: Instant::now(), limit }),
        };
        let waiting: HashMap<_, _> = pending.into_iter().map(wait_of).collect();
        let is_ready =
            |id: &ListingId| waiting.get(id).is_none_or(|wait| wait.since.elapsed() > wait.limit);
        let ready: Vec<_> = due.into_iter().map(|listing| listing.id).filter(is_ready).collect();
        *waits.lock() = waiting;

        let decisions =
            stream::iter(ready).map(|id| decide(context, id)).buffer_unordered(LISTINGS_AT_ONCE);
        // One listing that fails does not stop the others.
        decisions.collect::<Vec<_>>().await.into_iter().collect()
    }
}

async fn decide(context: &Context, id: ListingId) -> Result<(), Problem> {
    let mut tx = context.db.begin().await?;
    let listing = query_listings!(
        "SELECT * FROM listings WHERE id = $1 AND status IN ('scheduled', 'open', 'funded') FOR NO KEY UPDATE SKIP LOCKED",
        id as _,
    )
    .fetch_optional(&mut *tx)
    .await?;
    let Some(listing) = listing else { return Ok(()) };
    let now = context.clock.now();
    if has_lapsed(&listing, now) {
        release(&mut tx, id, Status::Expired, now).await?;
    } else if listing.closed_at.is_none() {
        let closed = close(&mut tx, id, Status::Funded, now).await?;
        let mut new_events = vec![closed.event("listing.closed")];
        new_events
            .extend((listing.status != Status::Funded).then(|| closed.event("listing.funded")));
        events::record(&mut tx, &new_events, now).await?;
    }
    Ok(tx.commit().await?)
}
