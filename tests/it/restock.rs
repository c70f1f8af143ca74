//! Capacity that Postgres frees is on sale again, through every node.

use chrono::TimeDelta;
use futures_util::future::join_all;
use serde_json::json;

use crate::harness::{Party, Request, World, eventually, tally};

#[tokio::test]
async fn a_wallet_spread_over_too_many_listings_gives_the_last_one_back() {
    let mut world = World::start_with(&["--role=api"]).await;
    let listings = join_all((0..6).map(|_| world.listing(json!({})))).await;
    let (investor, other) = (world.investor("5000").await, world.investor("1000").await);

    // Without a worker all six pass their gates, and Postgres has to decide.
    let bid = |listing: &String| world.bid(&investor, listing, "1000").key("k");
    assert_eq!(
        tally(&Request::all(listings.iter().map(|listing| bid(listing).respond_async())).await),
        [("pending", 6)]
    );
    let repeats: Vec<_> = listings.iter().map(bid).collect();
    world.add_node(&["--role=worker"]).await;
    let replies = Request::all(repeats).await;

    assert_eq!(tally(&replies), [("accepted", 5), ("insufficient_funds", 1)]);
    assert_eq!(world.wallet(&investor).await, ["0.00", "5000.00"]);
    let sixth = replies.iter().position(|reply| reply.status == 422).unwrap();
    let rejected =
        world.get(&format!("/v1/bids/{}", replies[sixth].string("bid_id")), &investor.token).await;
    assert_eq!([&rejected["status"], &rejected["reason"]], ["rejected", "insufficient_funds"]);
    world.bid(&other, &listings[sixth], "1000").await.expect(201);

    // A rejected bid has used up its key.
    world.deposit(&investor, "1000", "EUR").await.expect(201);
    world
        .bid(&investor, &listings[sixth], "1000")
        .key("k")
        .await
        .expect_problem(422, "insufficient_funds");
    world.finish().await;
}

#[tokio::test]
async fn a_cancellation_through_one_node_is_on_sale_through_another_at_once() {
    let mut world = World::start().await;
    let other_node = world.add_node(&[]).await;
    let listing = world.listing(json!({"amount": "100"})).await;
    let investors = world.investors(2, "100").await;
    let bid = world.bid(&investors[0], &listing, "100").await.expect(201).id();
    other_node.bid(&investors[1], &listing, "100").await.expect_problem(409, "listing_full");

    assert_eq!(world.cancel_bid(&investors[0], &bid).await.expect(200)["status"], "cancelled");

    assert_eq!(world.show_listing(&listing).await["status"], "open");
    other_node.bid(&investors[1], &listing, "100").await.expect(201);
    assert_eq!(world.wallet(&investors[0]).await, ["100.00", "0.00"]);
    world.finish().await;
}

#[tokio::test]
async fn a_bid_cancelled_many_times_at_once_is_refunded_and_restocked_once() {
    let world = World::start().await;
    let listing = world.listing(json!({"amount": "100"})).await;
    let investor = world.investor("500").await;
    world.bid(&investor, &listing, "70").await.expect(201);
    let bid = world.bid(&investor, &listing, "30").key("k").await.expect(201).id();

    let replies = Request::all((0..8).map(|_| world.cancel_bid(&investor, &bid))).await;

    assert_eq!(tally(&replies), [("cancelled", 8)]);
    assert_eq!(world.wallet(&investor).await, ["430.00", "70.00"]);
    assert_eq!(world.bid(&investor, &listing, "31").await["remaining"], "30.00");
    assert_eq!(
        world.bid(&investor, &listing, "30").key("k").await.expect(201)["status"],
        "cancelled"
    );
    world.finish().await;
}

#[tokio::test]
async fn a_bid_is_final_after_its_reflection_period() {
    let world = World::start().await;
    let (borrower, investor) = (world.party().await, world.investor("100").await);
    let mut bids = Vec::new();
    for seconds in [0, 60] {
        let listing =
            world.listing_of(&borrower, json!({}), json!({"reflection_seconds": seconds})).await;
        bids.push(world.bid(&investor, &listing, "10").await.expect(201).id());
    }

    world.cancel_bid(&investor, &bids[0]).await.expect_problem(409, "invalid_state");
    world.context.clock.advance(TimeDelta::seconds(60));
    world.cancel_bid(&investor, &bids[1]).await.expect_problem(409, "invalid_state");

    assert_eq!(world.wallet(&investor).await, ["80.00", "20.00"]);
    world.finish().await;
}

#[tokio::test]
async fn a_bid_that_fails_in_postgres_and_a_listing_that_sells_out_touch_no_other() {
    let mut world = World::start_with(&["--role=api"]).await;
    let (small, large) = (
        world.listing(json!({"amount": "10"})).await,
        world.listing(json!({"amount": "113"})).await,
    );
    let investors = world.investors(11, "100").await;
    world.execute("ALTER TABLE transfers ADD CHECK (amount <> 1300)").await;
    let bids = |world: &World| {
        let bid = |investor: &Party, listing, amount| world.bid(investor, listing, amount).key("k");
        let mut bids = vec![bid(&investors[10], &large, "13"), bid(&investors[10], &small, "10")];
        bids.extend(investors[..10].iter().map(|investor| bid(investor, &large, "10")));
        bids
    };
    // They wait in the queue, so that the worker takes them together.
    Request::all(bids(&world).into_iter().map(Request::respond_async)).await;

    world.add_node(&["--role=worker"]).await;
    let replies = Request::all(bids(&world)).await;

    assert_eq!(tally(&replies), [("accepted", 11), ("settlement_failed", 1)]);
    assert!(replies[0]["bid_id"].is_string());
    world.bid(&investors[0], &small, "1").await.expect_problem(409, "listing_full");
    assert_eq!(world.bid(&investors[0], &large, "14").await["remaining"], "13.00");
    world.finish().await;
}

#[tokio::test]
async fn a_locked_wallet_holds_up_only_its_own_bid() {
    let world = World::start().await;
    let listing = world.listing(json!({})).await;
    let (locked, free) = (world.investor("77").await, world.investor("100").await);
    let mut tx = world.db().begin().await.unwrap();
    sqlx::query("SELECT FROM wallets WHERE available = 7700 FOR UPDATE")
        .execute(&mut *tx)
        .await
        .unwrap();

    let held_up = world.bid(&locked, &listing, "10").respond_async().await.expect(202);
    world.bid(&free, &listing, "10").await.expect(201);

    let status =
        async || world.get(held_up.header("location"), &locked.token).await.string("status");
    assert_eq!(status().await, "pending");
    tx.commit().await.unwrap();
    eventually("it settles", async || (status().await == "accepted").then_some(())).await;
    world.finish().await;
}

#[tokio::test]
async fn a_gate_that_was_tampered_with_is_rebuilt() {
    let world = World::start().await;
    let listing = world.listing(json!({"amount": "100"})).await;
    let investor = world.investor("500").await;
    world.bid(&investor, &listing, "60").await.expect(201);

    let gate = world.redis_keys("gate").await.pop().unwrap();
    world.redis().link().run::<()>(redis::pipe().set(gate, "not a gate")).await.unwrap();

    assert_eq!(world.bid(&investor, &listing, "41").await["remaining"], "40.00");
    world.finish().await;
}

/// The settler's quick way assumes that nothing has changed since its last write.
#[tokio::test]
async fn what_changes_behind_the_settlers_back_still_counts() {
    let world = World::start().await;
    let (listing, other) = (world.listing(json!({})).await, world.listing(json!({})).await);
    let investors = world.investors(2, "100").await;
    let cancelled = world.bid(&investors[0], &listing, "10").await.expect(201).id();
    world.bid(&investors[1], &other, "1").await.expect(201);

    world.cancel_bid(&investors[0], &cancelled).await.expect(200);
    world.bid(&investors[0], &listing, "20").await.expect(201);
    assert_eq!(world.show_listing(&listing).await["raised"], "20.00");

    // A node whose clock is ahead has moved this wallet.
    world.execute("UPDATE wallets SET moved_at = '2999-01-01' WHERE held = 100").await;
    world.bid(&investors[1], &listing, "5").await.expect(201);
    let posted = "SELECT extract(year FROM posted_at) FROM transfers WHERE amount = 500";
    assert_eq!(world.select(posted).await, "2999");

    world.execute("UPDATE listings SET closed_at = now() WHERE raised = 2500").await;
    world.bid(&investors[0], &listing, "1").await.expect_problem(409, "listing_not_open");
    assert_eq!(world.wallet(&investors[0]).await, ["80.00", "20.00"]);
    world.finish().await;
}
