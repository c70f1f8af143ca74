//! Bad input gets a problem document that names the cause, and moves nothing.

use serde_json::json;

use crate::harness::World;

#[tokio::test]
async fn an_amount_that_is_not_exact_money_is_refused_with_its_cause() {
    let world = World::start().await;
    let (euros, yen) =
        (world.listing(json!({})).await, world.listing(json!({"currency": "JPY"})).await);
    let investor = world.investor("5000").await;

    for (listing, amount, cause) in [
        (&euros, json!("0"), "greater than zero"),
        (&euros, json!("-5"), "negative"),
        (&euros, json!("1e3"), "plain digits"),
        (&euros, json!("1_000"), "plain digits"),
        (&euros, json!("1,000"), "plain digits"),
        (&euros, json!("10.001"), "EUR has 2"),
        (&yen, json!("10.5"), "JPY has 0"),
        (&euros, json!("9".repeat(40)), "too many digits"),
        (&euros, json!("9".repeat(20)), "too large"),
        (&euros, json!(10.5), "a decimal string in quotes"),
        (&euros, json!(null), "a decimal string in quotes"),
    ] {
        let reply = world
            .bid(&investor, listing, "")
            .json(json!({"amount": amount}))
            .await
            .expect_invalid("amount");
        assert!(reply["errors"][0]["detail"].as_str().unwrap().contains(cause), "{}", reply.text);
    }
    assert_eq!(world.wallet(&investor).await, ["5000.00", "0.00"]);
    world.finish().await;
}

#[tokio::test]
async fn a_malformed_request_gets_a_problem_document() {
    let world = World::start().await;
    let listing = world.listing(json!({})).await;
    let investor = world.investor("100").await;
    let bid = || world.bid(&investor, &listing, "10");

    for body in
        [&b"{"[..], b"amount=10", b"{\"amount\":\"10\"} x", b"{\"amount\":\"\xff\"}", &[b'['; 5000]]
    {
        bid().body(body.to_vec()).await.expect_problem(400, "malformed_request");
    }
    bid().body(vec![b' '; 70_000]).await.expect_problem(413, "body_too_large");
    bid().body("").await.expect_invalid("amount");
    bid().body(r#"{"amount":"1","amount":"2"}"#).await.expect_invalid("amount");
    bid().json(json!(["10"])).await.expect_invalid("body");
    bid().json(json!({"amount": "10", "alow_partial": true})).await.expect_invalid("alow_partial");
    bid()
        .json(json!({"amount": "10", "allow_partial": "yes"}))
        .await
        .expect_invalid("allow_partial");
    bid().key("").await.expect_invalid("Idempotency-Key");
    bid().key(&"k".repeat(256)).await.expect_invalid("Idempotency-Key");
    for listing in ["lst_0000000000000001", "nonsense", &investor.id] {
        world.bid(&investor, listing, "10").await.expect_problem(404, "not_found");
    }
    for path in ["/v1/nothing", "/v1/bids/bid_ffffffffffffffffffffffffffffffff"] {
        world.get(path, &investor.token).await.expect_problem(404, "not_found");
    }
    for (query, field) in
        [("limit=0", "limit"), ("limit=x", "limit"), ("cursor=x", "cursor"), ("page=2", "page")]
    {
        world
            .get(&format!("/v1/parties?{query}"), &world.keys.operator)
            .await
            .expect_invalid(field);
    }

    assert_eq!(world.wallet(&investor).await, ["100.00", "0.00"]);
    world.finish().await;
}

#[tokio::test]
async fn terms_that_make_no_sense_are_refused_by_field() {
    let world = World::start().await;
    let borrower = world.party().await;

    for (field, terms) in [
        ("title", json!({"title": " "})),
        ("title", json!({"title": "a\u{0}b"})),
        ("title", json!({"title": "x".repeat(201)})),
        ("currency", json!({"currency": "eur"})),
        ("currency", json!({"currency": "XAU"})),
        ("annual_rate", json!({"annual_rate": "1000.01"})),
        ("annual_rate", json!({"annual_rate": 12})),
        ("term_months", json!({"term_months": 0})),
        ("term_months", json!({"term_months": 481})),
        ("min_bid", json!({"min_bid": "1001"})),
        ("min_funding", json!({"min_funding": "1001"})),
        ("max_per_investor", json!({"min_bid": "10", "bid_step": "25", "max_per_investor": "20"})),
        ("closes_at", json!({"closes_at": "2020-01-01T00:00:00Z"})),
        ("closes_at", json!({"closes_at": "tomorrow"})),
        (
            "closes_at",
            json!({"opens_at": "2999-01-02T00:00:00Z", "closes_at": "2999-01-01T00:00:00Z"}),
        ),
        ("repayment", json!({"repayment": "never"})),
    ] {
        world.draft(&borrower, terms).await.expect_invalid(field);
    }

    assert_eq!(world.select("SELECT count(*) FROM listings").await, "0");
    let largest = json!({"amount": "1000000000", "annual_rate": "1000", "term_months": 480, "closes_at": "9999-12-31T23:59:59Z"});
    world.listing(largest).await;
    world.finish().await;
}

#[test]
fn the_api_page_lists_every_error_code() {
    let page = include_str!("../../docs/api.md");
    for code in <fullbook::web::Code as strum::VariantArray>::VARIANTS {
        assert!(page.contains(&format!("| {} | `{code}` |", code.status().as_u16())), "{code}");
    }
}

#[test]
fn a_missing_or_wrong_setting_is_named_by_its_variable_with_the_fix_and_without_its_secret() {
    let secret = "a secret of at least thirty-two bytes";
    let database = ("DATABASE_URL", "postgres://127.0.0.1/unused");
    for (settings, variable, fix) in [
        (vec![database], "FULLBOOK_TOKEN_SECRET", "openssl rand"),
        (vec![database, ("FULLBOOK_TOKEN_SECRET", "hunter2")], "FULLBOOK_TOKEN_SECRET", "32 bytes"),
        (vec![("FULLBOOK_TOKEN_SECRET", secret)], "DATABASE_URL", "postgres://"),
        (
            vec![database, ("FULLBOOK_TOKEN_SECRET", secret), ("FULLBOOK_ROLE", "boss")],
            "FULLBOOK_ROLE",
            "worker",
        ),
    ] {
        let mut serve = std::process::Command::new(env!("CARGO_BIN_EXE_fullbook"));
        let output = serve.arg("serve").env_clear().envs(settings).output().unwrap();
        let printed = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(2), "{printed}");
        assert!(
            printed.contains(variable) && printed.contains(fix) && !printed.contains("hunter2"),
            "{printed}"
        );
    }
}
