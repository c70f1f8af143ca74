//! A client that bids, retries, polls, repeats itself, cancels and sometimes walks away.

use std::{
    collections::VecDeque,
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use fullbook::{
    bids::{LANES, Status},
    ids::{BidId, ListingId},
    money::Minor,
    sandbox::load::{self, Connection},
};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde::Deserialize;
use tokio::time::{MissedTickBehavior, interval, sleep, timeout};

use super::{
    history::{Answer, Ask, Story},
    market::{Investor, Market},
};

/// How many of its latest bids a client may send again.
const REMEMBERED: usize = 40;
/// How long a client keeps asking. Longer than any fault and its recovery.
const PERSISTENCE: Duration = Duration::from_secs(90);
/// Longer than a node waits for a gate and then for Postgres.
const ANSWER_WAIT: Duration = Duration::from_secs(8);

pub struct Bidder {
    market: Arc<Market>,
    rng: StdRng,
    node: usize,
    /// Whether it moves to another node now and then, and whenever one fails it.
    roams: bool,
    connection: Option<Connection>,
    recent: VecDeque<Order>,
}

/// A story, and what it takes to go on with it.
struct Order {
    story: Story,
    key: u128,
    token: String,
}

impl Bidder {
    pub fn new(market: Arc<Market>, seed: u64) -> Self {
        let mut rng = StdRng::seed_from_u64(seed);
        let node = rng.random_range(0..market.nodes.len());
        Self { market, rng, node, roams: true, connection: None, recent: VecDeque::new() }
    }

    pub fn tied_to(market: Arc<Market>, node: usize) -> Self {
        let mut bidder = Self::new(market, rand::random());
        (bidder.node, bidder.roams) = (node, false);
        bidder
    }

    pub async fn bid_until_closing(mut self, pace: Duration) {
        sleep(pace.mul_f64(self.rng.random())).await;
        let mut pace = interval(pace);
        pace.set_missed_tick_behavior(MissedTickBehavior::Skip);
        while !self.market.closing.is_cancelled() {
            pace.tick().await;
            self.act().await;
        }
    }

    /// Places one bid for a rich investor, and returns how it ended.
    pub async fn buy(&mut self, listing: ListingId, amount: Minor) -> Answer {
        let market = self.market.clone();
        let investor = market.rich.choose(&mut self.rng).unwrap();
        self.begin(investor, listing, amount, false);
        self.place(false, false).await
    }

    async fn act(&mut self) {
        let market = self.market.clone();
        let (is_poor, is_tight) = match self.rng.random_range(0..100) {
            0..3 if !self.recent.is_empty() => {
                let old = self.rng.random_range(0..self.recent.len());
                self.recent.swap(0, old);
                self.insist(Ask::Place, false).await;
                return;
            }
            0..5 => (true, false),
            5..17 => (false, true),
            _ => (false, false),
        };
        let rng = &mut self.rng;
        let investor = if is_poor { &market.poor } else { &market.rich }.choose(rng).unwrap();
        let listing =
            if is_tight { market.tight(rng) } else { market.roomy(rng.random_range(0..LANES)) };
        listing.bids.fetch_add(1, Ordering::Relaxed);
        let amount = rng.random_range(if is_poor { 300..=500 } else { 100..=500 });
        let (allow_partial, is_async) = (is_tight && rng.random_bool(0.3), rng.random_bool(0.1));
        // The poor always get their money back, so that they can bid again.
        let walks_away = !is_poor && rng.random_bool(0.1);
        let cancels = is_poor || rng.random_bool(if is_tight { 0.1 } else { 0.002 });

        self.begin(investor, listing.id, amount, allow_partial);
        if self.place(is_async, walks_away).await.status() == Some(Status::Accepted) && cancels {
            self.insist(Ask::Cancel, false).await;
        }
    }

    fn begin(
        &mut self,
        investor: &Investor,
        listing: ListingId,
        requested: Minor,
        allow_partial: bool,
    ) {
        let key: u128 = self.rng.random();
        let id = BidId::derive(listing, investor.id, &key.to_string());
        let (answers, ended) = (Vec::new(), Instant::now());
        let story = Story { id, investor: investor.id, requested, allow_partial, answers, ended };
        self.recent.push_front(Order { story, key, token: investor.token.clone() });
        if self.recent.len() > REMEMBERED {
            self.market
                .history
                .stories
                .lock()
                .extend(self.recent.pop_back().map(|order| order.story));
        }
    }

    /// Places the newest order, and follows it to its end.
    async fn place(&mut self, is_async: bool, walks_away: bool) -> Answer {
        let mut answer = match walks_away {
            true => self.ask(Ask::Place, is_async).await,
            false => self.insist(Ask::Place, is_async).await,
        };
        let (market, id, since) = (self.market.clone(), self.recent[0].story.id, Instant::now());
        if answer.status().is_some() {
            market.history.count_answered();
        }
        if answer.status() == Some(Status::Pending) {
            market.history.pending.lock().insert(id, since);
            while answer.status() == Some(Status::Pending) && since.elapsed() < PERSISTENCE {
                sleep(Duration::from_millis(50) + since.elapsed() / 10).await;
                answer = self.insist(Ask::Show, false).await;
            }
            market.history.pending.lock().remove(&id);
        }
        answer
    }

    async fn insist(&mut self, ask: Ask, is_async: bool) -> Answer {
        let began = Instant::now();
        loop {
            let answer = self.ask(ask, is_async).await;
            if answer != Answer::Unknown || began.elapsed() > PERSISTENCE {
                return answer;
            }
            sleep(Duration::from_millis(self.rng.random_range(100..500))).await;
        }
    }

    /// Sends one request about the newest order, and records what comes of it.
    async fn ask(&mut self, ask: Ask, is_async: bool) -> Answer {
        // Recorded first, in case this future is dropped.
        self.recent[0].story.answers.push((ask, Answer::Unknown));
        let is_impatient = self.roams && self.rng.random_bool(0.3);
        let patience = if is_impatient { ANSWER_WAIT / 10 } else { ANSWER_WAIT };
        let sent = timeout(patience, self.send(ask, is_async)).await;
        let answer = sent.ok().and_then(Result::ok).unwrap_or(Answer::Unknown);

        if self.roams && (answer == Answer::Unknown || self.rng.random_bool(0.03)) {
            (self.node, self.connection) =
                (self.rng.random_range(0..self.market.nodes.len()), None);
        }
        let story = &mut self.recent[0].story;
        story.answers.last_mut().unwrap().1 = answer.clone();
        story.ended = Instant::now();
        answer
    }

    async fn send(&mut self, ask: Ask, is_async: bool) -> anyhow::Result<Answer> {
        let mut connection = match self.connection.take() {
            Some(connection) => connection,
            None => Connection::open(self.market.nodes[self.node]).await?,
        };
        let Order { story: Story { id, requested, allow_partial, .. }, key, token } =
            &self.recent[0];
        let reply = match ask {
            Ask::Place => {
                let prefer = if is_async { "prefer: respond-async\r\n" } else { "" };
                let (euros, cents) = (requested / 100, requested % 100);
                let body =
                    format!(r#"{{"amount":"{euros}.{cents:02}","allow_partial":{allow_partial}}}"#);
                let (path, headers) = (
                    format!("/v1/listings/{}/bids", id.listing),
                    format!("idempotency-key: {key}\r\n{prefer}"),
                );
                connection.send_with("POST", &path, token, headers, &body).await?
            }
            Ask::Show => {
                connection.send_with("GET", &format!("/v1/bids/{id}"), token, "", "").await?
            }
            Ask::Cancel => {
                connection
                    .send_with("POST", &format!("/v1/bids/{id}/cancel"), token, "", "")
                    .await?
            }
        };
        let answer = understand(&reply, ask, *id).unwrap_or_else(|| {
            Answer::Odd(format!("{} {}", reply.status, String::from_utf8_lossy(reply.body)).into())
        });
        self.connection = Some(connection);
        Ok(answer)
    }
}

impl Drop for Bidder {
    fn drop(&mut self) {
        self.market.history.stories.lock().extend(self.recent.drain(..).map(|order| order.story));
    }
}

fn understand(reply: &load::Answer, ask: Ask, expected: BidId) -> Option<Answer> {
    #[derive(Deserialize)]
    struct Bid<'a> {
        id: BidId,
        status: Status,
        amount: &'a str,
    }
    #[derive(Deserialize)]
    struct Problem<'a> {
        code: &'a str,
        bid_id: Option<BidId>,
    }

    match reply.status {
        503 => Some(Answer::Unknown),
        200..=202 => {
            let Bid { id, status, amount } = serde_json::from_slice(reply.body).ok()?;
            let fitting = match (ask, status) {
                (Ask::Place, Status::Pending) => 202,
                (Ask::Place, _) => 201,
                _ => 200,
            };
            let amount = amount.replace('.', "").parse().ok()?;
            (id == expected && reply.status == fitting).then_some(Answer::Bid { status, amount })
        }
        404 | 409 | 422 => {
            let Problem { code, bid_id } = serde_json::from_slice(reply.body).ok()?;
            let refused = Answer::Refused { code: code.into(), recorded: bid_id.is_some() };
            bid_id.is_none_or(|id| id == expected).then_some(refused)
        }
        _ => None,
    }
}
