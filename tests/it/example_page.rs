//! The example investor page, in Chromium.

use std::sync::{Arc, OnceLock};

use fullbook::{app::Node, ids::PartyId, infra::NodeSettings};
use serde_json::json;

use crate::harness::{Browser, Party, World};

/// Lets the next bid through, and then loses its answer.
const LOSE_AN_ANSWER: &str = "
    const send = window.fetch;
    window.keys = [];
    window.fetch = async (path, request) => {
        const response = await send(path, request);
        if (path.endsWith('/bids') && keys.push(request.headers['Idempotency-Key']) == 1) {
            throw new TypeError('lost');
        }
        return response;
    };";

/// Starts a node as the demo does, and opens its page.
async fn open_page(world: &mut World, investor: &Party) -> Browser {
    let first = &world.nodes[0].services;
    let example_investor = Some(Arc::new(OnceLock::from(investor.id.parse::<PartyId>().unwrap())));
    let settings = NodeSettings { example_investor, ..first.settings.clone() };
    let (servers, clock) = ((*first.context.settings).clone(), first.context.clock.clone());
    let node = Node::start(servers, settings, clock).await.unwrap();
    let browser = Browser::start().await;
    browser.open(&format!("{}/example", node.url())).await;
    world.nodes.push(node);
    browser
}

#[tokio::test]
async fn an_ordinary_node_serves_neither_the_page_nor_its_sign_in() {
    let world = World::start().await;
    world.get("/example/", "").await.expect(404);
    world.post("/example/token", "").await.expect(404);
    world.finish().await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn an_investor_browses_watches_bids_once_despite_a_lost_answer_and_cancels() {
    const MARKUP: &str = "<img src=x onerror=alert(1)>";
    let mut world = World::start().await;
    let (me, other) = (world.investor("500").await, world.investor("500").await);
    let terms = json!({"title": MARKUP, "annual_rate": "15", "min_bid": "20"});
    let listing = world.listing_of(&other, terms, json!({"requires_ticket": true})).await;
    let newer = world.listing(json!({"title": "Newer"})).await;
    let browser = open_page(&mut world, &me).await;

    browser.expect_text("#wallet", "€500.00").await;
    browser.expect_text("#chosen h2", "Newer").await;
    world.bid(&other, &newer, "250").await.expect(201);
    browser.expect_text("#chosen [data-field=raised]", "€250.00").await;
    assert_eq!(browser.run("return document.querySelector('#chosen progress').value").await, 0.25);

    browser.click("#sort [value=highest_rate]").await;
    browser.expect_text("#listings li:first-child", MARKUP).await;
    browser.click(&format!("#{listing} button")).await;
    browser.fill("#amount", "5").await;
    browser.click("#place").await;
    browser.expect_text("#outcome", "at least 20.00 EUR").await;

    // Its token has expired meanwhile, too.
    world.context.clock.advance(chrono::TimeDelta::hours(2));
    browser.run(LOSE_AN_ANSWER).await;
    browser.fill("#amount", "120").await;
    browser.click("#place").await;
    browser.expect_text("#outcome", "Your bid of €120.00 is accepted.").await;
    assert_eq!(browser.run("return [keys.length, new Set(keys).size]").await, json!([2, 1]));
    assert_eq!(world.wallet(&me).await, ["380.00", "120.00"]);
    browser.expect_text("#wallet", "€380.00").await;

    browser.resize(360, 740).await;
    let overflow =
        "const page = document.documentElement; return page.scrollWidth - page.clientWidth";
    assert_eq!(browser.run(overflow).await, 0);
    browser.click("#bids button").await;
    browser.expect_text("#bids", "cancelled").await;
    browser.expect_text("#wallet", "€500.00").await;
    assert_eq!(json!(browser.errors().await), json!([]));
    drop(browser);
    world.finish().await;
}
