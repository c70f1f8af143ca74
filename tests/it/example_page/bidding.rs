//! Browsing, bidding and cancelling.

use serde_json::json;

use super::{MARKUP, Page};
use crate::harness::World;

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_listing_shows_its_terms_and_progress_and_what_its_borrower_wrote_as_text() {
    let mut world = World::start().await;
    let (me, other) = (world.investor("500").await, world.investor("1000").await);
    let terms = json!({
        "title": MARKUP, "description": format!("Ovens. {MARKUP}"),
        "documents": [{"title": MARKUP, "url": "https://example.com/plan.pdf"}],
        "min_bid": "20", "bid_step": "10", "max_per_investor": "300",
    });
    let approval = json!({"servicing_fee": "10", "reflection_seconds": 0});
    let listing = world.listing_of(&world.party().await, terms, approval).await;
    world.listing(json!({"title": "Newer"})).await;
    let page = Page::of_investor(&mut world, &me, "listings").await;

    page.expect_count(".tile", 2).await;
    page.fill("#q", "ovens\n").await;
    page.expect_count(".tile", 1).await;
    page.click(&format!("#{listing}")).await;
    page.expect_text("h1", MARKUP).await;
    page.reload().await;
    for place in ["h1", ".written", ".documents"] {
        page.expect_text(place, MARKUP).await;
    }
    for term in ["in steps of €10.00, up to €300.00", "10% of your interest", "A bid is final"]
    {
        page.expect_text("#view", term).await;
    }
    world.accepted_bid(&other, &listing, "250").await;
    page.expect_text(".funding", "€250.00 raised").await;
    assert_eq!(page.run("return document.querySelector('progress').value").await, 25);

    page.expect_fits_a_phone().await;
    let form_is_on_screen =
        "return document.querySelector('#amount').getBoundingClientRect().bottom < innerHeight";
    assert_eq!(page.run(form_is_on_screen).await, true);
    page.submit("5").await;
    page.expect_notice("at least 20.00 EUR").await;
    page.submit("20").await;
    page.expect_notice(&format!("on “{MARKUP}” is accepted.")).await;
    page.expect_text("tbody", "Final").await;
    assert_eq!(page.count("img").await, 0);
    page.close().await;
    world.finish().await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn an_amount_is_confirmed_as_it_was_understood_and_an_ambiguous_one_is_refused() {
    let mut world = World::start().await;
    let me = world.investor("5000").await;
    let listing = world.listing(json!({"amount": "2000"})).await;
    let page = Page::of_investor(&mut world, &me, &format!("listings/{listing}")).await;

    page.review("2.500").await;
    page.expect_text("form .error", "For thousands, write 2500.").await;
    let readings = [
        ("2,500", "EUR", "€2,500.00"),
        ("€ 1,250.50", "EUR", "€1,250.50"),
        ("1.250,50", "EUR", "€1,250.50"),
        ("1 250,5", "EUR", "€1,250.50"),
        ("2,50", "EUR", "€2.50"),
        ("9999999999999.99", "EUR", "€9,999,999,999,999.99"),
        ("2.500", "KWD", "KWD\u{a0}2.500"),
        ("2.500", "JPY", "refused"),
        ("0,500", "EUR", "refused"),
        ("1,2,3", "EUR", "refused"),
        ("1e3", "EUR", "refused"),
        ("-5", "EUR", "refused"),
    ];
    for (typed, currency, understood) in readings {
        let script = format!(
            "return import('./client/money.js')
                .then(({{money, parseAmount}}) => money(parseAmount('{typed}', '{currency}'), '{currency}'))
                .catch(() => 'refused')"
        );
        assert_eq!(page.run(&script).await, understood, "{typed}");
    }

    page.review("25").await;
    page.click("dialog [autofocus]").await;
    page.expect_count("dialog", 0).await;
    page.click("[name=partial]").await;
    page.review("2.500,00").await;
    page.confirm("Bid €2,500.00?").await;
    page.expect_notice("is accepted for the €2,000.00 that remained.").await;
    assert_eq!(world.wallet(&me).await, ["3000.00", "2000.00"]);

    page.expect_text("aside", "Closed for bids").await;
    assert_eq!(page.count("#amount").await, 0);
    page.go_to("listings").await;
    page.expect_text("#view", "There are no such listings").await;
    page.click("#status option:last-child").await;
    page.expect_text(".tile", "Closed for bids").await;
    page.close().await;
    world.finish().await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn an_outcome_names_its_own_listing_whichever_is_shown_by_then() {
    let mut world = World::start().await;
    let me = world.investor("500").await;
    let first = world.listing(json!({"title": "First"})).await;
    let second = world.listing(json!({"title": "Second"})).await;
    let page = Page::of_investor(&mut world, &me, &format!("listings/{first}")).await;

    page.expect_text("h1", "First").await;
    page.spoil_answers("/bids", "throw new TypeError('lost');").await;
    page.submit("120").await;
    page.expect_spoilt(1).await;
    page.go_to(&format!("listings/{second}")).await;
    page.expect_text("h1", "Second").await;
    page.run("window.mended = true").await;
    page.expect_notice("Your bid of €120.00 on “First” is accepted.").await;
    page.expect_text("#view", "You have not bid on this listing.").await;
    page.expect_text("#wallets", "€380.00").await;
    page.close().await;
    world.finish().await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn listings_and_bids_have_pages_and_the_oldest_bid_can_be_cancelled() {
    let mut world = World::start().await;
    let (me, borrower) = (world.investor("500").await, world.party().await);
    for number in 1..=21 {
        let terms = json!({"title": format!("Number {number}.")});
        let listing = world.listing_of(&borrower, terms, json!({})).await;
        world.accepted_bid(&me, &listing, "10").await;
    }
    let page = Page::of_investor(&mut world, &me, "listings").await;

    page.expect_count(".tile", 20).await;
    page.click("[rel=next]").await;
    page.expect_text(".tile", "Number 1.").await;

    page.go_to("bids").await;
    page.expect_count("tbody tr", 20).await;
    page.click("[rel=next]").await;
    page.expect_text("tbody", "Number 1.").await;
    page.expect_fits_a_phone().await;
    page.click("tbody button").await;
    page.confirm("Cancel your bid of €10.00?").await;
    page.expect_text("tbody", "Cancelled").await;
    assert_eq!(world.wallet(&me).await, ["300.00", "200.00"]);
    page.close().await;
    world.finish().await;
}
