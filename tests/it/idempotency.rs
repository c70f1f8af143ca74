//! Every route that creates something honours `Idempotency-Key`.

use itertools::Itertools;
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Party, Request, World};

/// These answer `201` but store nothing, so a repeat does no harm.
const STORE_NOTHING: [&str; 3] =
    ["/v1/parties/{id}/tokens", "/v1/tokens", "/v1/listings/{id}/tickets"];

/// A route whose key is optional: its path in the description, a body, the same values written
/// differently, and other values. Each of the last two is laid over the body.
fn creates() -> Vec<(&'static str, [Value; 3])> {
    vec![
        (
            "/v1/parties",
            [
                json!({"name": "Ada"}),
                json!({"name": " Ada ", "external_id": null}),
                json!({"external_id": "1"}),
            ],
        ),
        (
            "/v1/parties/{id}/autoinvest",
            [
                json!({"currency": "EUR", "amount_per_listing": "50", "min_rate": "7"}),
                json!({"amount_per_listing": "50.00", "min_rate": "7.0", "cash_reserve": "0"}),
                json!({"min_rate": "7.1"}),
            ],
        ),
        (
            "/v1/listings",
            [
                json!({"title": "A loan", "currency": "EUR", "amount": "100", "annual_rate": "8", "term_months": 6, "closes_at": "2200-01-01T00:00:00Z"}),
                json!({"amount": "100.0", "annual_rate": "8.00", "repayment": "annuity", "closes_at": "2200-01-01T01:00:00+01:00"}),
                json!({"term_months": 7}),
            ],
        ),
        (
            "/v1/parties/{id}/payout-accounts",
            [
                json!({"holder": "Ada", "account_number": "DE89370400440532013000"}),
                json!({"account_number": "de89 3704 0044 0532 0130 00"}),
                json!({"holder": "Bea"}),
            ],
        ),
        (
            "/v1/webhooks",
            [
                json!({"url": "http://127.0.0.1:9/hooks"}),
                json!({"event_types": null}),
                json!({"event_types": ["listing.funded"]}),
            ],
        ),
        (
            "/v1/bank-accounts",
            [
                json!({"currency": "EUR", "number": "NL91ABNA0417164300"}),
                json!({"holder": null}),
                json!({"holder": "The platform"}),
            ],
        ),
        (
            "/v1/payout-batches",
            [json!({"currency": "CHF"}), json!({"format": "xml"}), json!({"format": "csv"})],
        ),
        ("/v1/reconciliations", [json!({}), json!({}), Value::Null]),
    ]
}

fn over(body: &Value, changes: &Value) -> Value {
    let fields = [body, changes].into_iter().flat_map(|fields| fields.as_object().unwrap().clone());
    Value::Object(fields.collect())
}

/// No worker runs, so nothing is sent to the webhook.
async fn start() -> World {
    World::start_with(&["--role=api", "--webhooks-allow-private"]).await
}

/// A payout batch needs something to take, and an account to pay from.
async fn request_withdrawal_in_chf(world: &World, party: &Party) {
    let post = |path: &str, body| world.post(path, &world.keys.finance).json(body);
    let own =
        json!({"currency": "CHF", "number": "CH9300762011623852957", "holder": "The platform"});
    post("/v1/bank-accounts", own).await.expect(201);
    world.deposit(party, "5", "CHF").await.expect(201);
    let path = format!("/v1/parties/{}", party.id);
    let account = json!({"holder": "Ada", "account_number": "12345678"});
    let account = post(&format!("{path}/payout-accounts"), account).await.expect(201).id();
    let body = json!({"amount": "5", "currency": "CHF", "payout_account_id": account});
    world.post(&format!("{path}/withdrawals"), &party.token).key("1").json(body).await.expect(201);
}

#[tokio::test(flavor = "multi_thread")]
async fn every_create_in_the_description_takes_a_key_and_creates_once() {
    let world = start().await;
    let (api, party) = (world.get("/openapi.json", "").await, world.party().await);
    request_withdrawal_in_chf(&world, &party).await;
    let mut untried = creates();
    for (described, item) in api["paths"].as_object().unwrap() {
        let post = &item["post"];
        if post["responses"]["201"].is_null() || STORE_NOTHING.contains(&described.as_str()) {
            continue;
        }
        let key = (post["parameters"].as_array().unwrap().iter())
            .find(|parameter| parameter["name"] == "Idempotency-Key")
            .unwrap_or_else(|| panic!("{described} takes no `Idempotency-Key`"));
        // Those that move money are tested with their features.
        if key["required"] == true {
            continue;
        }
        let found = untried.iter().position(|(path, _)| path == described);
        let (_, [body, same, other]) =
            untried.remove(found.unwrap_or_else(|| panic!("add {described} to `creates`")));
        let credential =
            match post["security"][0].as_object().unwrap().keys().next().unwrap().as_str() {
                "party" => &party.token,
                "finance" => &world.keys.finance,
                _ => &world.keys.operator,
            };
        let path = described.replace("{id}", &party.id);
        let send = |body: Value| world.post(&path, credential).key("the same for all").json(body);

        let replies = Request::all((0..4).map(|_| send(body.clone()))).await;
        let first = replies[0].clone().expect(201);
        assert!(
            replies.iter().all(|reply| reply.status == 201 && reply.body == first.body),
            "{replies:?}"
        );
        assert_eq!(send(over(&body, &same)).await.expect(201).body, first.body, "{path}");
        if !other.is_null() {
            send(over(&body, &other)).await.expect_problem(422, "idempotency_key_reused");
        }
        send(body).key(&"x".repeat(256)).await.expect_invalid("Idempotency-Key");
    }
    assert_eq!(untried.iter().map(|(path, _)| path).join(" "), "", "these are not described");
    for (table, rows) in [
        ("parties", "2"),
        ("autoinvest_rules", "1"),
        ("listings", "1"),
        ("payout_accounts", "2"),
        ("webhook_endpoints", "1"),
        ("bank_accounts", "2"),
        ("payout_batches", "1"),
        ("reconciliations", "1"),
    ] {
        assert_eq!(world.select(&format!("SELECT count(*) FROM {table}")).await, rows, "{table}");
    }
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_repeat_goes_by_the_first_request_however_the_resource_has_changed() {
    let world = start().await;
    let party = world.lasting_party().await;
    let closes_at = world.context.clock.now() + chrono::TimeDelta::hours(1);
    let draft =
        |amount| world.draft(&party, json!({"amount": amount, "closes_at": closes_at})).key("1");
    let path = format!("/v1/listings/{}", draft("100").await.expect(201).id());
    let edit = world.request(Method::PATCH, &path, &party.token).json(json!({"amount": "200"}));
    let edited = edit.await.expect(200);
    // As a new request it would be refused now, because its `closes_at` has passed.
    world.context.clock.advance(chrono::TimeDelta::hours(2));
    assert_eq!(draft("100").await.expect(201).body, edited.body);
    draft("200").await.expect_problem(422, "idempotency_key_reused");

    let rules = format!("/v1/parties/{}/autoinvest", party.id);
    let body = json!({"currency": "EUR", "amount_per_listing": "50"});
    let create = || world.post(&rules, &party.token).key("1").json(body.clone());
    let path = format!("/v1/autoinvest/{}", create().await.expect(201).id());
    world.request(Method::DELETE, &path, &party.token).await.expect(204);
    create().await.expect_problem(404, "not_found");
    assert_eq!(world.select("SELECT count(*) FROM autoinvest_rules").await, "0");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_key_is_its_callers_own_and_a_refusal_does_not_use_it_up() {
    let world = start().await;
    let (ada, bea) = (world.party().await, world.party().await);
    let draft = async |party| world.draft(party, json!({})).key("1").await.expect(201).id();
    assert_ne!(draft(&ada).await, draft(&bea).await);

    let create = |external_id| {
        let body = json!({"name": "Ada", "external_id": external_id});
        world.post("/v1/parties", &world.keys.operator).json(body)
    };
    create("taken").await.expect(201);
    create("taken").key("2").await.expect_problem(409, "already_exists");
    let id = create("free").key("2").await.expect(201).id();
    assert_eq!(create("free").key("2").await.expect(201).id(), id);
    world.finish().await;
}
