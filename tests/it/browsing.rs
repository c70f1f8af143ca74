//! Finding listings, also from a page of another origin.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Reply, World};

fn titles(page: &Reply) -> String {
    page["data"].as_array().unwrap().iter().map(|row| row["title"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn each_filter_and_sort_finds_its_listings_and_drafts_stay_private() {
    let world = World::start().await;
    let (borrower, investor) = (world.party().await, world.investor("5000").await);
    let mut ids = Vec::new();
    for (title, currency, rate, term, closes, grade) in [
        ("a", "EUR", "5", 6, "2090", json!("A")),
        ("b", "EUR", "12.5", 12, "2070", json!("B+")),
        ("c", "EUR", "9", 36, "2080", Value::Null),
        ("d", "JPY", "10", 24, "2060", json!("A")),
    ] {
        let terms = json!({"title": title, "currency": currency, "annual_rate": rate,
            "term_months": term, "closes_at": format!("{closes}-01-01T00:00:00Z")});
        ids.push(world.listing_of(&borrower, terms, json!({"grade": grade})).await);
    }
    world.bid(&investor, &ids[0], "1000").await.expect(201);
    world.bid(&investor, &ids[1], "600").await.expect(201);
    let draft = world.draft(&borrower, json!({"title": "e"})).await.expect(201).id();
    world.post(&format!("/v1/listings/{draft}/submit"), &borrower.token).await.expect(200);
    let browse = |query: &str, token: &str| world.get(&format!("/v1/listings?{query}"), token);

    for (query, expected) in [
        ("", "dcba"),
        ("status=&grade=", "dcba"),
        ("sort=oldest", "abcd"),
        ("sort=closing_soonest", "dbca"),
        ("sort=highest_rate", "bdca"),
        ("sort=lowest_rate", "acdb"),
        ("status=funded", "a"),
        ("status=open,funded&currency=EUR", "cba"),
        ("status=in_review&status=funded", "a"),
        ("status=open,funded,open&sort=highest_rate&limit=3", "bdc"),
        ("status=open,funded&sort=closing_soonest", "dbca"),
        ("min_rate=9&max_rate=10", "dc"),
        ("min_term_months=12&max_term_months=24", "db"),
        ("grade=a", "da"),
        ("grade=A,B%2B", "dba"),
        ("currency=EUR&min_remaining=400", "cb"),
        ("currency=EUR&min_remaining=400.01", "c"),
        ("currency=EUR&max_remaining=0", "a"),
    ] {
        let page = browse(query, &investor.token).await.expect(200);
        assert_eq!(titles(&page), expected, "{query}");
        assert!(!page.text.contains(&borrower.id));
    }
    let own = format!("borrower_id={}", borrower.id);
    assert_eq!(titles(&browse(&own, &borrower.token).await), "edcba");
    assert_eq!(titles(&browse("status=in_review", &world.keys.operator).await), "e");
    browse(&own, &investor.token).await.expect_problem(404, "not_found");
    for (query, field) in [
        ("status=soon", "status"),
        ("sort=best", "sort"),
        ("min_rate=x", "min_rate"),
        ("min_remaining=5", "currency"),
        ("currency=JPY&min_remaining=0.5", "min_remaining"),
        ("cursor=x", "cursor"),
    ] {
        browse(query, &investor.token).await.expect_invalid(field);
    }
    world.finish().await;
}

#[tokio::test]
async fn a_loan_that_was_paid_out_below_its_amount_is_found_by_what_remains() {
    let world = World::start().await;
    let terms = json!({"title": "a", "min_funding": "600", "closes_at": "2040-01-01T00:00:00Z"});
    let loan = world.with_bids(terms, json!({"reflection_seconds": 0}), &["600"]).await;
    world.move_to("2040-01-01T00:00:01Z");
    world.await_status(&loan.id, "funded").await;
    world.operate(&loan.id, "disburse").await.expect(200);
    for (least, expected) in [("400", "a"), ("400.01", "")] {
        let path = format!("/v1/listings?currency=EUR&min_remaining={least}");
        assert_eq!(titles(&world.get(&path, &world.keys.operator).await), expected);
    }
    world.finish().await;
}

#[tokio::test]
async fn paging_neither_skips_nor_repeats_while_listings_are_added() {
    let world = World::start().await;
    let borrower = world.party().await;
    for title in ["a", "b", "c"] {
        world.listing(json!({"title": title, "closes_at": "2090-01-01T00:00:00Z"})).await;
        // It has no `closes_at`, and the same rate.
        world.draft(&borrower, json!({"title": title.to_uppercase()})).await.expect(201);
    }
    for sort in ["newest", "oldest", "closing_soonest", "highest_rate", "lowest_rate"] {
        let (mut seen, mut cursor) = (String::new(), String::new());
        loop {
            let path = format!("/v1/listings?sort={sort}&limit=3{cursor}");
            let page = world.get(&path, &borrower.token).await.expect(200);
            seen += &titles(&page);
            let Some(next) = page["next_cursor"].as_str() else { break };
            cursor = format!("&cursor={next}");
            world.draft(&borrower, json!({"title": "+"})).await.expect(201);
        }
        let mut seen: Vec<char> = seen.replace('+', "").chars().collect();
        seen.sort_unstable();
        assert_eq!(String::from_iter(seen), "ABCabc", "{sort}");
        if sort != "newest" {
            let mixed = world.get(&format!("/v1/listings?sort=newest{cursor}"), &borrower.token);
            mixed.await.expect_invalid("cursor");
        }
    }
    world.finish().await;
}

#[tokio::test]
async fn a_listings_etag_holds_until_it_changes() {
    let world = World::start().await;
    let (listing, investor) = (world.listing(json!({})).await, world.investor("10").await);
    let show = || world.get(&format!("/v1/listings/{listing}"), &investor.token);
    let tag = show().await.expect(200).header("etag").to_owned();

    assert_eq!(show().header("If-None-Match", &format!("W/{tag}")).await.expect(304).text, "");
    world.bid(&investor, &listing, "10").await.expect(201);
    assert_eq!(show().header("If-None-Match", &tag).await.expect(200)["raised"], "10.00");
    world.finish().await;
}

#[tokio::test]
async fn only_configured_origins_may_call_from_a_browser() {
    const APP: &str = "https://app.example";
    const ALLOWED: &str = "access-control-allow-origin";
    let mut world = World::start_with(&["--cors-origins=https://App.example/"]).await;
    let plain = world.add_node(&[]).await;
    let preflight = |origin| {
        (world.request(Method::OPTIONS, "/v1/listings/lst_0000000000000001/bids", ""))
            .header("Origin", origin)
            .header("Access-Control-Request-Method", "POST")
            .header("Access-Control-Request-Headers", "authorization,idempotency-key,prefer")
    };

    assert_eq!(preflight(APP).await.expect(200).header(ALLOWED), APP);
    let stranger = preflight("https://other.example").await;
    assert_eq!(stranger.expect_problem(400, "malformed_request").header(ALLOWED), "");
    let problem = world.get("/v1/listings", "").header("Origin", APP).await.expect(401);
    assert_eq!(problem.header(ALLOWED), APP);
    let exposed = problem.header("access-control-expose-headers");
    assert!(exposed.contains("location") && exposed.contains("retry-after"), "{exposed}");
    for (node, origin) in [(&*world, "https://other.example"), (&plain, APP)] {
        let reply = node.get("/v1/listings", &world.keys.operator).header("Origin", origin).await;
        assert_eq!(reply.expect(200).header(ALLOWED), "");
    }
    world.finish().await;
}
