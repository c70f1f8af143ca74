//! Parties, deposits and the ledger under them.

use serde_json::json;

use crate::harness::{Reply, Request, World};

#[tokio::test]
async fn a_deposit_counts_once_by_its_key_and_once_by_its_reference() {
    let world = World::start().await;
    let party = world.party().await;
    let deposit = |key, amount| {
        world
            .deposit(&party, "", "")
            .key(key)
            .json(json!({"amount": amount, "currency": "EUR", "reference": "bank-1"}))
    };

    let replies = Request::all((0..10).map(|_| deposit("k", "250"))).await;

    assert!(replies.iter().all(|reply| reply.status == 201 && reply.body == replies[0].body));
    assert_eq!(deposit("k", "250.00").await.expect(201).body, replies[0].body);
    deposit("k", "251").await.expect_problem(422, "idempotency_key_reused");
    deposit("another", "250").await.expect_problem(409, "already_exists");
    assert_eq!(world.wallet(&party).await, ["250.00", "0.00"]);
    world.finish().await;
}

#[tokio::test]
async fn each_currency_keeps_its_own_decimals_in_the_api_and_in_the_views() {
    let world = World::start().await;
    let party = world.party().await;
    for (amount, currency) in [("1000", "JPY"), ("1.234", "KWD"), ("0.5", "EUR")] {
        world.deposit(&party, amount, currency).await.expect(201);
    }
    let listing = world.listing(json!({"currency": "KWD"})).await;
    let bid = world.bid(&party, &listing, "0.004").await.expect(201).id();

    let path = format!("/v1/parties/{}/wallets?limit=2", party.id);
    let first = world.get(&path, &party.token).await.expect(200);
    let second =
        world.get(&format!("{path}&cursor={}", first.string("next_cursor")), &party.token).await;
    assert_eq!(
        first["data"],
        json!([{"currency": "EUR", "available": "0.50", "held": "0.00"}, {"currency": "JPY", "available": "1000", "held": "0"}])
    );
    assert_eq!(
        second.body,
        json!({"data": [{"currency": "KWD", "available": "1.230", "held": "0.004"}], "next_cursor": null})
    );

    let row = async |columns, view| {
        world.select(&format!("SELECT concat_ws(' ', {columns}) FROM finance.{view}")).await
    };
    let id = &party.id;
    assert_eq!(
        row("id, listing_id, investor_id, amount", "bids").await,
        format!("{bid} {listing} {id} 0.004")
    );
    assert_eq!(row("id, amount, raised", "listings").await, format!("{listing} 1000.000 0.004"));
    assert_eq!(
        row("party_id, available", "wallets WHERE currency = 'JPY'").await,
        format!("{id} 1000")
    );
    assert_eq!(
        row("debit_account, credit_account, amount", "transfers WHERE kind = 'hold'").await,
        format!("party:{id}:available party:{id}:held 0.004")
    );
    world.finish().await;
}

#[tokio::test]
async fn postgres_itself_refuses_overfunding_and_overdrafts() {
    let world = World::start().await;
    world.investor("10").await;
    world.listing(json!({})).await;

    for (sql, refusal) in [
        ("UPDATE listings SET raised = amount + 1", "never_overfunded"),
        ("UPDATE wallets SET available = -1", "never_overdrawn"),
    ] {
        let error = sqlx::raw_sql(sql).execute(world.db()).await.unwrap_err();
        assert!(error.to_string().contains(refusal), "{sql}: {error}");
    }
    world.finish().await;
}

#[tokio::test]
async fn a_party_is_found_again_by_its_external_id() {
    let world = World::start().await;
    let operator = &world.keys.operator;
    let create =
        || world.post("/v1/parties", operator).json(json!({"name": "Ada", "external_id": "c-1"}));
    let ada = create().await.expect(201);
    let other = world.party().await;

    create().await.expect_problem(409, "already_exists");

    assert_eq!(world.get("/v1/parties?external_id=c-1", operator).await["data"], json!([ada.body]));
    let only_id = |page: &Reply| page["data"][0]["id"].as_str().unwrap().to_owned();
    let first = world.get("/v1/parties?limit=1", operator).await;
    let second = world
        .get(&format!("/v1/parties?limit=1&cursor={}", first.string("next_cursor")), operator)
        .await;
    assert_eq!([only_id(&first), only_id(&second)], [other.id, ada.id()]);
    world.finish().await;
}
