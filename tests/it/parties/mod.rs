mod erasure;

use chrono::TimeDelta;
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Request, World};

impl World {
    fn edit_party(&self, id: &str, changes: Value) -> Request {
        self.request(Method::PATCH, &format!("/v1/parties/{id}"), &self.keys.operator).json(changes)
    }

    fn create_party(&self, body: Value) -> Request {
        self.post("/v1/parties", &self.keys.operator).json(body)
    }

    fn token_by_external_id(&self, external_id: &str) -> Request {
        self.post("/v1/tokens", &self.keys.signin).json(json!({"external_id": external_id}))
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_operator_changes_only_the_given_fields_and_only_staff_see_metadata() {
    let world = World::start().await;
    let body = json!({
        "name": "Ada Lovelase", "external_id": "c-1", "kind": "person", "country": "gb",
        "verified_until": "2200-01-01T01:00:00+01:00", "metadata": {"risk": {"score": 7}},
    });
    let id = world.create_party(body).await.expect(201).id();
    let changes = json!({"name": "Ada Lovelace", "kind": null});
    for _ in 0..2 {
        let edited = world.edit_party(&id, changes.clone()).await.expect(200);
        assert_eq!(
            edited.fields("name external_id kind country verified_until metadata"),
            "Ada Lovelace c-1 null GB 2200-01-01T00:00:00Z {risk:{score:7}}"
        );
    }
    for recorded in ["events WHERE kind = 'party.edited'", "audit_log WHERE action = 'party.edit'"]
    {
        assert_eq!(world.select(&format!("SELECT count(*) FROM {recorded}")).await, "1");
    }

    let minted = world.token_by_external_id("c-1").await.expect(201);
    assert_eq!(minted["party_id"], id);
    let (token, path) = (minted.string("token"), format!("/v1/parties/{id}"));
    for path in [path.as_str(), "/v1/me"] {
        let own = world.get(path, &token).await.expect(200);
        assert_eq!((own.id(), own.body.get("metadata")), (id.clone(), None));
    }
    world.token_by_external_id("c-2").await.expect_problem(404, "not_found");
    world.post("/v1/tokens", &world.keys.operator).await.expect_problem(403, "forbidden");
    for credential in [&token, &world.keys.finance] {
        world.request(Method::PATCH, &path, credential).await.expect_problem(403, "forbidden");
    }

    world.create_party(json!({"name": "Bea", "external_id": "c-2"})).await.expect(201);
    world
        .edit_party(&id, json!({"external_id": "c-2"}))
        .await
        .expect_problem(409, "already_exists");
    let deep = (0..10).fold(json!({}), |inner, _| json!({"a": inner}));
    for (field, value) in [
        ("name", Value::Null),
        ("suspended", json!(true)),
        ("kind", json!("robot")),
        ("country", json!("UK")),
        ("country", json!("")),
        ("metadata", json!([])),
        ("metadata", deep),
        ("metadata", json!({"a": "\u{0}"})),
        ("metadata", json!({"a": 1.234e25})),
        ("metadata", json!({"a": "x".repeat(16_384)})),
    ] {
        world.edit_party(&id, json!({field: value})).await.expect_invalid(field);
    }
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_expired_verification_stops_bids_withdrawals_and_disbursement_until_it_is_renewed() {
    let world = World::start().await;
    let funded = world.with_bids(json!({}), json!({"reflection_seconds": 0}), &["1000"]).await;
    let (party, listing) = (&funded.borrower, world.listing(json!({})).await);
    world.deposit(party, "100", "EUR").await.expect(201);
    let account = world.payout_account(party).await;
    let verify = async |hours| {
        let until = world.context.clock.now() + TimeDelta::hours(hours);
        world.edit_party(&party.id, json!({"verified_until": until})).await.expect(200);
    };
    verify(1).await;
    world.bid(party, &listing, "10").await.expect(201);
    let withdrawal = world.withdraw(party, &account, "10", "EUR").await.expect(201).id();
    let hold = async || {
        let path = format!("/v1/withdrawals/{withdrawal}");
        world.get(&path, &party.token).await.fields("on_hold hold_reason")
    };
    assert_eq!(hold().await, "false null");

    verify(-1).await;
    // The screen still has the wallet cached for the first, so the settler must reject it.
    for _ in 0..2 {
        world.bid(party, &listing, "10").await.expect_problem(403, "verification_expired");
    }
    world.withdraw(party, &account, "10", "EUR").await.expect_problem(403, "verification_expired");
    assert_eq!(hold().await, "true verification_expired");
    world
        .operate(&funded.id, "disburse")
        .await
        .expect_problem(409, "borrower_verification_expired");
    assert_eq!(world.wallet(party).await, ["80.00", "10.00"]);

    verify(1).await;
    assert_eq!(hold().await, "false null");
    world.bid(party, &listing, "10").await.expect(201);
    world.operate(&funded.id, "disburse").await.expect(200);

    world.context.clock.advance(TimeDelta::hours(2));
    world.bid(party, &listing, "10").await.expect_problem(403, "verification_expired");
    world.finish().await;
}
