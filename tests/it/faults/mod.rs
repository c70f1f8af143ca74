//! Each test puts one fault at one exact point, and shows that the promises hold.

mod addresses;
mod lifecycle;
mod ownership;
mod parking;
mod postgres;
mod rabbitmq;
mod redis;
mod requirements;
mod restore;
pub mod rig;
mod settler;

use std::time::Duration;

use fullbook::bids::Lane;
use serde_json::json;

use crate::harness::{Client, Party, Reply, Request, World, eventually};

/// A listing of 100 with an open gate, and an investor who could buy it ten times.
struct Offer {
    listing: String,
    investor: Party,
}

impl Offer {
    async fn open(node: &Client) -> Self {
        let listing = node.listing(json!({"amount": "100"})).await;
        let offer = Self { listing, investor: node.investor("1000").await };
        offer.has_left(node, "100.00").await;
        offer
    }

    /// The same `key` is the same bid.
    fn bid(&self, node: &Client, key: &str, amount: &str) -> Request {
        node.bid(&self.investor, &self.listing, amount).key(key)
    }

    /// Places a bid that gets `202`, and returns its id.
    async fn pending(&self, node: &Client, key: &str, amount: &str) -> String {
        answered(|| self.bid(node, key, amount).respond_async()).await.expect(202).id()
    }

    /// Repeats a bid until it is in Postgres, and returns its id.
    async fn accepted(&self, node: &Client, key: &str, amount: &str) -> String {
        let reply = eventually("the bid settles", async || {
            Some(answered(|| self.bid(node, key, amount)).await).filter(|reply| reply.status != 202)
        });
        let reply = reply.await.expect(201);
        assert_eq!(reply.outcome(), "accepted");
        reply.id()
    }

    /// Asks the gate, with a bid that is too large, how much it would sell.
    async fn has_left(&self, node: &Client, amount: &str) {
        let refusal = answered(|| node.bid(&self.investor, &self.listing, "101")).await;
        assert_eq!(refusal.expect_problem(409, "exceeds_remaining")["remaining"], amount);
    }

    /// Shows that exactly `amount` can still be bought, and that all 100 are then held once.
    async fn sells_out_with(&self, node: &Client, amount: &str) {
        self.has_left(node, amount).await;
        self.accepted(node, "the rest", amount).await;
        let refusal = answered(|| self.bid(node, "one more", "0.01")).await;
        assert!(refusal.expect_problem(409, "listing_full")["bid_id"].is_null());
        assert_eq!(node.wallet(&self.investor).await, ["900.00", "100.00"]);
    }

    /// The messages of its lane that have not settled.
    async fn outbox(&self, world: &World) -> Vec<Vec<u8>> {
        let lane = Lane::of(self.listing.parse().unwrap());
        let key = format!("{}:outbox:{lane}", world.context.settings.namespace);
        let (messages,) = world.redis().link().run(::redis::pipe().hvals(key)).await.unwrap();
        messages
    }
}

/// Repeats a request, as a client should, until it gets an answer other than `503`.
async fn answered(request: impl Fn() -> Request) -> Reply {
    eventually("an answer other than 503", async || {
        let reply = Request(request().0.timeout(Duration::from_secs(10))).try_send().await;
        reply.ok().filter(|reply| reply.status != 503)
    })
    .await
}

/// Waits, without any request that could help it along, until Postgres has this many bids.
async fn stored(world: &World, status: &str, count: usize) {
    let query = format!("SELECT count(*) FROM bids WHERE status = '{status}'");
    eventually(&format!("{count} bids are {status}"), async || {
        (world.select(&query).await == count.to_string()).then_some(())
    })
    .await;
}

/// Waits until the running nodes make groups that a copy of the database, made before, does not know.
async fn next_generation(world: &World) {
    let generations = async || {
        sqlx::query_scalar::<_, i32>("SELECT generation FROM nodes ORDER BY id")
            .fetch_all(world.db())
            .await
            .unwrap()
    };
    let before = generations().await;
    eventually("every node has registered twice more", async || {
        generations()
            .await
            .iter()
            .zip(&before)
            .all(|(now, before)| *now >= before + 2)
            .then_some(())
    })
    .await;
}

async fn holds(world: &World) -> String {
    world.select("SELECT count(*) FROM transfers WHERE kind = 'hold'").await
}
