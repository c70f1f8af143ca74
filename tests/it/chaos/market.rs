//! The investors, and the listings that they bid on.
//!
//! Each lane has a *roomy* listing, on which every bid fits. *Tight* listings sell out within
//! seconds. A keeper replaces both kinds, and closes some tight ones under the bidders' hands.

use std::{
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
    time::{Duration, Instant},
};

use chrono::{TimeDelta, Utc};
use fullbook::{
    access::Signer,
    bids::{LANES, Lane},
    ids::{ListingId, PartyId},
    money::Minor,
};
use parking_lot::{Mutex, RwLock};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::{history::History, stage::Stage};
use crate::harness::{Client, Party, Reply, Request, TOKEN_SECRET};

const RICH: usize = 100;
/// Their bids race each other for one small wallet, so that Postgres has some to reject.
const POOR: usize = 4;
const TIGHT_SLOTS: usize = 3;
/// How many bids a roomy listing gets before it is replaced.
const ROOMY_BIDS: u32 = 25_000;

pub struct Investor {
    pub id: PartyId,
    pub token: String,
    pub deposit: Minor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    StaysOpen,
    IsCancelled,
    IsDisbursed,
    ReachesItsDeadline,
}

pub struct Listing {
    pub id: ListingId,
    pub fate: Fate,
    pub opened: Instant,
    pub bids: AtomicU32,
}

pub struct Market {
    pub nodes: Vec<SocketAddr>,
    pub rich: Vec<Investor>,
    pub poor: Vec<Investor>,
    /// The roomy listing of each lane, and then the tight ones.
    slots: RwLock<Vec<Arc<Listing>>>,
    pub listings: Mutex<Vec<Arc<Listing>>>,
    pub history: History,
    pub closing: CancellationToken,
    clients: Vec<Client>,
    borrower: Party,
    /// How many bids a tight listing gets. It has room for about half of them.
    tight_bids: u32,
}

impl Market {
    pub async fn open(stage: &Stage, rate: u32) -> Self {
        let node = &stage.nodes[0];
        // Tokens from the API last an hour, and a run may be longer.
        let signer = Signer::new(TOKEN_SECRET.as_bytes(), None);
        let token = |party: &Party| {
            signer.party_token(party.id.parse().unwrap(), Utc::now() + TimeDelta::days(30))
        };
        let investors = async |count, euros: Minor| {
            let parties = node.investors(count, &euros.to_string()).await;
            let investor = |party: &Party| Investor {
                id: party.id.parse().unwrap(),
                token: token(party),
                deposit: euros * 100,
            };
            parties.iter().map(investor).collect()
        };
        let borrower = node.party().await;
        let market = Self {
            nodes: stage.nodes.iter().map(|node| node.address).collect(),
            rich: investors(RICH, 1_000_000_000).await,
            poor: investors(POOR, 5).await,
            slots: RwLock::default(),
            listings: Mutex::default(),
            history: History::default(),
            closing: CancellationToken::new(),
            clients: stage.nodes.iter().map(|node| Client::clone(node)).collect(),
            borrower: Party { token: token(&borrower), ..borrower },
            tight_bids: (rate / 10).max(15),
        };
        for slot in 0..LANES + TIGHT_SLOTS {
            let listing = market.list(slot, Fate::StaysOpen).await.unwrap();
            market.slots.write().push(listing);
        }
        market
    }

    pub fn roomy(&self, lane: usize) -> Arc<Listing> {
        self.slots.read()[lane].clone()
    }

    pub fn tight(&self, rng: &mut StdRng) -> Arc<Listing> {
        self.slots.read()[LANES..].choose(rng).unwrap().clone()
    }

    /// Replaces the listings that have had their bids, until the market closes.
    pub async fn keep(self: Arc<Self>, seed: u64) {
        let mut rng = StdRng::seed_from_u64(seed);
        while !self.closing.is_cancelled() {
            sleep(Duration::from_millis(50)).await;
            let slots = self.slots.read().clone();
            for (slot, old) in slots.iter().enumerate() {
                let bids = old.bids.load(Ordering::Relaxed);
                // A cancellation comes while there is room, so that it races bids that could win.
                let due = match old.fate {
                    _ if slot < LANES => ROOMY_BIDS,
                    Fate::IsCancelled => self.tight_bids / 3,
                    _ => self.tight_bids,
                };
                if bids < due {
                    continue;
                }
                self.close(old).await;
                let fates = [Fate::IsCancelled, Fate::IsDisbursed, Fate::ReachesItsDeadline];
                let closes = slot >= LANES && rng.random_bool(0.5);
                let fate = if closes { *fates.choose(&mut rng).unwrap() } else { Fate::StaysOpen };
                if let Some(new) = self.list(slot, fate).await {
                    self.slots.write()[slot] = new;
                }
            }
        }
    }

    async fn close(&self, listing: &Listing) {
        let action = match listing.fate {
            Fate::IsCancelled => "cancel",
            Fate::IsDisbursed => "disburse",
            Fate::StaysOpen | Fate::ReachesItsDeadline => return,
        };
        let path = format!("/v1/listings/{}/{action}", listing.id);
        self.ask(|node| node.post(&path, &node.keys.operator)).await;
    }

    /// Gives up if a fault has kept it until the listing's deadline, or the market closes.
    async fn list(&self, slot: usize, fate: Fate) -> Option<Arc<Listing>> {
        let euros = if slot < LANES { 1_000_000 } else { self.tight_bids * 3 / 2 };
        let mut terms = json!({"amount": euros.to_string()});
        if fate == Fate::ReachesItsDeadline {
            terms["closes_at"] = json!(Utc::now() + TimeDelta::seconds(2));
            terms["min_funding"] = json!((euros * 2 / 3).to_string());
        }
        let approval: Value =
            if fate == Fate::IsDisbursed { json!({"reflection_seconds": 0}) } else { json!({}) };
        let id = loop {
            let id: ListingId = self
                .ask(|node| node.draft(&self.borrower, terms.clone()))
                .await?
                .id()
                .parse()
                .unwrap();
            if slot >= LANES || Lane::of(id).index() == slot {
                break id;
            }
        };
        self.ask(|node| node.post(&format!("/v1/listings/{id}/submit"), &self.borrower.token))
            .await?;
        let approve = format!("/v1/listings/{id}/approve");
        self.ask(|node| node.post(&approve, &node.keys.operator).json(approval.clone())).await?;
        let listing =
            Arc::new(Listing { id, fate, opened: Instant::now(), bids: AtomicU32::new(0) });
        self.listings.lock().push(listing.clone());
        Some(listing)
    }

    /// Tries the nodes in turn until one answers, and returns the answer if it is a success.
    pub async fn ask(&self, request: impl Fn(&Client) -> Request) -> Option<Reply> {
        for node in self.clients.iter().cycle().take_while(|_| !self.closing.is_cancelled()) {
            match Request(request(node).0.timeout(Duration::from_secs(2))).try_send().await {
                Ok(reply) if reply.status != 503 => return (reply.status < 300).then_some(reply),
                _ => sleep(Duration::from_millis(100)).await,
            }
        }
        None
    }
}
