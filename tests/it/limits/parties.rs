//! The limits on one party: its requests, and what it can create.

use chrono::TimeDelta;
use fullbook::sandbox::load::Connection;
use futures_util::{StreamExt, stream::FuturesUnordered};
use itertools::Itertools;
use serde_json::json;

use super::waiting_for_locks;
use crate::harness::{Reply, Request, World, eventually, tally};

#[tokio::test]
async fn a_party_past_its_rate_gets_429_but_can_still_bid_and_slows_nobody() {
    let world = World::start_with(&["--requests-per-second=3"]).await;
    let listing = world.listing(json!({})).await;
    let (greedy, other) = (world.investor("100").await, world.party().await);

    let mut replies = Vec::new();
    for _ in 0..1_000 {
        replies.push(world.get("/v1/me", &greedy.token).await);
        if replies.last().unwrap().status != 200 {
            break;
        }
    }
    let refused = replies.pop().unwrap().expect_problem(429, "rate_limited");
    assert!(replies.len() >= 3);
    assert_eq!(refused["detail"], "A party can send at most 3 requests a second.");
    assert_eq!(refused.header("retry-after"), "1");

    // A refusal keeps the connection open, also when the request has a body.
    let mut connection = Connection::open(world.nodes[0].address).await.unwrap();
    for _ in 0..20 {
        let answer = connection.send("POST", "/v1/listings", &greedy.token, "{}").await.unwrap();
        assert!([422, 429].contains(&answer.status));
    }

    world.get("/v1/me", &other.token).await.expect(200);
    let bids = Request::all((0..20).map(|_| world.bid(&greedy, &listing, "1"))).await;
    assert_eq!(tally(&bids), [("accepted", 20)]);
    let path = format!("/v1/listings/{listing}");
    let by_staff = Request::all((0..20).map(|_| world.get(&path, &world.keys.operator))).await;
    assert_eq!(tally(&by_staff), [("open", 20)]);
    for _ in 0..20 {
        let stream = world.get(&format!("{path}/stream"), &greedy.token).0.send().await.unwrap();
        assert_eq!(stream.status(), 200);
    }
    world.finish().await;
}

#[tokio::test]
async fn a_partys_slow_requests_hold_three_connections_and_only_so_many_can_wait() {
    let world = World::start_with(&["--requests-per-second=20"]).await;
    let listing = world.listing(json!({})).await;
    let (greedy, other) = (world.investor("100").await, world.party().await);
    // Auto-invest would wait for the lock too.
    let is_done = async || world.select("SELECT autoinvested FROM listings").await == "true";
    eventually("auto-invest has had its turn", async || is_done().await.then_some(())).await;
    let mut lock = world.db().begin().await.unwrap();
    sqlx::query("LOCK autoinvest_rules").execute(&mut *lock).await.unwrap();

    let path = format!("/v1/parties/{}/autoinvest", greedy.id);
    let mut slow: FuturesUnordered<_> =
        (0..25).map(|_| world.get(&path, &greedy.token).into_future()).collect();
    for _ in 0..5 {
        let refused = slow.next().await.unwrap().expect_problem(429, "rate_limited");
        assert_eq!(refused["detail"], "A party can have at most 20 requests in flight.");
    }
    waiting_for_locks(&world, 3).await;
    world.get("/v1/me", &other.token).await.expect(200);
    world.bid(&greedy, &listing, "1").await.expect(201);

    lock.rollback().await.unwrap();
    assert_eq!(slow.map(|reply| reply.status).collect::<Vec<_>>().await, [200; 20]);
    world.finish().await;
}

#[tokio::test]
async fn requests_with_wrong_api_keys_hold_one_connection() {
    let world = World::start().await;
    let party = world.party().await;
    let mut lock = world.db().begin().await.unwrap();
    sqlx::query("LOCK api_keys").execute(&mut *lock).await.unwrap();

    let mut wrong: FuturesUnordered<_> = (0..30)
        .map(|number| world.get("/v1/parties", &format!("fbk_{number}")).into_future())
        .collect();
    for _ in 1..30 {
        wrong.next().await.unwrap().expect_problem(503, "unavailable");
    }
    waiting_for_locks(&world, 1).await;
    world.get("/v1/me", &party.token).await.expect(200);

    lock.rollback().await.unwrap();
    wrong.next().await.unwrap().expect_problem(401, "unauthenticated");
    world.get("/v1/parties", &world.keys.operator).await.expect(200);
    world.finish().await;
}

#[tokio::test]
async fn a_borrower_has_at_most_a_thousand_listings_that_are_not_approved() {
    let mut world = World::start().await;
    let nodes = [world.add_node(&[]).await, world.add_node(&[]).await];
    let borrower = world.lasting_party().await;
    let draft = || world.draft(&borrower, json!({}));
    let [in_review, cancelled] = [draft().await.id(), draft().await.id()];
    for (id, action) in [(&in_review, "submit"), (&cancelled, "cancel")] {
        world.post(&format!("/v1/listings/{id}/{action}"), &borrower.token).await.expect(200);
    }
    world
        .execute(
            "INSERT INTO listings (id, borrower_id, created_at, title, currency, amount, min_bid, bid_step,
                 one_bid_per_investor, annual_rate, term_months, min_funding, repayment, rounding)
             SELECT n, borrower_id, created_at, title, currency, amount, min_bid, bid_step,
                 one_bid_per_investor, annual_rate, term_months, min_funding, repayment, rounding
             FROM (SELECT * FROM listings LIMIT 1) l, generate_series(1, 993) n",
        )
        .await;

    let drafts = nodes.iter().cycle().take(20).map(|node| node.draft(&borrower, json!({})));
    assert_eq!(tally(&Request::all(drafts).await), [("draft", 5), ("invalid_state", 15)]);
    assert!(draft().await.string("detail").contains("at most 1000 listings"));
    world.draft(&world.party().await, json!({})).await.expect(201);

    world.operate(&in_review, "approve").await.expect(200);
    assert_eq!([draft().await.status, draft().await.status], [201, 409]);
    world.context.clock.advance(TimeDelta::days(1));
    assert_eq!([draft().await.status, draft().await.status], [201, 409]);
    world.finish().await;
}

#[tokio::test]
async fn a_party_has_at_most_fifty_payout_accounts_and_a_hundred_unpaid_withdrawals() {
    let mut world = World::start().await;
    let nodes = [world.add_node(&[]).await, world.add_node(&[]).await];
    let investor = world.investor("1000").await;
    world.deposit(&investor, "1000", "USD").await.expect(201);
    let account = world.payout_account(&investor).await;
    let created = |replies: Vec<Reply>| replies.iter().map(|reply| reply.status).counts();

    let path = format!("/v1/parties/{}/payout-accounts", investor.id);
    let accounts = (1_000..1_060).map(|number| {
        let account = json!({"holder": "A party", "account_number": number.to_string()});
        world.post(&path, &world.keys.finance).json(account)
    });
    assert_eq!(created(Request::all(accounts).await), [(201, 49), (409, 11)].into());

    let first = || world.withdraw(&investor, &account, "1", "EUR").key("first");
    let id = first().await.expect(201).id();
    // Two currencies, so that no wallet's lock puts them all in a row.
    let withdrawals = nodes.iter().zip(["EUR", "USD"]).cycle().take(110);
    let withdrawals =
        withdrawals.map(|(node, currency)| node.withdraw(&investor, &account, "1", currency));
    assert_eq!(created(Request::all(withdrawals).await), [(201, 99), (409, 11)].into());
    assert_eq!(first().await.expect(201).id(), id);
    world.finish().await;
}
