//! A loan's life, as its borrower sees it.

use serde_json::json;

use super::{MARKUP, Page};
use crate::harness::World;

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_borrower_applies_follows_the_funding_repays_and_pays_off() {
    let mut world = World::start_at_noon().await;
    let (me, investor) = (world.lasting_party().await, world.investor("1000").await);
    let page = Page::of_borrower(&mut world, &me, "listings").await;

    page.expect_text("#view", "You have no loans.").await;
    page.click("#menu-apply").await;
    for (field, text) in [("#title", MARKUP), ("#amount", "1,000"), ("#rate", "12"), ("#term", "3")]
    {
        page.fill(field, text).await;
    }
    page.expect_text("#preview", "€340.03").await;
    page.expect_fits_a_phone().await;
    page.click("fieldset button").await;
    page.confirm("Apply for €1,000.00?").await;
    page.expect_text("#view", "The platform is reviewing").await;
    page.expect_text("h1", MARKUP).await;

    let queue = world.get("/v1/listings?status=in_review", &world.keys.operator).await;
    let id = queue["data"][0]["id"].as_str().unwrap();
    let approval = json!({"reflection_seconds": 0, "collection": "manual"});
    world.operate(id, "approve").json(approval).await.expect(200);
    page.expect_text("#view", "Investors are bidding.").await;
    world.accepted_bid(&investor, id, "400").await;
    page.expect_text(".funding", "€400.00 raised").await;
    page.expect_fits_a_phone().await;
    world.accepted_bid(&investor, id, "600").await;
    page.expect_text("#view", "Your loan is funded.").await;
    world.operate(id, "disburse").await.expect(200);
    page.expect_text(".totals", "€340.02\ndue on 15 Feb 2099").await;
    page.expect_fits_a_phone().await;

    world.move_to("2099-02-18T12:00:00Z");
    page.go_to("listings").await;
    page.expect_text(".tile", "3 days late").await;
    page.click(".tile").await;
    page.expect_text(".totals", "Overdue\n€340.02").await;
    page.review("340.02").await;
    page.confirm("Repay €340.02?").await;
    page.expect_text(".totals", "On time").await;

    // 669.98 of principal, and 3 of 28 days of the month's 6.70. The wallet has 659.98.
    let pay_off = "fieldset:enabled:not(:has(input)) button";
    page.click(pay_off).await;
    page.confirm("Pay off the loan with €670.70?").await;
    page.expect_notice("did not go through").await;
    world.deposit(&me, "10.72", "EUR").await.expect(201);
    page.click(pay_off).await;
    page.confirm("€670.70?").await;
    page.expect_text(".heading", "Repaid").await;
    assert_eq!(world.wallet(&me).await, ["0.00", "0.00"]);
    page.close().await;
    world.finish().await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_borrower_submits_a_draft_withdraws_it_and_reads_why_another_was_declined() {
    let mut world = World::start().await;
    let me = world.party().await;
    let (draft, declined) =
        (world.draft(&me, json!({})).await.id(), world.draft(&me, json!({})).await.id());
    world.post(&format!("/v1/listings/{declined}/submit"), &me.token).await.expect(200);
    world.operate(&declined, "decline").json(json!({"reason": MARKUP})).await.expect(200);
    let page = Page::of_borrower(&mut world, &me, &format!("listings/{draft}")).await;

    page.click("#view .primary").await;
    page.expect_text(".heading", "In review").await;
    page.click("#view button").await;
    page.confirm("Withdraw this application?").await;
    page.expect_text("#view", "This application was withdrawn.").await;
    page.go_to(&format!("listings/{declined}")).await;
    page.expect_text(".written", MARKUP).await;
    page.close().await;
    world.finish().await;
}
