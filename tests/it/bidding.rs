//! Many bids at once: the cap holds, and nothing happens twice.

use futures_util::{StreamExt, future::join_all, stream};
use itertools::Itertools;
use serde_json::json;

use crate::harness::{Reply, Request, World, eventually, tally};

#[tokio::test]
async fn a_rush_stops_at_the_last_whole_step_and_a_tail_bid_fills_the_rest() {
    let world = World::start().await;
    let listing = world.listing(json!({"amount": "43", "min_bid": "2", "bid_step": "2"})).await;
    let investors = world.investors(49, "10").await;

    let replies =
        Request::all(investors.iter().map(|investor| world.bid(investor, &listing, "2"))).await;

    assert_eq!(tally(&replies), [("accepted", 21), ("exceeds_remaining", 28)]);
    assert_eq!(world.show_listing(&listing).await["remaining"], "1.00");
    world.bid(&investors[0], &listing, "1").await.expect(201);
    assert_eq!(world.show_listing(&listing).await["status"], "funded");
    world.finish().await;
}

#[tokio::test]
async fn two_nodes_together_sell_exactly_the_listing() {
    let mut world = World::start().await;
    let nodes = [world.clone(), world.add_node(&[]).await];
    let listing = world.listing(json!({"amount": "100"})).await;
    let investors = world.investors(10, "100").await;

    let clients = investors.iter().zip(nodes.iter().cycle()).map(async |(investor, node)| {
        for won in 0.. {
            let reply = node.bid(investor, &listing, "1").await;
            if reply.status != 201 {
                reply.expect_problem(409, "listing_full");
                return won;
            }
        }
        unreachable!()
    });

    assert_eq!(join_all(clients).await.into_iter().sum::<u32>(), 100);
    assert_eq!(world.select("SELECT sum(amount) FROM finance.bids").await, "100.00");
    world.finish().await;
}

#[tokio::test]
async fn a_bid_that_is_too_large_does_not_block_one_that_fits() {
    let world = World::start().await;
    let listing = world.listing(json!({"amount": "2"})).await;
    let investors = world.investors(2, "10").await;

    let replies = Request::all([
        world.bid(&investors[0], &listing, "3"),
        world.bid(&investors[1], &listing, "2"),
    ])
    .await;

    assert!(["exceeds_remaining", "listing_full"].contains(&replies[0].outcome()));
    assert_eq!(replies[1].outcome(), "accepted");
    world.finish().await;
}

#[tokio::test]
async fn fifty_clicks_make_one_bid_where_each_investor_has_one() {
    let world = World::start().await;
    let listing = world.listing(json!({"one_bid_per_investor": true})).await;
    let investor = world.investor("1000").await;

    let replies = Request::all((0..50).map(|_| world.bid(&investor, &listing, "10"))).await;

    let refused = |reply: &&Reply| ["bid_in_flight", "already_bid"].contains(&reply.outcome());
    assert_eq!(replies.iter().filter(refused).count(), 49);
    assert_eq!(world.select("SELECT count(*) FROM bids").await, "1");
    assert_eq!(world.show_listing(&listing).await["raised"], "10.00");
    world.bid(&investor, &listing, "10").await.expect_problem(409, "already_bid");
    world.finish().await;
}

#[tokio::test]
async fn one_key_sent_fifty_times_over_two_nodes_is_one_bid() {
    let mut world = World::start().await;
    let nodes = [world.clone(), world.add_node(&[]).await];
    let listing = world.listing(json!({})).await;
    let investor = world.investor("100").await;

    let replies =
        Request::all((0..50).map(|n| nodes[n % 2].bid(&investor, &listing, "100").key("once")))
            .await;

    assert_eq!(tally(&replies), [("accepted", 50)]);
    assert!(replies.iter().map(Reply::id).all_equal());
    assert_eq!(world.wallet(&investor).await, ["0.00", "100.00"]);
    assert_eq!(world.select("SELECT count(*) FROM transfers WHERE kind = 'hold'").await, "1");
    world.finish().await;
}

#[tokio::test]
async fn the_bid_that_filled_the_listing_is_found_again() {
    let world = World::start().await;
    let listing = world.listing(json!({"amount": "100"})).await;
    let investor = world.investor("500").await;
    let first = world.bid(&investor, &listing, "100").key("winner").await.expect(201);
    world.bid(&investor, &listing, "1").await.expect_problem(409, "listing_full");

    let again = world.bid(&investor, &listing, "100.00").key("winner").await.expect(201);

    assert_eq!(again.body, first.body);
    world
        .bid(&investor, &listing, "99")
        .key("winner")
        .await
        .expect_problem(422, "idempotency_key_reused");
    let partial = json!({"amount": "100", "allow_partial": true});
    world
        .bid(&investor, &listing, "")
        .json(partial)
        .key("winner")
        .await
        .expect_problem(422, "idempotency_key_reused");
    world.finish().await;
}

#[tokio::test]
async fn a_refusal_does_not_use_up_its_key() {
    let world = World::start().await;
    let listing = world.listing(json!({})).await;
    let investor = world.investor("5").await;
    let refused = world
        .bid(&investor, &listing, "50")
        .key("again")
        .await
        .expect_problem(422, "insufficient_funds");
    assert!(refused["bid_id"].is_null());

    world.deposit(&investor, "45", "EUR").await.expect(201);

    world.bid(&investor, &listing, "50").key("again").await.expect(201);
    world.finish().await;
}

#[tokio::test]
async fn empty_wallets_do_not_crowd_out_funded_ones() {
    let world = World::start().await;
    let listing = world.listing(json!({"amount": "100"})).await;
    let mut investors = stream::iter(0..200).then(|_| world.party()).collect::<Vec<_>>().await;
    investors.extend(world.investors(10, "10").await);

    let replies =
        Request::all(investors.iter().map(|investor| world.bid(investor, &listing, "10"))).await;

    assert_eq!(tally(&replies[200..]), [("accepted", 10)]);
    assert_eq!(world.select("SELECT count(*) FROM bids").await, "10");
    world.finish().await;
}

#[tokio::test]
async fn one_wallets_many_clicks_do_not_pile_up_on_the_listing() {
    let mut world = World::start_with(&["--role=api"]).await;
    let listing = world.listing(json!({"amount": "500"})).await;
    let (clicker, other) = (world.investor("100").await, world.investor("400").await);

    // Without a worker nothing settles, so whatever the clicks reserve stays reserved.
    let replies =
        Request::all((0..50).map(|_| world.bid(&clicker, &listing, "100").respond_async())).await;

    assert_eq!(tally(&replies), [("bid_in_flight", 49), ("pending", 1)]);
    world.bid(&other, &listing, "400").respond_async().await.expect(202);
    world.add_node(&["--role=worker"]).await;
    eventually("both settle", async || {
        (world.show_listing(&listing).await["status"] == "funded").then_some(())
    })
    .await;
    assert_eq!(world.wallet(&clicker).await, ["0.00", "100.00"]);
    world.finish().await;
}

#[tokio::test]
async fn a_winner_is_found_again_after_redis_is_flushed() {
    let world = World::start().await;
    let listing = world.listing(json!({})).await;
    let investor = world.investor("100").await;
    let first = world.bid(&investor, &listing, "100").key("all in").await.expect(201);

    world.flush_redis().await;

    assert_eq!(
        world.bid(&investor, &listing, "100").key("all in").await.expect(201).body,
        first.body
    );
    let late = world
        .bid(&world.investor("1000").await, &listing, "1000")
        .await
        .expect_problem(409, "exceeds_remaining");
    assert_eq!(late["remaining"], "900.00");
    world.finish().await;
}

#[tokio::test]
async fn a_pending_bid_can_be_polled_and_repeated_until_a_worker_settles_it() {
    let mut world = World::start_with(&["--role=api"]).await;
    let listing = world.listing(json!({})).await;
    let investor = world.investor("100").await;

    let pending = world.bid(&investor, &listing, "40").key("k").respond_async().await.expect(202);

    let location = pending.header("location");
    assert_eq!(location, format!("/v1/bids/{}", pending.id()));
    assert_eq!(world.get(location, &investor.token).await.expect(200).body, pending.body);
    // This one waits for Postgres, in vain.
    assert_eq!(world.bid(&investor, &listing, "40").key("k").await.expect(202).body, pending.body);
    world.cancel_bid(&investor, &pending.id()).await.expect_problem(409, "invalid_state");

    let worker = world.add_node(&["--role=worker"]).await;
    worker.get(location, &investor.token).await.expect_problem(404, "not_found");
    world.bid(&investor, &listing, "40").key("k").await.expect(201);
    assert_eq!(world.get(location, &investor.token).await["status"], "accepted");
    assert_eq!(world.wallet(&investor).await, ["60.00", "40.00"]);
    world.finish().await;
}
