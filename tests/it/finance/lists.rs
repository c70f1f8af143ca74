//! Support staff can find each record, and a party sees only its own.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::harness::World;

/// Every row of a list, read one to a page.
async fn rows(world: &World, path: &str) -> Vec<Value> {
    let (mut rows, mut cursor) = (Vec::new(), String::new());
    let joint = if path.contains('?') { '&' } else { '?' };
    loop {
        let page = world.finance_get(&format!("{path}{joint}limit=1{cursor}")).await;
        rows.extend(page["data"].as_array().unwrap().clone());
        let Some(next) = page["next_cursor"].as_str() else { return rows };
        cursor = format!("&cursor={next}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn each_filter_finds_what_the_finance_views_hold() {
    let world = World::start().await;
    world.move_to("2026-03-13T09:00:00Z");
    world.busy_books().await;
    let value = async |query: &str| world.select(&format!("SELECT {query} LIMIT 1")).await;
    let debtor = value("party_id FROM finance.deposits WHERE currency = 'KWD'").await;
    let reference = value("reference FROM finance.deposits").await;
    let borrower = value("party_id FROM finance.corrections").await;
    let loan = value("listing_id FROM finance.repayments").await;
    let open = value("listing_id FROM finance.bids WHERE status = 'cancelled'").await;
    let bids = format!("/v1/listings/{open}/bids");
    for (path, view) in [
        ("/v1/deposits".into(), "deposits".into()),
        ("/v1/deposits?from=2026-03-13&to=2026-03-13".into(), "deposits".into()),
        ("/v1/deposits?currency=KWD".into(), "deposits WHERE currency = 'KWD'".into()),
        ("/v1/deposits?reversed=true".into(), "deposits WHERE reversed_at IS NOT NULL".into()),
        ("/v1/deposits?reversed=false".into(), "deposits WHERE reversed_at IS NULL".into()),
        (
            format!("/v1/deposits?reference={}", reference.to_uppercase()),
            format!("deposits WHERE reference = '{reference}'"),
        ),
        (
            format!("/v1/deposits?party_id={debtor}"),
            format!("deposits WHERE party_id = '{debtor}'"),
        ),
        (format!("/v1/parties/{debtor}/deposits"), format!("deposits WHERE party_id = '{debtor}'")),
        (
            format!("/v1/corrections?party_id={borrower}&kind=credit&currency=EUR"),
            "corrections".into(),
        ),
        (
            format!(
                "/v1/repayments?borrower_id={borrower}&listing_id={loan}&currency=EUR&reversed=false"
            ),
            "repayments".into(),
        ),
        (bids.clone(), format!("bids WHERE listing_id = '{open}'")),
        (format!("{bids}?status=cancelled,rejected"), "bids WHERE status = 'cancelled'".into()),
        (format!("{bids}?investor_id={debtor}"), format!("bids WHERE investor_id = '{debtor}'")),
    ] {
        let listed = rows(&world, &path).await;
        let times = listed.iter().map(|row| {
            row["created_at"].as_str().unwrap().parse::<fullbook::clock::DateTime>().unwrap()
        });
        assert!(path.starts_with(&bids) || times.rev().is_sorted(), "{path}");
        let ids = listed.iter().map(|row| row["id"].as_str().unwrap()).sorted().join(" ");
        let expected =
            format!("SELECT string_agg(id, ' ' ORDER BY id COLLATE \"C\") FROM finance.{view}");
        assert!(!ids.is_empty(), "{path}");
        assert_eq!(ids, world.select(&expected).await, "{path}");
    }
    for query in [
        "deposits?to=2026-03-12",
        "deposits?from=2026-03-14",
        "corrections?kind=charge",
        "corrections?currency=KWD",
        &format!("corrections?party_id={debtor}"),
        "repayments?reversed=true",
        "repayments?currency=KWD",
        &format!("repayments?listing_id={open}"),
        &format!("repayments?borrower_id={debtor}"),
    ] {
        assert_eq!(world.finance_get(&format!("/v1/{query}")).await["data"], json!([]), "{query}");
    }
    world
        .get("/v1/deposits?from=2026-03-13&to=2026-03-12", &world.keys.finance)
        .await
        .expect_invalid("to");

    let stranger = world.party().await;
    for list in ["/v1/deposits", "/v1/corrections", "/v1/repayments", &bids] {
        world.get(list, &stranger.token).await.expect_problem(403, "forbidden");
    }
    let own = format!("/v1/parties/{}/deposits?party_id={debtor}", stranger.id);
    assert_eq!(world.get(&own, &stranger.token).await.expect(200)["data"], json!([]));
    world
        .get(&format!("/v1/parties/{debtor}/deposits"), &stranger.token)
        .await
        .expect_problem(404, "not_found");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn each_kind_of_id_can_be_fetched_but_not_by_a_stranger() {
    let world = World::start().await;
    world.move_to("2026-03-13T09:00:00Z");
    world.busy_books().await;
    let stranger = world.party().await;
    for (collection, query, refusal) in [
        ("deposits", "id FROM finance.deposits", 404),
        ("repayments", "id FROM finance.repayments", 404),
        ("payout-accounts", "finance.long_id('acc', id) FROM payout_accounts", 404),
        ("corrections", "id FROM finance.corrections", 403),
        ("transfers", "id FROM finance.transfers", 403),
        ("statements", "id FROM statements", 403),
        ("events", "'evt_' || finance.hex(id) FROM events", 403),
        ("audit-log", "id FROM audit_log", 403),
        ("keys", "finance.long_id('key', id) FROM api_keys", 403),
    ] {
        let id = world.select(&format!("SELECT {query} LIMIT 1")).await;
        let path = format!("/v1/{collection}/{id}");
        assert_eq!(world.finance_get(&path).await["id"].to_string().trim_matches('"'), id);
        world.get(&path, &stranger.token).await.expect(refusal);
        let unknown = id.split_once('_').map_or("0".into(), |(prefix, digits)| {
            format!("{prefix}_{}", "0".repeat(digits.len()))
        });
        world
            .get(&format!("/v1/{collection}/{unknown}"), &world.keys.finance)
            .await
            .expect_problem(404, "not_found");
    }
    let deposit = world.deposit(&stranger, "5", "EUR").await.expect(201).id();
    assert_eq!(
        world.get(&format!("/v1/deposits/{deposit}"), &stranger.token).await.expect(200)["amount"],
        "5.00"
    );
    world.finish().await;
}

#[tokio::test]
async fn the_path_of_an_upload_is_not_taken_for_a_statements_id() {
    let world = World::start().await;
    for (id, status) in [("import", 405), ("preview", 405), ("-5", 404), ("other", 404)] {
        world.get(&format!("/v1/statements/{id}"), &world.keys.finance).await.expect(status);
    }
    world.finish().await;
}
