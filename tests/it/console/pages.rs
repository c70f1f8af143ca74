use itertools::Itertools;
use serde_json::json;

use super::{Desk, all_between, assert_shows};
use crate::harness::{Request, World};

/// The ids of a listing's bids, from its first page to its last.
async fn bids_listed(desk: &Desk, listing: &str) -> Vec<String> {
    let (mut next, mut ids) = (Some(format!("/listings/{listing}")), Vec::new());
    while let Some(path) = next {
        let page = desk.get(&path).await.expect(200);
        ids.extend(all_between(&page.text, ">bid_", "<").iter().map(|id| format!("bid_{id}")));
        next =
            all_between(&page.text, r#"rel="next" href="/console"#, "\"").pop().map(str::to_owned);
    }
    ids
}

#[tokio::test]
async fn a_listing_shows_each_bid_once_and_a_curve_that_ends_at_what_it_raised() {
    let world = World::start().await;
    let desk = Desk::sign_in(&world, &world.keys.operator).await;
    let (listing, investor) =
        (world.listing(json!({"amount": "4200"})).await, world.investor("4200").await);
    // The curve is 240 high.
    let curve = async || {
        let page = desk.get(&format!("/listings/{listing}")).await.expect(200);
        let line = all_between(&page.text, r#"class="line" d=""#, "\"")[0];
        let height = 240 - all_between(line, "V", "H").pop().unwrap().parse::<u32>().unwrap();
        (height, page.text.contains("estimated"))
    };

    let mut placed = Vec::new();
    for _ in 0..63 {
        placed.insert(0, world.bid(&investor, &listing, "1").await.expect(201).id());
    }
    assert_eq!(bids_listed(&desk, &listing).await, placed);
    assert_eq!(curve().await, (3, false));

    for _ in 0..21 {
        let replies = Request::all((0..97).map(|_| world.bid(&investor, &listing, "1"))).await;
        placed.extend(replies.into_iter().map(|reply| reply.expect(201).id()));
    }
    let listed = bids_listed(&desk, &listing).await;
    assert_eq!(listed.iter().sorted().collect_vec(), placed.iter().sorted().collect_vec());
    assert_eq!(curve().await, (120, true));
    world.finish().await;
}

#[tokio::test]
async fn a_break_is_shown_with_its_figures_and_a_link_to_where_it_is() {
    let world = World::start_with(&["--role=api"]).await;
    let desk = Desk::sign_in(&world, &world.keys.finance).await;
    let party = world.investor("1000").await;
    world.execute("UPDATE wallets SET available = available + 25").await;
    desk.post("/reconciliations", &[]).await.expect(303);
    let page = desk.get("/reconciliations").await.expect(200);
    for shown in ["Break: ", "1,000.00", "1,000.25", &format!("/console/parties/{}", party.id)] {
        assert_shows(&page, shown);
    }
    world.execute("UPDATE wallets SET available = available - 25").await;
    world.finish().await;
}

#[tokio::test]
async fn the_pipeline_shows_answers_by_outcome_a_pause_and_what_is_parked() {
    let world = World::start().await;
    let desk = Desk::sign_in(&world, &world.keys.operator).await;
    let (listing, investor) = (world.listing(json!({})).await, world.investor("5").await);
    for _ in 0..3 {
        world.bid(&investor, &listing, "5").await;
    }
    desk.post("/pipeline/payouts/pause", &[("reason", "The bank is closed")]).await.expect(303);
    world.execute("INSERT INTO parked_messages VALUES (DEFAULT, 0, 'x', 'x', 'an unknown version', now())").await;
    let page = desk.get("/pipeline").await.expect(200);
    for shown in [
        "Accepted</dt><dd>1<",
        "Insufficient funds</dt><dd>2<",
        "The bank is closed",
        "payouts/resume",
        "an unknown version",
    ] {
        assert_shows(&page, shown);
    }
    assert_shows(&desk.get("/withdrawals").await, "Payouts are paused");
    world.execute("DELETE FROM parked_messages").await;
    world.finish().await;
}
