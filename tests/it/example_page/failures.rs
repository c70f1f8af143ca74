//! Whatever goes wrong, money moves once and the page says nothing that is false.

use serde_json::json;

use super::Page;
use crate::harness::World;

const NEVER_ANSWER: &str = "await new Promise(() => {});";
const PROXYS_ERROR: &str = "return Response.json({message: 'Bad Gateway'}, {status: 502});";

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_reload_during_a_slow_bid_makes_no_second_bid() {
    let mut world = World::start().await;
    let (me, borrower) = (world.investor("500").await, world.party().await);
    // The first attempt fills it, so the second gets no ticket and must still learn the outcome.
    let terms = json!({"amount": "120"});
    let listing = world.listing_of(&borrower, terms, json!({"requires_ticket": true})).await;
    let page = Page::of_investor(&mut world, &me, &format!("listings/{listing}")).await;

    page.expect_text("h1", "A loan").await;
    page.spoil_answers("/bids", NEVER_ANSWER).await;
    page.submit("120").await;
    page.expect_spoilt(1).await;
    world.await_status(&listing, "funded").await;
    page.reload().await;
    page.expect_notice("Your bid of €120.00 on “A loan” is accepted.").await;
    assert_eq!(world.wallet(&me).await, ["380.00", "120.00"]);
    assert_eq!(page.run("return localStorage.length").await, 0);
    page.close().await;
    world.finish().await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_proxys_json_error_and_an_expired_token_make_no_second_bid() {
    let mut world = World::start().await;
    let (me, listing) = (world.investor("500").await, world.listing(json!({})).await);
    let page = Page::of_investor(&mut world, &me, &format!("listings/{listing}")).await;

    page.expect_text("h1", "A loan").await;
    world.context.clock.advance(chrono::TimeDelta::hours(2));
    page.spoil_answers("/bids", PROXYS_ERROR).await;
    page.submit("120").await;
    page.expect_spoilt(2).await;
    page.expect_notice("has no answer yet").await;
    assert_eq!(page.count("fieldset:disabled #amount").await, 1);
    page.run("window.mended = true").await;
    page.expect_notice("is accepted.").await;
    assert_eq!(world.wallet(&me).await, ["380.00", "120.00"]);
    page.close().await;
    world.finish().await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_withdrawal_and_a_repayment_keep_their_keys_across_a_reload() {
    let mut world = World::start_at_noon().await;
    let loan = world.loan(json!({}), json!({}), &["1000"]).await;
    world.payout_account(&loan.borrower).await;
    let page = Page::of_borrower(&mut world, &loan.borrower, "listings").await;

    let repaying = format!("listings/{}", loan.id);
    for (view, route, outcome, left) in [
        ("wallet", "/withdrawals", "Your withdrawal of €100.00 is requested.", "900.00"),
        (&repaying, "/repayments", "Your payment of €100.00 for “A loan” is booked.", "800.00"),
    ] {
        page.go_to(view).await;
        page.spoil_answers(route, NEVER_ANSWER).await;
        page.submit("100").await;
        page.expect_spoilt(1).await;
        page.reload().await;
        page.expect_notice(outcome).await;
        assert_eq!(world.wallet(&loan.borrower).await[0], left);
    }
    page.close().await;
    world.finish().await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_submission_that_was_left_long_ago_is_sent_again_only_when_the_user_says_so() {
    let mut world = World::start().await;
    let (me, listing) = (world.investor("500").await, world.listing(json!({})).await);
    let page = Page::of_investor(&mut world, &me, &format!("listings/{listing}")).await;

    page.expect_text("h1", "A loan").await;
    page.spoil_answers("/bids", NEVER_ANSWER).await;
    page.submit("120").await;
    page.expect_spoilt(1).await;
    let age_it = "const name = localStorage.key(0);
        localStorage[name] = JSON.stringify({...JSON.parse(localStorage[name]), sentAt: 0});";
    page.run(age_it).await;
    page.reload().await;
    page.expect_notice("got no answer").await;
    page.expect_count("fieldset:disabled #amount", 1).await;
    page.click("#notices button").await;
    page.expect_notice("is accepted.").await;
    assert_eq!(world.wallet(&me).await, ["380.00", "120.00"]);
    page.close().await;
    world.finish().await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn during_a_pause_a_bid_is_refused_and_the_page_says_why() {
    let mut world = World::start().await;
    let (me, listing) = (world.investor("500").await, world.listing(json!({})).await);
    // Before the page's node starts, so that it knows of the pause from its first bid on.
    world.post("/v1/activities/bids/pause", &world.keys.operator).await.expect(200);
    let page = Page::of_investor(&mut world, &me, &format!("listings/{listing}")).await;

    page.submit("120").await;
    page.expect_notice("did not go through. The platform has paused this.").await;
    page.expect_count("fieldset:enabled #amount", 1).await;
    assert_eq!(page.run("return localStorage.length").await, 0);
    assert_eq!(world.wallet(&me).await, ["500.00", "0.00"]);
    page.close().await;
    world.finish().await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn during_an_outage_the_page_says_so_and_never_that_there_is_nothing() {
    const OUTAGE: &str = "
        const send = window.fetch;
        window.fetch = async (path, request) => window.mended ? send(path, request)
            : Response.json({code: 'unavailable', retryable: true, detail: 'Later.'}, {status: 503});";
    let mut world = World::start().await;
    let (me, listing) = (world.investor("500").await, world.listing(json!({})).await);
    world.accepted_bid(&me, &listing, "50").await;
    let page = Page::of_investor(&mut world, &me, "wallet").await;

    page.expect_text("h1", "Deposit").await;
    page.run(OUTAGE).await;
    for (view, title) in [("listings", "Listings"), ("portfolio", "Portfolio"), ("bids", "bids")] {
        page.go_to(view).await;
        page.expect_text("h1", title).await;
        page.expect_text("#offline:not([hidden])", "not answering").await;
        assert_ne!(page.count("#view .loading").await, 0);
        assert_eq!(page.count("#view .note:not(.loading)").await, 0);
    }
    page.run("window.mended = true").await;
    page.expect_text("tbody", "€50.00").await;
    page.expect_count("#offline[hidden]", 1).await;
    page.close().await;
    world.finish().await;
}
