//! Each rule that a single bid is judged by.

use chrono::TimeDelta;
use serde_json::json;

use crate::harness::{Request, World, eventually, tally};

#[tokio::test]
async fn minimum_step_cap_partial_fill_and_tail() {
    let world = World::start().await;
    let terms =
        json!({"amount": "103", "min_bid": "10", "bid_step": "5", "max_per_investor": "60"});
    let listing = world.listing(terms).await;
    let investors = world.investors(2, "1000").await;

    for (investor, amount, allow_partial, outcome, given) in [
        (0, "5", false, "below_minimum", None),
        (0, "12", false, "off_step", None),
        (0, "65", false, "exceeds_investor_limit", None),
        (0, "40", false, "accepted", Some("40.00")),
        (0, "25", true, "exceeds_investor_limit", None),
        (0, "20", false, "accepted", Some("20.00")),
        (1, "40", true, "accepted", Some("40.00")),
        (1, "10", false, "exceeds_remaining", None),
        (1, "2", false, "below_minimum", None),
        (1, "5000", true, "accepted", Some("3.00")),
        (1, "10", true, "listing_full", None),
    ] {
        let body = json!({"amount": amount, "allow_partial": allow_partial});
        let reply = world.bid(&investors[investor], &listing, "").json(body).await;
        assert_eq!(
            (reply.outcome(), reply["amount"].as_str()),
            (outcome, given),
            "a bid of {amount}"
        );
    }
    assert_eq!(world.wallet(&investors[1]).await, ["957.00", "43.00"]);
    world.finish().await;
}

#[tokio::test]
async fn a_borrower_and_a_suspended_party_cannot_bid() {
    let world = World::start().await;
    let (borrower, investor) = (world.investor("100").await, world.investor("100").await);
    let listing = world.listing_of(&borrower, json!({}), json!({})).await;
    let act =
        |action| world.post(&format!("/v1/parties/{}/{action}", investor.id), &world.keys.operator);

    world.bid(&borrower, &listing, "10").await.expect_problem(403, "own_listing");
    assert_eq!(act("suspend").await.expect(200)["suspended"], true);
    world.bid(&investor, &listing, "10").key("k").await.expect_problem(403, "investor_suspended");
    act("reinstate").await.expect(200);
    world.bid(&investor, &listing, "10").key("k").await.expect(201);
    // The screen has just seen this investor in good standing, so Postgres has to stop this one.
    act("suspend").await.expect(200);
    world.bid(&investor, &listing, "10").await.expect_problem(403, "investor_suspended");

    assert_eq!(world.wallet(&investor).await, ["90.00", "10.00"]);
    world.finish().await;
}

#[tokio::test]
async fn bids_are_taken_from_the_very_moment_of_opening_until_closing() {
    let world = World::start().await;
    let clock = &world.context.clock;
    let (opens_at, closes_at) =
        (clock.now() + TimeDelta::minutes(10), clock.now() + TimeDelta::minutes(20));
    let listing = world
        .listing(json!({"opens_at": opens_at, "closes_at": closes_at, "min_funding": "10"}))
        .await;
    let investors = world.investors(20, "100").await;
    assert_eq!(world.show_listing(&listing).await["status"], "scheduled");
    world.bid(&investors[0], &listing, "10").await.expect_problem(409, "listing_not_open");

    clock.advance(opens_at - clock.now());
    let replies =
        Request::all(investors.iter().map(|investor| world.bid(investor, &listing, "10").key("k")))
            .await;

    assert_eq!(tally(&replies), [("accepted", 20)]);
    assert_eq!(world.show_listing(&listing).await["status"], "open");
    assert_eq!(
        world.select("SELECT count(*) FROM events WHERE kind = 'listing.opened'").await,
        "1"
    );
    clock.advance(TimeDelta::minutes(10));
    world.bid(&investors[0], &listing, "10").await.expect_problem(409, "listing_not_open");
    world.bid(&investors[0], &listing, "10").key("k").await.expect(201);
    world.finish().await;
}

#[tokio::test]
async fn each_investor_has_a_rate_limit_of_their_own() {
    let world = World::start_with(&["--bids-per-second=2"]).await;
    let listing = world.listing(json!({})).await;
    let investors = world.investors(2, "100").await;

    let replies = Request::all((0..30).map(|_| world.bid(&investors[0], &listing, "1"))).await;

    let (accepted, limited): (Vec<_>, Vec<_>) =
        replies.into_iter().partition(|reply| reply.status == 201);
    assert!((2..10).contains(&accepted.len()));
    for reply in limited {
        assert_eq!(reply.expect_problem(429, "rate_limited").header("retry-after"), "1");
    }
    world.bid(&investors[1], &listing, "1").await.expect(201);
    world.finish().await;
}

#[tokio::test]
async fn cancelling_and_bidding_again_is_limited_also_after_a_flush() {
    let world = World::start_with(&["--max-cancellations=2"]).await;
    let (listing, other) = (
        world.listing(json!({"one_bid_per_investor": true})).await,
        world.listing(json!({})).await,
    );
    let investor = world.investor("100").await;
    for _ in 0..2 {
        let bid = world.bid(&investor, &listing, "100").await.expect(201).id();
        world.cancel_bid(&investor, &bid).await.expect(200);
    }

    world.bid(&investor, &listing, "100").await.expect_problem(409, "too_many_cancellations");
    world.flush_redis().await;
    world.bid(&investor, &listing, "100").await.expect_problem(409, "too_many_cancellations");
    world.bid(&investor, &other, "100").await.expect(201);
    world.finish().await;
}

#[tokio::test]
async fn a_ticket_is_for_one_investor_one_open_listing_and_a_short_time() {
    let world = World::start().await;
    let (clock, borrower) = (&world.context.clock, world.party().await);
    let (terms, approval) = (
        json!({"opens_at": clock.now() + TimeDelta::minutes(1)}),
        json!({"requires_ticket": true}),
    );
    let listing = world.listing_of(&borrower, terms.clone(), approval.clone()).await;
    let other_listing = world.listing_of(&borrower, terms, approval).await;
    let investors = world.investors(2, "100").await;
    let ask = || world.post(&format!("/v1/listings/{listing}/tickets"), &investors[0].token);
    ask().await.expect_problem(409, "listing_not_open");

    clock.advance(TimeDelta::minutes(1));
    let ticket = ask().await.expect(201).string("ticket");

    let bid = |investor: usize, listing| {
        world.bid(&investors[investor], listing, "10").header("Fullbook-Ticket", &ticket)
    };
    world.bid(&investors[0], &listing, "10").await.expect_problem(403, "ticket_required");
    bid(1, &listing).await.expect_problem(403, "ticket_required");
    bid(0, &other_listing).await.expect_problem(403, "ticket_required");
    bid(0, &listing).key("k").await.expect(201);
    clock.advance(TimeDelta::minutes(2));
    bid(0, &listing).await.expect_problem(403, "ticket_required");
    // An expired ticket does not hide the bid that it once won.
    bid(0, &listing).key("k").await.expect(201);
    eventually("the other opens", async || {
        (world.show_listing(&other_listing).await["status"] == "open").then_some(())
    })
    .await;
    world.finish().await;
}
