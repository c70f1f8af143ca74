//! Faults in and around the settler's transaction.

use std::time::{Duration, Instant};

use fullbook::ids::PartyId;
use serde_json::json;
use tokio::time::{sleep, sleep_until};

use super::{
    Offer, answered, holds,
    rig::{ACK, Broker, Checkpoint, NodeProcess, Way, outage},
    stored,
};
use crate::harness::{World, eventually};

/// Kills a worker that has committed a bid, at the point that `trap` sets.
async fn dies_after_the_commit(trap: impl Fn(&NodeProcess) -> &super::rig::Proxy) {
    let mut world = World::start_with(&["--role=api"]).await;
    let offer = Offer::open(&world).await;
    let queue = Broker::of(&world, &offer.listing).await;
    let mut worker = NodeProcess::start(&world, "worker").await;
    let checkpoint = Checkpoint::after(&world, "INSERT ON bids").await;
    let id = offer.pending(&world, "a", "60").await;
    checkpoint.reached(&world).await;

    let proxy = trap(&worker);
    checkpoint.release().await;
    stored(&world, "accepted", 1).await;
    proxy.caught().await;
    worker.crash();
    eventually("the message is back", async || (queue.waiting().await > 0).then_some(())).await;

    world.add_node(&["--role=worker"]).await;
    offer.sells_out_with(&world, "40.00").await;
    assert_eq!(offer.accepted(&world, "a", "60").await, id);
    assert_eq!(holds(&world).await, "2");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_settler_that_dies_between_commit_and_merge_makes_one_bid_and_one_hold() {
    dies_after_the_commit(|worker| {
        worker.redis.hold_from(Way::Requests, b"HDEL");
        &worker.redis
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_settler_that_dies_between_merge_and_ack_makes_one_bid_and_one_hold() {
    dies_after_the_commit(|worker| {
        worker.rabbitmq.hold_from(Way::Requests, ACK);
        &worker.rabbitmq
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_settler_holds_an_investor_to_the_limit_when_the_gate_has_forgotten_their_bids() {
    let mut world = World::start_with(&["--role=api"]).await;
    let listing = world.listing(json!({"amount": "100", "max_per_investor": "60"})).await;
    let offer = Offer { listing, investor: world.investor("1000").await };
    offer.has_left(&world, "100.00").await;
    let gate = format!("{}:gate:{}", world.context.settings.namespace, offer.listing);
    let mut link = world.redis().link();
    let (empty,): (Vec<u8>,) = link.run(redis::pipe().cmd("DUMP").arg(&gate)).await.unwrap();
    let mut forget = redis::pipe();
    forget.cmd("RESTORE").arg(&gate).arg(0).arg(empty).arg("REPLACE");
    let mut is_refused = async |world: &World, key, amount| {
        link.run::<()>(&forget).await.unwrap();
        let refusal = eventually("the bid ends", async || {
            Some(answered(|| offer.bid(world, key, amount)).await).filter(|it| it.status != 202)
        });
        refusal.await.expect_problem(422, "exceeds_investor_limit");
    };

    world.add_node(&["--role=worker"]).await;
    offer.accepted(&world, "a", "20").await;
    let second = offer.accepted(&world, "b", "30").await;
    is_refused(&world, "c", "10.01").await;

    // What the settler remembers is now too much, and must not refuse a bid that fits.
    world.cancel_bid(&offer.investor, &second).await.expect(200);
    offer.accepted(&world, "d", "35").await;

    // A new settler learns of the earlier bids, also of those by an investor who is not in its first batch.
    world.nodes.pop().unwrap().stop().await.unwrap();
    world.add_node(&["--role=worker"]).await;
    let other = Offer { listing: offer.listing.clone(), investor: world.investor("10").await };
    other.accepted(&world, "e", "10").await;
    is_refused(&world, "f", "5.01").await;
    assert_eq!(world.wallet(&offer.investor).await, ["945.00", "55.00"]);
    world.flush_redis().await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cancelled_bid_stays_cancelled_when_its_message_comes_again() {
    let mut world = World::start_with(&["--role=api"]).await;
    let offer = Offer::open(&world).await;
    let id = offer.pending(&world, "a", "60").await;
    let message = offer.outbox(&world).await.pop().unwrap();
    world.add_node(&["--role=worker"]).await;
    stored(&world, "accepted", 1).await;
    world.cancel_bid(&offer.investor, &id).await.expect(200);

    Broker::of(&world, &offer.listing).await.publish(&message).await;
    // This bid is behind the message in its queue.
    offer.accepted(&world, "b", "1").await;
    assert_eq!(offer.bid(&world, "a", "60").await.expect(201).outcome(), "cancelled");
    offer.sells_out_with(&world, "99.00").await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn bids_that_do_not_settle_hold_no_later_bid_back() {
    let mut world = World::start_with(&["--role=api"]).await;
    let offer = Offer::open(&world).await;
    let mut waiting = Vec::new();
    for count in 1..=6 {
        waiting.push(tokio::spawn(offer.bid(&world, &count.to_string(), "10").try_send()));
        let has_left = async || (offer.outbox(&world).await.len() == count).then_some(());
        eventually("the bid has passed the gate", has_left).await;
        assert!(waiting.iter().rev().take(2).all(|request| !request.is_finished()));
    }

    world.add_node(&["--role=worker"]).await;
    stored(&world, "accepted", 6).await;
    offer.sells_out_with(&world, "40.00").await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bid_whose_sql_always_fails_is_rejected_and_restocked_and_its_neighbours_settle() {
    let mut world = World::start_with(&["--role=api"]).await;
    let offer = Offer::open(&world).await;
    let curse = "ALTER TABLE transfers ADD CONSTRAINT cursed CHECK (amount <> 1300)";
    world.execute(curse).await;
    // They wait together, so the settler takes them in one transaction.
    for (key, amount) in [("a", "10"), ("b", "11"), ("c", "13"), ("d", "12"), ("e", "14")] {
        offer.pending(&world, key, amount).await;
    }
    offer.has_left(&world, "40.00").await;

    world.add_node(&["--role=worker"]).await;
    stored(&world, "accepted", 4).await;
    stored(&world, "rejected", 1).await;
    eventually("all is merged", async || offer.outbox(&world).await.is_empty().then_some(())).await;
    let refusal = offer.bid(&world, "c", "13").await.expect_problem(500, "settlement_failed");
    assert!(refusal["bid_id"].is_string());
    offer.sells_out_with(&world, "53.00").await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "freezes a node for a minute"]
async fn the_lanes_of_a_worker_that_freezes_in_its_transaction_move_on_and_its_waking_is_harmless()
{
    let mut world = World::without_nodes().await;
    let mut sleeper = NodeProcess::start(&world, "all").await;
    let offer = Offer::open(&sleeper).await;
    // It is the only worker so far, so this makes sure that the lanes are its own.
    Offer::open(&sleeper).await.accepted(&sleeper, "elsewhere", "10").await;
    let other = world.add_node(&[]).await;

    // A listing's first bid takes a transaction of several statements. By this point it has locked
    // the listing and the wallet, and written the bid and its hold.
    let checkpoint = Checkpoint::after(&world, "INSERT ON transfers").await;
    let answer = tokio::spawn(offer.bid(&sleeper, "a", "60").try_send());
    checkpoint.reached(&world).await;
    outage::freeze(sleeper.pid());
    let frozen = Instant::now();
    checkpoint.release().await;
    let locked = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()
                  AND state = 'idle in transaction' AND backend_xid IS NOT NULL";
    eventually("it sits on its locks", async || (world.select(locked).await != "0").then_some(()))
        .await;

    stored(&world, "accepted", 2).await;
    let id = offer.accepted(&other, "a", "60").await;
    other.cancel_bid(&offer.investor, &id).await.expect(200);
    offer.accepted(&other, "b", "70").await;

    sleep_until((frozen + Duration::from_secs(60)).into()).await;
    outage::thaw(sleeper.pid());
    let late = answer.await.unwrap().unwrap();
    assert!(late.status == 503 || late.id() == id, "{}", late.text);
    sleeper.reports(["up"; 3]).await;
    offer.sells_out_with(&sleeper, "30.00").await;
    stored(&world, "cancelled", 1).await;
    assert_eq!(holds(&world).await, "4");
    assert_eq!(sleeper.exit_status(), None);
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_locked_wallet_makes_the_settler_wait_once_and_not_for_every_batch() {
    let world = World::start_with(&["--role=api"]).await;
    let worker = NodeProcess::start(&world, "worker").await;
    let (offer, other) = (Offer::open(&world).await, world.investor("100").await);
    offer.accepted(&world, "a", "10").await;
    let mut lock = world.db().begin().await.unwrap();
    sqlx::query("SET LOCAL idle_in_transaction_session_timeout = 0")
        .execute(&mut *lock)
        .await
        .unwrap();
    let wallet = sqlx::query("SELECT FROM wallets WHERE party_id = $1 FOR UPDATE");
    wallet.bind(offer.investor.id.parse::<PartyId>().unwrap()).execute(&mut *lock).await.unwrap();
    offer.pending(&world, "b", "10").await;
    world.bid(&other, &offer.listing, "1").await.expect(201);

    // One more lock timeout would now cut the worker off from Postgres.
    worker.postgres.hold_from(Way::Replies, b"C55P03\0");
    for key in 0..10 {
        offer.pending(&world, &key.to_string(), "1").await;
        world.bid(&other, &offer.listing, "1").await.expect(201);
        sleep(Duration::from_millis(150)).await;
    }
    stored(&world, "accepted", 12).await;

    worker.postgres.heal();
    lock.commit().await.unwrap();
    stored(&world, "accepted", 23).await;
    offer.has_left(&world, "59.00").await;
    world.finish().await;
}
