//! Postgres goes away.

use std::time::Duration;

use fullbook::sandbox::Postgres;
use tokio::time::sleep;

use super::{
    Offer, answered, holds,
    rig::{BINARY, Broker, Checkpoint, NodeProcess, Proxy, Way, outage, world_on},
    stored,
};
use crate::harness::{World, eventually, servers};

/// Longer than any time limit or patience in a node.
const OUTAGE: Duration = Duration::from_secs(35);
/// RabbitMQ 4 drops a message after 20, unless told otherwise.
const DELIVERIES: usize = 30;

#[tokio::test(flavor = "multi_thread")]
#[ignore = "keeps Postgres down for a long time"]
async fn no_outage_of_postgres_and_no_number_of_deliveries_drops_or_rejects_a_bid() {
    let mut postgres = Postgres::start().unwrap();
    let world = world_on(&postgres, servers().redis.url(), servers().rabbitmq.url(), BINARY).await;
    let node = NodeProcess::start(&world, "all").await;
    let offer = Offer::open(&node).await;
    let queue = Broker::of(&world, &offer.listing).await;
    let checkpoint = Checkpoint::after(&world, "INSERT ON bids").await;
    let id = offer.pending(&node, "a", "25").await;
    offer.pending(&node, "b", "35").await;
    checkpoint.reached(&world).await;

    outage::kill(postgres.pid());
    node.reports(["down", "up", "up"]).await;
    let shown = node.get(&format!("/v1/bids/{id}"), &offer.investor.token).await;
    assert_eq!(shown.expect(200).outcome(), "pending");
    // Without the outbox, only the queue has them.
    world.flush_redis().await;
    let deliveries = async {
        for _ in 0..DELIVERIES {
            queue.deliver_in_vain(2).await;
        }
    };
    tokio::join!(deliveries, sleep(OUTAGE));
    offer.bid(&node, "c", "10").await.expect_problem(503, "unavailable");

    outage::restart(&mut postgres.server);
    stored(&world, "accepted", 2).await;
    offer.sells_out_with(&node, "40.00").await;
    stored(&world, "rejected", 0).await;
    world.finish().await;
}

/// Lets the settler commit a bid of 60, and cuts its connection before `reply` reaches it.
async fn lose_the_settlers_reply(world: &World, node: &NodeProcess, offer: &Offer, reply: &[u8]) {
    let checkpoint = Checkpoint::after(world, "INSERT ON bids").await;
    offer.pending(world, "a", "60").await;
    let settler = checkpoint.reached(world).await;

    node.postgres.hold_from_reply_to(settler, reply);
    // Other connections get the same replies at any time, and must not spring the trap.
    node.investor("1").await;
    checkpoint.release().await;
    node.postgres.caught().await;
    let committed = "SELECT count(*) FROM bids WHERE amount = 6000 AND status = 'accepted'";
    eventually("the commit", async || (world.select(committed).await == "1").then_some(())).await;
    node.postgres.cut();
    node.postgres.heal();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_commit_whose_reply_is_lost_makes_one_bid() {
    let world = World::start_with(&["--role=api"]).await;
    let offer = Offer::open(&world).await;
    let node = NodeProcess::start(&world, "all").await;
    lose_the_settlers_reply(&world, &node, &offer, b"COMMIT").await;
    offer.sells_out_with(&world, "40.00").await;
    assert_eq!(holds(&world).await, "2");
    world.finish().await;
}

/// Once the settler knows a listing, it writes with one statement, which commits by itself.
#[tokio::test(flavor = "multi_thread")]
async fn a_single_statement_whose_reply_is_lost_makes_one_bid() {
    let world = World::start_with(&["--role=api"]).await;
    let offer = Offer::open(&world).await;
    let node = NodeProcess::start(&world, "all").await;
    offer.accepted(&world, "first", "10").await;
    lose_the_settlers_reply(&world, &node, &offer, b"SELECT 1").await;
    offer.sells_out_with(&world, "30.00").await;
    assert_eq!(holds(&world).await, "3");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "waits for time limits"]
async fn a_node_recovers_when_its_connections_silently_die_in_mid_query() {
    let world = World::without_nodes().await;
    let node = NodeProcess::start(&world, "all").await;
    let offer = Offer::open(&node).await;
    let id = offer.accepted(&node, "a", "60").await;

    node.postgres.hold_from(Way::Requests, b"INSERT INTO restock_orders");
    tokio::spawn(node.cancel_bid(&offer.investor, &id).try_send());
    node.postgres.caught().await;
    // The lookups and the background tasks are caught too.
    let shown =
        tokio::spawn(node.get(&format!("/v1/bids/{id}"), &offer.investor.token).into_future());
    sleep(Duration::from_secs(1)).await;
    node.proxies().into_iter().for_each(Proxy::lose_connections);
    shown.await.unwrap().expect_problem(503, "unavailable");

    node.postgres.heal();
    answered(|| node.cancel_bid(&offer.investor, &id)).await.expect(200);
    let orders = "SELECT count(*) FROM restock_orders";
    eventually("the restock", async || (world.select(orders).await == "0").then_some(())).await;
    offer.sells_out_with(&node, "100.00").await;
    world.finish().await;
}
