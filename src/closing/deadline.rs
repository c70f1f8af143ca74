//! Decides listings whose `closes_at` has passed. Every worker does this; the listing's lock makes
//! each decision once.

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
    infra::{Context, Tasks},
    listings::{Listing, Status},
    web::Problem,
};

/// How long after `closes_at` and the reflection period a funded listing waits for its payout.
const TIME_TO_PAY_OUT: TimeDelta = TimeDelta::days(14);
/// How long bids that were placed in time get to reach Postgres: as long as the recovery from a
/// fault may take. It counts from when a worker first sees them, not from `closes_at`, so that an
/// outage of Postgres or of all workers uses none of it.
const WAIT_FOR_PENDING: Duration = Duration::from_secs(30);
/// The same while Redis cannot say whether there are any.
const WAIT_WITHOUT_REDIS: Duration = Duration::from_secs(5);
const LOOK_EVERY: Duration = Duration::from_millis(250);
/// So that one large listing does not hold up the others, and many share a disk flush.
const LISTINGS_AT_ONCE: usize = 3;

#[derive(Clone)]
struct Closer {
    context: Context,
    bids: Bids,
    waits: Arc<Mutex<HashMap<ListingId, Wait>>>,
}

#[derive(Clone, Copy)]
struct Wait {
    since: Instant,
    limit: Duration,
}

pub fn spawn_closer(tasks: &Tasks, context: &Context, bids: &Bids) {
    let closer = Closer { context: context.clone(), bids: bids.clone(), waits: Arc::default() };
    tasks.every("close listings", LOOK_EVERY, &closer, close_due);
}

/// Whether a listing that takes no more bids must expire.
pub(super) fn has_lapsed(listing: &Listing, now: DateTime) -> bool {
    let wait = TimeDelta::seconds(listing.reflection_seconds.into()) + TIME_TO_PAY_OUT;
    listing.raised < listing.terms.min_funding
        || listing.terms.closes_at.is_some_and(|closes_at| closes_at + wait <= now)
}

async fn close_due(Closer { context, bids, waits }: Closer) -> Result<(), Problem> {
    let waited = mem::take(&mut *waits.lock());
    let due: Vec<(ListingId, bool)> = sqlx::query_as(
        "SELECT id, closed_at IS NULL FROM listings
         WHERE status IN ('scheduled', 'open', 'funded') AND closes_at <= $1 AND (
             closed_at IS NULL OR raised < min_funding
             OR closes_at + make_interval(secs => reflection_seconds + $2) <= $1
         )",
    )
    .bind(context.clock.now())
    .bind(TIME_TO_PAY_OUT.num_seconds())
    .fetch_all(&context.db)
    .await?;

    let open: Vec<_> = due.iter().filter_map(|&(id, is_open)| is_open.then_some(id)).collect();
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
    let ready: Vec<_> = due.into_iter().map(|(id, _)| id).filter(is_ready).collect();
    *waits.lock() = waiting;

    let decisions =
        stream::iter(ready).map(|id| decide(&context, id)).buffer_unordered(LISTINGS_AT_ONCE);
    // One listing that fails does not stop the others.
    decisions.collect::<Vec<_>>().await.into_iter().collect()
}

async fn decide(context: &Context, id: ListingId) -> Result<(), Problem> {
    let mut tx = context.db.begin().await?;
    let listing: Option<Listing> = sqlx::query_as(
        "SELECT * FROM listings WHERE id = $1 AND status IN ('scheduled', 'open', 'funded') FOR NO KEY UPDATE SKIP LOCKED",
    )
    .bind(id)
    .fetch_optional(&mut *tx)
    .await?;
    let Some(listing) = listing else { return Ok(()) };
    let now = context.clock.now();
    if has_lapsed(&listing, now) {
        release(&mut tx, id, Status::Expired, now).await?;
    } else if listing.closed_at.is_none() {
        let closed = close(&mut tx, id, Status::Funded, now).await?;
        let mut news = vec![closed.event("listing.closed")];
        news.extend((listing.status != Status::Funded).then(|| closed.event("listing.funded")));
        events::record(&mut tx, &news, now).await?;
    }
    Ok(tx.commit().await?)
}
