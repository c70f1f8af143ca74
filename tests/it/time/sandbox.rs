use std::sync::LazyLock;

use chrono::{Datelike, TimeDelta, Utc};
use fullbook::{clock::DateTime, infra::time};
use serde_json::json;

use super::refusal;
use crate::{
    faults::rig::NodeProcess,
    harness::{Client, Party, Request, World, succeed},
};

/// Two processes, so that they share nothing but the servers.
async fn sandbox() -> (World, NodeProcess, NodeProcess) {
    let world = World::without_nodes().await;
    succeed(&mut world.command(&["migrate", "--sandbox"])).await;
    let (api, other) =
        tokio::join!(NodeProcess::start(&world, "api"), NodeProcess::start(&world, "all"));
    (world, api, other)
}

fn move_to(node: &Client, to: DateTime) -> Request {
    node.post("/v1/sandbox/clock", &node.keys.operator).json(json!({"to": to}))
}

async fn time_on(node: &Client, party: &Party) -> DateTime {
    node.get("/v1/me", &party.token).await.expect(200).string("now").parse().unwrap()
}

/// At noon in UTC, so that the seconds a test takes do not change the day.
fn noon_in(days: i64) -> DateTime {
    static STARTED: LazyLock<DateTime> = LazyLock::new(Utc::now);
    (*STARTED + TimeDelta::days(days)).date_naive().and_hms_opt(12, 0, 0).unwrap().and_utc()
}

#[tokio::test(flavor = "multi_thread")]
async fn only_an_empty_database_becomes_a_sandbox_and_no_other_has_the_route() {
    let world = World::start().await;
    let party = world.party().await;
    assert!(refusal(&world, &["migrate", "--sandbox"]).await.contains("only an empty database"));
    move_to(&world, noon_in(9)).await.expect_problem(404, "not_found");
    world.post("/v1/sandbox/clock", &party.token).await.expect_problem(404, "not_found");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn every_node_goes_by_a_move_at_once_and_tokens_and_tickets_do_not() {
    let (world, api, mut other) = sandbox().await;
    let party = api.investor("100").await;
    let terms = json!({"closes_at": noon_in(900)});
    let listing = api.listing_of(&api.party().await, terms, json!({"requires_ticket": true})).await;
    let ticket =
        api.post(&format!("/v1/listings/{listing}/tickets"), &party.token).await.string("ticket");
    for days in [10, 20, 400] {
        let to = noon_in(days);
        move_to(&api, to).await.expect(200);
        assert!((to..to + TimeDelta::hours(1)).contains(&time_on(&other, &party).await));
    }
    api.bid(&party, &listing, "10").header("Fullbook-Ticket", &ticket).await.expect(201);
    let held_on = world.select("SELECT day_of(posted_at) FROM transfers WHERE kind = 'hold'").await;
    assert_eq!(held_on, noon_in(400).date_naive().to_string());
    let token = api.post(&format!("/v1/parties/{}/tokens", party.id), &api.keys.signin).await;
    assert!(token.string("expires_at").parse::<DateTime>().unwrap() < noon_in(2));

    move_to(&other, noon_in(400)).await.expect(200);
    move_to(&api, noon_in(399)).await.expect_invalid("to");
    move_to(&api, noon_in(40_000)).await.expect_invalid("to");
    let by_finance =
        api.post("/v1/sandbox/clock", &api.keys.finance).json(json!({"to": noon_in(500)}));
    by_finance.await.expect_problem(403, "forbidden");

    // It stays a sandbox, at its time.
    succeed(&mut world.command(&["migrate"])).await;
    succeed(&mut world.command(&["migrate", "--sandbox"])).await;
    other.restart().await;
    assert!(time_on(&other, &party).await > noon_in(400));
    succeed(&mut world.command(&["close", &noon_in(399).date_naive().to_string()])).await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_move_opens_fills_closes_and_expires_a_listing_each_on_its_own_day() {
    let (world, api, other) = sandbox().await;
    let investor = api.investor("1000").await;
    let rule = json!({"currency": "EUR", "amount_per_listing": "600"});
    api.post(&format!("/v1/parties/{}/autoinvest", investor.id), &investor.token)
        .json(rule)
        .await
        .expect(201);
    let (opens_at, closes_at) = (noon_in(10), noon_in(20));
    api.listing(json!({"opens_at": opens_at, "closes_at": closes_at, "min_funding": "500"})).await;

    let to = noon_in(365);
    for reply in Request::all([move_to(&api, to), move_to(&other, to)]).await {
        reply.expect(200);
    }
    let events = format!(
        "SELECT string_agg(kind || ' ' || (day_of(at) - day_of('{opens_at}')), ', ' ORDER BY id) FROM events WHERE at >= '{opens_at}'"
    );
    // It is not paid out, so it expires 4 + 14 days after it closes.
    assert_eq!(
        world.select(&events).await,
        "listing.opened 0, bids.settled 0, listing.closed 10, listing.funded 10, listing.expired 28"
    );
    assert_eq!(other.wallet(&investor).await, ["1000.00", "0.00"]);
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn one_move_takes_a_loan_through_collection_lateness_and_default_each_on_its_own_day() {
    let (world, api, other) = sandbox().await;
    let (borrower, investor) = (api.party().await, api.investor("1000").await);
    let year = Utc::now().year() + 2;
    move_to(&api, format!("{year}-03-01T12:00:00Z").parse().unwrap()).await.expect(200);
    let loan = api.listing_of(&borrower, json!({}), json!({"reflection_seconds": 0})).await;
    api.bid(&investor, &loan, "1000").await.expect(201);
    api.operate(&loan, "disburse").await.expect(200);
    // Of twelve instalments of 88.85, the wallet covers two and a part of the third.
    api.withdraw(&borrower, &api.payout_account(&borrower).await, "800", "EUR").await.expect(201);

    move_to(&api, format!("{}-03-02T12:00:00Z", year + 1).parse().unwrap()).await.expect(200);
    let collected =
        "SELECT string_agg(to_char(day_of(posted_at), 'MM-DD ') || amount, ', ' ORDER BY id)
                     FROM transfers WHERE kind = 'repayment'";
    assert_eq!(world.select(collected).await, "04-01 8885, 05-01 8885, 06-01 2230");
    let standing = "SELECT string_agg(to_char(day_of(at), 'MM-DD ') || kind, ', ' ORDER BY id)
                    FROM events WHERE kind IN ('loan.late', 'loan.defaulted')";
    assert_eq!(world.select(standing).await, "06-02 loan.late, 08-31 loan.defaulted");
    let shown = other.get(&format!("/v1/listings/{loan}/loan"), &borrower.token).await;
    assert_eq!(shown["standing"], "defaulted");
    time::read(&world.context, <_>::default()).await.unwrap();
    world.finish().await;
}
