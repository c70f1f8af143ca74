//! The switch that stops bids or payouts on every node.

use serde_json::json;

use crate::harness::{World, eventually};

#[tokio::test]
async fn paused_bids_are_refused_on_every_node_and_a_winners_repeat_is_still_answered() {
    let mut world = World::start().await;
    let (investor, listing) = (world.investor("100").await, world.listing(json!({})).await);
    let won = world.bid(&investor, &listing, "10").key("won").await.expect(201).id();

    let paused = world.command(&["pause", "bids", "--reason", "A drill"]).output().await.unwrap();
    assert_eq!(paused.stdout, b"bids: paused\npayouts: running\ntrades: running\n");
    // More than the wallet has, so that no bid is made before the node has noticed.
    eventually("the running node pauses", async || {
        (world.bid(&investor, &listing, "500").await.outcome() == "paused").then_some(())
    })
    .await;
    let started_later = world.add_node(&[]).await;
    for node in [&started_later, &*world] {
        let refused = node.bid(&investor, &listing, "10").key("later").await;
        assert_eq!(refused.expect_problem(503, "paused")["retryable"], true);
        assert_eq!(node.bid(&investor, &listing, "10").key("won").await.expect(201).id(), won);
    }
    world.cancel_bid(&investor, &won).await.expect(200);
    let first = world.get("/v1/activities?limit=1", &world.keys.finance).await.expect(200);
    assert_eq!(first.rows("data", "activity reason"), ["bids A drill"]);
    let rest = format!("/v1/activities?cursor={}", first["next_cursor"].as_str().unwrap());
    let rest = world.get(&rest, &world.keys.finance).await.expect(200);
    assert_eq!(rest.rows("data", "activity"), ["payouts", "trades"]);

    world.post("/v1/activities/bids/pause", &investor.token).await.expect(403);
    world.post("/v1/activities/bids/resume", &world.keys.finance).await.expect(403);
    for _ in 0..2 {
        world.post("/v1/activities/bids/resume", &world.keys.operator).await.expect(200);
    }
    eventually("bids resume", async || {
        (started_later.bid(&investor, &listing, "10").key("later").await.status == 201)
            .then_some(())
    })
    .await;
    let audited = "SELECT array_agg(action ORDER BY id) FROM audit_log WHERE subject = 'bids'";
    assert_eq!(world.select(audited).await, "{activity.pause,activity.resume}");
    world.finish().await;
}

#[tokio::test]
async fn paused_payouts_stop_disbursements_and_withdrawals() {
    let world = World::start().await;
    let (borrower, investor) = (world.party().await, world.investor("1100").await);
    let listing = world.listing_of(&borrower, json!({}), json!({"reflection_seconds": 0})).await;
    let disburse = || world.post(&format!("/v1/listings/{listing}/disburse"), &world.keys.operator);
    let account = world
        .post(&format!("/v1/parties/{}/payout-accounts", investor.id), &world.keys.finance)
        .json(json!({"holder": "Ada", "account_number": "DE89370400440532013000"}))
        .await
        .expect(201);
    let withdraw = |key| {
        world
            .post(&format!("/v1/parties/{}/withdrawals", investor.id), &investor.token)
            .key(key)
            .json(json!({"amount": "10", "currency": "EUR", "payout_account_id": account.id()}))
    };
    withdraw("before").await.expect(201);

    world.post("/v1/activities/payouts/pause", &world.keys.finance).await.expect(200);
    world.bid(&investor, &listing, "1000").await.expect(201);
    disburse().await.expect_problem(503, "paused");
    withdraw("during").await.expect_problem(503, "paused");
    assert_eq!(withdraw("before").await.expect(201)["on_hold"], true);

    world.post("/v1/activities/payouts/resume", &world.keys.operator).await.expect(200);
    disburse().await.expect(200);
    assert_eq!(withdraw("during").await.expect(201)["on_hold"], false);
    world.finish().await;
}
