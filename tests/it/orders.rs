//! Several bids in one request.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::harness::{Client, Party, Reply, Request, World, eventually, random_text};

fn order(node: &Client, investor: &Party, bids: &[(&str, &str)]) -> Request {
    let bids =
        bids.iter().map(|(listing, amount)| json!({"listing_id": listing, "amount": amount}));
    let body = json!({"bids": bids.collect_vec()});
    node.post("/v1/orders", &investor.token).key(&random_text()).json(body)
}

fn results(reply: &Reply) -> &[Value] {
    assert_eq!(reply.status, 200, "{}", reply.text);
    reply["results"].as_array().unwrap()
}

/// Each result's problem code, or else its bid's status.
fn outcomes(reply: &Reply) -> Vec<&str> {
    let results = results(reply).iter();
    results
        .map(|result| result.get("code").unwrap_or(&result["status"]).as_str().unwrap())
        .collect()
}

#[tokio::test]
async fn each_bid_of_an_order_is_judged_by_itself_and_answered_in_its_place() {
    let world = World::start().await;
    let investor = world.investor("1000").await;
    let roomy = world.listing(json!({"amount": "500"})).await;
    let small = world.listing(json!({"amount": "30"})).await;
    let partly = world.listing(json!({"amount": "40"})).await;
    let exact = world.listing(json!({"amount": "500"})).await;
    let approval = json!({"requires_ticket": true});
    let borrower = world.party().await;
    let ticketed = world.listing_of(&borrower, json!({"amount": "500"}), approval.clone()).await;
    let unticketed = world.listing_of(&borrower, json!({"amount": "500"}), approval).await;
    let ticket = world.post(&format!("/v1/listings/{ticketed}/tickets"), &investor.token).await;

    let bids = json!([
        {"listing_id": small, "amount": "50"},
        {"listing_id": roomy, "amount": "100"},
        {"listing_id": "lst_0000000000000001", "amount": "10"},
        {"listing_id": partly, "amount": "50", "allow_partial": true},
        {"listing_id": exact, "amount": "10.001"},
        {"listing_id": ticketed, "amount": "5", "ticket": ticket["ticket"]},
        {"listing_id": unticketed, "amount": "5", "ticket": ticket["ticket"]},
    ]);
    let reply = order(&world, &investor, &[]).json(json!({"bids": bids})).await;
    assert_eq!(
        outcomes(&reply).join(" "),
        "exceeds_remaining accepted not_found accepted invalid_request accepted ticket_required"
    );
    let results = results(&reply);
    assert_eq!((&results[0]["remaining"], &results[0]["status"]), (&json!("30.00"), &json!(409)));
    assert_eq!(results[0]["request_id"], reply.header("x-request-id"));
    assert_eq!(results[3]["amount"], "40.00");
    let shown =
        world.get(&format!("/v1/bids/{}", results[1]["id"].as_str().unwrap()), &investor.token);
    assert_eq!(shown.await.body, results[1]);
    assert_eq!(world.wallet(&investor).await, ["855.00", "145.00"]);
    world.finish().await;
}

#[tokio::test]
async fn an_order_sent_many_times_over_two_nodes_makes_each_bid_once() {
    let mut world = World::start_with(&["--bids-per-second=1000"]).await;
    let other = world.add_node(&["--bids-per-second=1000"]).await;
    let investor = world.investor("1000").await;
    let first = world.listing(json!({"amount": "100"})).await;
    let second = world.listing(json!({"amount": "500"})).await;
    let bids = [(&*first, "100"), (&*second, "20")];

    let nodes: [&Client; 2] = [&world, &other];
    Request::all((0..20).map(|turn| order(nodes[turn % 2], &investor, &bids).key("k"))).await;
    let again = order(&world, &investor, &bids).key("k").await;
    assert_eq!(outcomes(&again), ["accepted"; 2]);
    assert_eq!(world.wallet(&investor).await, ["880.00", "120.00"]);

    let respelled = order(&other, &investor, &[(&second, "20.00"), (&first, "100")]).key("k").await;
    assert_eq!(results(&respelled)[0], results(&again)[1]);

    let third = world.listing(json!({"amount": "500"})).await;
    for changed in [&[(&*first, "100"), (&*second, "21")][..], &[(&third, "5")]] {
        let reply = order(&other, &investor, changed).key("k").await;
        reply.expect_problem(422, "idempotency_key_reused");
    }
    assert_eq!(world.wallet(&investor).await, ["880.00", "120.00"]);
    // An order that made no bid does not use its key up.
    for (amount, outcome) in [("501", "exceeds_remaining"), ("5", "accepted")] {
        let reply = order(&world, &investor, &[(&third, amount)]).key("unused").await;
        assert_eq!(outcomes(&reply), [outcome]);
    }
    // A key belongs to its route.
    let single = world.bid(&investor, &second, "20").key("k").await.expect(201);
    assert_ne!(single["id"], results(&again)[1]["id"]);
    world.finish().await;
}

#[tokio::test]
async fn an_order_never_holds_more_than_the_wallet_has_and_gives_the_rest_back() {
    let world = World::start_with(&["--bids-per-second=1000"]).await;
    let [investor, other] = [world.investor("250").await, world.investor("1000").await];
    let mut listings = Vec::new();
    for _ in 0..6 {
        listings.push(world.listing(json!({"amount": "100"})).await);
    }
    let bids = listings.iter().map(|listing| (&**listing, "100")).collect_vec();
    let reply = eventually("no bid is pending", async || {
        let reply = order(&world, &investor, &bids).key("k").await;
        outcomes(&reply)
            .iter()
            .all(|it| ["accepted", "insufficient_funds"].contains(it))
            .then_some(reply)
    })
    .await;
    assert_eq!(world.wallet(&investor).await, ["50.00", "200.00"]);

    let opposite = |outcome| if outcome == "accepted" { "listing_full" } else { "accepted" };
    let expected = outcomes(&reply).into_iter().map(opposite).collect_vec();
    eventually("the refused bids' listings are on sale", async || {
        (outcomes(&order(&world, &other, &bids).key("k").await) == expected).then_some(())
    })
    .await;
    world.finish().await;
}

#[tokio::test]
async fn a_malformed_order_places_nothing_and_a_full_one_counts_once_against_the_rate() {
    let world = World::start_with(&["--bids-per-second=1"]).await;
    let investor = world.investor("1000").await;
    let listing = world.listing(json!({"amount": "500"})).await;
    let unknown = (1..=100).map(|number| format!("lst_{number:016x}")).collect_vec();
    let bids = unknown.iter().chain([&listing]).map(|id| (&**id, "10")).collect_vec();

    for malformed in [&[][..], &bids, &[(&listing, "10"), (&listing, "20")]] {
        order(&world, &investor, malformed).await.expect_invalid("bids");
    }
    let number = json!({"bids": [{"listing_id": listing, "amount": 10}]});
    order(&world, &investor, &[]).json(number).await.expect_invalid("bids[0].amount");
    assert_eq!(world.wallet(&investor).await, ["1000.00", "0.00"]);

    let reply = order(&world, &investor, &bids[1..]).await;
    assert_eq!(outcomes(&reply)[98..], ["not_found", "accepted"]);
    let burst = Request::all((0..20).map(|_| order(&world, &investor, &bids[..1]))).await;
    assert!(burst.iter().any(|reply| reply.outcome() == "rate_limited"));
    world.finish().await;
}
