//! One procedure builds a gate, rebuilds it, and removes it once its listing has closed.
//!
//! 1. Replace the gate with an empty one, shut under a random token. It admits nothing, but
//!    takes merges. Losing a gate is a fault that Fullbook survives, so this is always safe.
//! 2. Wait until every bid that an earlier gate admitted has settled.
//! 3. Merge the listing's bids from Postgres. Merging, unlike overwriting, keeps a cancellation
//!    that came in between.
//! 4. Open the gate, or delete it, if it still has that token.
//!
//! A lease keeps nodes from doing the same work. When a node dies, its lease runs out and the next
//! node that needs the gate starts over.

use std::time::Duration;

use foldhash::{HashMap, HashSet};
use futures_util::{StreamExt, TryStreamExt, future::try_join_all, stream};
use parking_lot::Mutex;
use tokio::{sync::Notify, time::sleep};

use super::{
    Bids, LANES, Lane, RETRY_PAUSE,
    gate::{Gate, GateTotals, Merge, SealEnd, SealToken},
    group::Group,
    outbox, store,
};
use crate::{
    ids::ListingId,
    infra::{Outage, Tasks, redis::Link},
    listings,
};

const LEASE: Duration = Duration::from_secs(5);
/// So that one large rebuild does not hold up its lane's other listings.
const SEALERS_PER_LANE: usize = 2;
const LISTINGS_AT_ONCE: usize = 256;
/// Of one seal, so that a small listing does not wait for a large one.
const FILLED_AT_ONCE: usize = 4;
const BIDS_AT_ONCE: i64 = 2_048;
const DRAIN_ATTEMPTS: usize = 3;

/// The listings that wait for a seal on this node.
#[derive(Default)]
pub struct Seals([SealRequests; LANES]);

#[derive(Default)]
struct SealRequests {
    /// Whether to seal even an open gate.
    listings: Mutex<HashMap<ListingId, bool>>,
    added: Notify,
}

impl Seals {
    /// Has the gate built, unless it turns out to be open.
    pub fn request(&self, listing: ListingId) {
        self.add(listing, false);
    }

    /// Has the gate sealed even if it is open: it is wrong, or its listing has closed.
    pub fn force(&self, listing: ListingId) {
        self.add(listing, true);
    }

    fn add(&self, listing: ListingId, is_forced: bool) {
        let requests = &self.0[Lane::of(listing).index()];
        *requests.listings.lock().entry(listing).or_default() |= is_forced;
        requests.added.notify_one();
    }

    async fn next(&self, lane: Lane) -> Vec<(ListingId, bool)> {
        let requests = &self.0[lane.index()];
        loop {
            let next: Vec<_> =
                requests.listings.lock().extract_if(|_, _| true).take(LISTINGS_AT_ONCE).collect();
            if !next.is_empty() {
                return next;
            }
            requests.added.notified().await;
        }
    }
}

pub fn spawn(tasks: &Tasks, bids: &Bids) {
    for lane in Lane::all().flat_map(|lane| [lane; SEALERS_PER_LANE]) {
        let (bids, attempts) = (bids.clone(), tasks.clone());
        tasks.spawn("seal", async move {
            let (mut link, mut outage) = (bids.redis.link(), Outage::new("seal"));
            loop {
                let requests = bids.seals.next(lane).await;
                let sealed = attempts.attempt(seal(&bids, lane, &mut link, requests)).await;
                outage.note(&sealed);
                if sealed.is_err() {
                    sleep(RETRY_PAUSE).await;
                }
            }
        });
    }
}

async fn seal(
    bids: &Bids,
    lane: Lane,
    link: &mut Link,
    requests: Vec<(ListingId, bool)>,
) -> anyhow::Result<()> {
    let mut claim = redis::pipe();
    for (listing, _) in &requests {
        claim
            .cmd("SET")
            .arg(bids.keys.seal(*listing))
            .arg(1)
            .arg("NX")
            .arg("PX")
            .arg(LEASE.as_millis() as u64);
    }
    let claimed: Vec<bool> = link.run(&claim).await?;
    let leased: Vec<_> = requests
        .into_iter()
        .zip(claimed)
        .filter_map(|(request, won)| won.then_some(request))
        .collect();
    if leased.is_empty() {
        return Ok(());
    }
    let leases: Vec<_> = leased.iter().map(|(listing, _)| bids.keys.seal(*listing)).collect();
    let sealed = tokio::select! {
        sealed = seal_leased(bids, lane, link, &leased) => sealed,
        lost = keep_leases(bids, &leases) => lost,
    };
    link.run::<()>(redis::pipe().del(&leases)).await?;
    sealed
}

async fn keep_leases(bids: &Bids, leases: &[String]) -> anyhow::Result<()> {
    let mut link = bids.redis.link();
    loop {
        sleep(LEASE / 5).await;
        let mut renew = redis::pipe();
        for lease in leases {
            renew.pexpire(lease, LEASE.as_millis() as i64);
        }
        link.run::<()>(&renew).await?;
    }
}

async fn seal_leased(
    bids: &Bids,
    lane: Lane,
    link: &mut Link,
    requests: &[(ListingId, bool)],
) -> anyhow::Result<()> {
    let token = SealToken(rand::random());
    let listings = shut(bids, link, requests, token).await?;
    if listings.is_empty() {
        return Ok(());
    }
    let db = &bids.context.db;
    // Or a gate on the old primary could admit bids that this one never hears of.
    bids.redis.await_failover_known().await;

    // No bid can be in flight on a listing that has never had a gate.
    let first_time = store::register_gates(db, &listings).await?;
    let rebuilt: HashSet<_> =
        listings.iter().copied().filter(|listing| !first_time.contains(listing)).collect();
    if !rebuilt.is_empty() {
        drain(bids, lane, link, &rebuilt).await?;
    }

    let found = listings::store::find_all(db, &listings).await?;
    let live: HashSet<_> = found
        .iter()
        .filter(|listing| listing.closed_at.is_none())
        .map(|listing| listing.id)
        .collect();
    let end = |listing, delete| {
        let end = SealEnd { listing, token, delete };
        bids.lanes.merge(lane, Merge { ends_seal: Some(end), ..Merge::default() })
    };
    let (live, closed): (Vec<_>, Vec<_>) =
        listings.into_iter().partition(|listing| live.contains(listing));

    let rebuilt = &rebuilt;
    let open = |listing| async move {
        merge_from_postgres(bids, listing).await?;
        if end(listing, false).await? && rebuilt.contains(&listing) {
            bids.context.metrics.rebuilds.inc();
            tracing::info!(%listing, "rebuilt a gate");
        }
        anyhow::Ok(())
    };
    stream::iter(live).map(Ok).try_for_each_concurrent(FILLED_AT_ONCE, open).await?;

    let ended =
        try_join_all(closed.iter().map(|listing| end(*listing, true)).collect::<Vec<_>>()).await?;
    let deleted: Vec<_> = closed
        .into_iter()
        .zip(ended)
        .filter_map(|(listing, ended)| ended.then_some(listing))
        .collect();
    Ok(store::unregister_gates(db, &deleted).await?)
}

/// Returns the listings whose gates it has shut.
async fn shut(
    bids: &Bids,
    link: &mut Link,
    requests: &[(ListingId, bool)],
    token: SealToken,
) -> anyhow::Result<Vec<ListingId>> {
    let connection = link.connection().await?;
    let requested: Vec<_> = requests.iter().map(|(listing, _)| *listing).collect();
    let open = bids.keys.read_open_totals(connection, &requested).await?;
    let needed =
        requests.iter().zip(open).filter(|((_, is_forced), open)| *is_forced || open.is_none());
    let listings: Vec<_> = needed.map(|((listing, _), _)| *listing).collect();

    let mut replace = redis::pipe();
    for listing in &listings {
        replace.atomic().unlink(bids.keys.gate(*listing));
        bids.keys.write(
            &mut replace,
            *listing,
            &Gate::new(GateTotals::shut(connection.process, token)),
        );
    }
    if !listings.is_empty() {
        connection.run::<()>(&replace).await?;
    }
    Ok(listings)
}

/// Returns once neither the queue nor the outbox holds a bid on these listings that can settle.
async fn drain(
    bids: &Bids,
    lane: Lane,
    link: &mut Link,
    listings: &HashSet<ListingId>,
) -> anyhow::Result<()> {
    let groups = outbox::groups(bids, lane, link).await?;
    let matters = |message: &[u8]| {
        Group::decode(message)
            .is_ok_and(|group| group.bids.iter().any(|bid| listings.contains(&bid.id.listing)))
    };
    for _ in 0..DRAIN_ATTEMPTS {
        if outbox::republish_lost(bids, lane, link, &groups, matters).await? == 0 {
            return Ok(());
        }
    }
    // What is left has been parked, and must not keep its listing shut. The settler checks it again.
    tracing::warn!(%lane, "groups in the outbox do not settle");
    Ok(())
}

async fn merge_from_postgres(bids: &Bids, listing: ListingId) -> anyhow::Result<()> {
    let mut from = Some(i64::MIN);
    while let Some(suffix) = from {
        let page = store::of_listing(&bids.context.db, listing, suffix, BIDS_AT_ONCE).await?;
        let Some(last) = page.last() else { break };
        from = last.placement.id.suffix.checked_add(1);
        bids.lanes.merge(Lane::of(listing), Merge { bids: page, ..Merge::default() }).await?;
    }
    Ok(())
}
