//! Looks bids up in batches, in the gate and in Postgres, without `WATCH`.

use std::time::Duration;

use foldhash::HashMap;
use futures_util::FutureExt;
use tokio::time::{Instant, sleep};

use super::{
    Bid, Bids, WAIT,
    gate::{FieldsToRead, GateTotals, Keys, Record, StoredGate},
    store,
};
use crate::{
    ids::{BidId, ListingId},
    infra::{
        Batcher, Context, Tasks, postgres,
        redis::{Link, Redis},
    },
    web::{Code, Problem},
};

/// What a gate knows of a bid.
#[derive(Clone, Copy)]
pub enum GateLookup {
    /// Only an open gate can say for certain that it has no record of the bid.
    Open(GateTotals, Option<Record>),
    NotOpen,
    Unreadable,
}

pub struct Lookups {
    pub gate: Batcher<BidId, GateLookup>,
    pub postgres: Batcher<BidId, Option<Bid>>,
}

impl Lookups {
    pub fn spawn(tasks: &Tasks, context: &Context, redis: &Redis, keys: &Keys) -> Self {
        let db = postgres::Link::new(&context.settings);
        Self {
            gate: Batcher::spawn(
                tasks,
                "read gates",
                (redis.link(), keys.clone()),
                |(link, keys), ids| read_gates(link, keys, ids).boxed(),
            ),
            postgres: Batcher::spawn(tasks, "read bids", db, |db, ids| read_rows(db, ids).boxed()),
        }
    }
}

async fn read_gates(
    link: &mut Link,
    keys: &Keys,
    ids: Vec<BidId>,
) -> anyhow::Result<Vec<GateLookup>> {
    let mut wanted = HashMap::<_, FieldsToRead>::default();
    for id in &ids {
        wanted.entry(id.listing).or_default().records.push(id.suffix);
    }
    let connection = link.connection().await?;
    let (_, gates) = keys.read(connection, redis::pipe(), &wanted).await?;
    let seen = ids.iter().map(|id| match gates.get(&id.listing) {
        Some(StoredGate::Gate(gate)) if gate.totals.is_open_on(connection.process) => {
            GateLookup::Open(gate.totals, gate.records.get(&id.suffix).copied())
        }
        Some(StoredGate::Unreadable) => GateLookup::Unreadable,
        _ => GateLookup::NotOpen,
    });
    Ok(seen.collect())
}

async fn read_rows(link: &mut postgres::Link, ids: Vec<BidId>) -> anyhow::Result<Vec<Option<Bid>>> {
    let mut db = link.take().await?;
    let found = store::find_all(&mut db, &ids).await?;
    link.put_back(db);
    let found: HashMap<_, _> = found.into_iter().map(|bid| (bid.placement.id, bid)).collect();
    Ok(ids.iter().map(|id| found.get(id).copied()).collect())
}

impl Bids {
    /// The bid as it now stands. `None` is certain: a bid that got `202` is never missed.
    pub async fn find(&self, id: BidId) -> Result<Option<Bid>, Problem> {
        let mut wait = GateWait::new();
        loop {
            // Redis first: a bid that settles between the two lookups is then in one of them.
            let seen = self.lookups.gate.get(id).await;
            match (seen, self.lookups.postgres.get(id).await) {
                (_, Ok(Some(bid))) => return Ok(Some(bid)),
                (Ok(GateLookup::Open(_, Some(Record::Pending(placement)))), _) => {
                    return Ok(Some(Bid::pending(placement)));
                }
                (Ok(GateLookup::Open(_, None)), Ok(None)) => return Ok(None),
                (_, row) => drop(row?),
            }
            if store::with_gates(&self.context.db, &[id.listing]).await?.is_empty() {
                return Ok(self.lookups.postgres.get(id).await?);
            }
            wait.for_gate(self, id.listing).await?;
        }
    }
}

/// A request's wait for a gate to open.
pub struct GateWait {
    pub deadline: Instant,
    pause: Duration,
}

impl GateWait {
    pub fn new() -> Self {
        Self { deadline: Instant::now() + WAIT, pause: Duration::from_millis(2) }
    }

    /// Asks for the seal, and pauses a little longer each time.
    pub async fn for_gate(&mut self, bids: &Bids, listing: ListingId) -> Result<(), Problem> {
        bids.seals.request(listing);
        if Instant::now() + self.pause > self.deadline {
            return Err(Code::Unavailable.into());
        }
        sleep(self.pause).await;
        self.pause = (self.pause * 2).min(Duration::from_millis(100));
        Ok(())
    }
}
