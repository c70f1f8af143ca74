//! Follows the events, and publishes what has changed to the topics that are watched.

use std::{sync::Arc, time::Duration};

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use serde::Deserialize;
use sqlx::PgPool;
use tokio::time::{Instant, sleep_until, timeout};

use super::{Hub, messages};
use crate::{
    events::{self, Event},
    ids::{BidId, ListingId, PartyId},
    infra::Outage,
    listings,
};

/// The more streams a round wakes, the longer the pause before the next, so that many streams do
/// not slow bids. Even the longest round shows a change within a second.
const SHORTEST_ROUND: Duration = Duration::from_millis(100);
const LONGEST_ROUND: Duration = Duration::from_millis(650);
const TIME_FOR_EACH_STREAM: Duration = Duration::from_micros(200);
const TIME_LIMIT: Duration = Duration::from_secs(10);
/// With more than this to catch up on, every stream starts afresh.
const MAX_EVENTS: i64 = 50_000;
/// A party with more changed bids than this gets a snapshot.
const MAX_CHANGED_BIDS: usize = 100;
/// How the kinds of event begin that name a listing but change no bid.
const ABOUT_LOANS: [&str; 5] = ["repayment.", "loan.", "instalment.", "offer", "trade."];

pub async fn run(hub: Arc<Hub>, db: PgPool) {
    let (mut cursor, mut outage) = (None, Outage::new("read events for streams"));
    loop {
        let began = Instant::now();
        let woken = timeout(TIME_LIMIT, round(&hub, &db, &mut cursor)).await;
        let woken = woken.unwrap_or_else(|late| Err(late.into()));
        outage.note(&woken);
        let length = woken.map_or(LONGEST_ROUND, |woken| TIME_FOR_EACH_STREAM * woken as u32);
        sleep_until(began + length.clamp(SHORTEST_ROUND, LONGEST_ROUND)).await;
    }
}

/// Returns how many streams it woke. Who watches is looked up after the events are read: a stream
/// that comes later has them in its first message.
async fn round(hub: &Hub, db: &PgPool, cursor: &mut Option<i64>) -> anyhow::Result<usize> {
    let horizon = events::horizon(db).await?;
    if hub.listings.tidy() + hub.parties.tidy() == 0 || *cursor == Some(horizon) {
        *cursor = Some(horizon);
        return Ok(0);
    }
    let (changes, reached) = match cursor.filter(|cursor| horizon - cursor <= MAX_EVENTS) {
        Some(cursor) => {
            let recorded = events::after(db, cursor, MAX_EVENTS).await?;
            let reached = recorded.last().map_or(horizon, |last| last.id.max(horizon));
            (Changes::by(hub, recorded.iter().map(|each| &each.event)), reached)
        }
        None => (Changes::to_everything(hub), horizon),
    };
    let woken = changes.publish(hub, db).await?;
    *cursor = Some(reached);
    Ok(woken)
}

#[derive(Default)]
struct Changes {
    listings: HashSet<ListingId>,
    /// Each party's changed bids, or `None` if it is not known which they are.
    parties: HashMap<PartyId, Option<Vec<BidId>>>,
}

impl Changes {
    fn to_everything(hub: &Hub) -> Self {
        let parties = hub.parties.watched().into_iter().map(|party| (party, None));
        Self { listings: hub.listings.watched(), parties: parties.collect() }
    }

    fn by<'a>(hub: &Hub, events: impl Iterator<Item = &'a Event>) -> Self {
        let (listings, parties) = (hub.listings.watched(), hub.parties.watched());
        let mut changes = Self::default();
        for event in events {
            changes.listings.extend(event.listing_id.filter(|listing| listings.contains(listing)));
            if !event.party_ids.iter().any(|party| parties.contains(party)) {
                continue;
            }
            let bids = bids_of(event);
            let affected = event.party_ids.iter().enumerate();
            for (position, party) in affected.filter(|(_, party)| parties.contains(party)) {
                let known = changes.parties.entry(*party).or_insert(Some(Vec::new()));
                match (&bids, &mut *known) {
                    (Some(bids), Some(changed)) if changed.len() < MAX_CHANGED_BIDS => {
                        changed.extend(bids.get(position));
                    }
                    _ => *known = None,
                }
            }
        }
        changes
    }

    async fn publish(self, hub: &Hub, db: &PgPool) -> sqlx::Result<usize> {
        let (read_at, mut woken) = (Instant::now(), 0);
        if !self.listings.is_empty() {
            for listing in listings::store::find_all(db, &Vec::from_iter(self.listings)).await? {
                let message = messages::progress(&listing);
                hub.listings.publish(listing.id, Some(message), read_at, &mut woken).await;
            }
        }
        if !self.parties.is_empty() {
            let known = self.parties.iter().filter(|(_, bids)| bids.is_some());
            let known = known.map(|(party, _)| *party).collect_vec();
            let bids = self.parties.values().flatten().flatten().copied().unique().collect_vec();
            let mut messages = messages::changes(db, &known, &bids).await?;
            for party in self.parties.keys() {
                hub.parties.publish(*party, messages.remove(party), read_at, &mut woken).await;
            }
        }
        Ok(woken)
    }
}

/// The bid of each of the event's parties, in their order; none if it changed no bid. `None` if it
/// may have changed any.
fn bids_of(event: &Event) -> Option<Vec<BidId>> {
    #[derive(Deserialize)]
    struct Settlement {
        accepted: Vec<BidId>,
        rejected: Vec<BidId>,
    }
    #[derive(Deserialize)]
    struct Cancellation {
        id: BidId,
    }

    let bids = match event.kind.as_str() {
        "bids.settled" => {
            let Settlement { accepted, rejected } = serde_json::from_str(event.data.get()).ok()?;
            [accepted, rejected].concat()
        }
        "bid.cancelled" => vec![serde_json::from_str::<Cancellation>(event.data.get()).ok()?.id],
        kind if ABOUT_LOANS.iter().any(|of| kind.starts_with(of)) => {
            return Some(Vec::new());
        }
        _ => return event.listing_id.is_none().then(Vec::new),
    };
    (bids.len() == event.party_ids.len()).then_some(bids)
}
