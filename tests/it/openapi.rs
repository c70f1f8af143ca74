//! The description is whole, and the API keeps to it.

use std::{fmt::Write, fs};

use fullbook::{sandbox::find_program, web::Code};
use itertools::Itertools;
use reqwest::Method;
use serde_json::{Value, json};
use strum::VariantArray;
use tokio::process::Command;

use crate::harness::{World, eventually, succeed};

/// Each with its path.
fn operations(api: &Value) -> impl Iterator<Item = (&String, &Value)> {
    let paths = api["paths"].as_object().unwrap().iter();
    paths.flat_map(|(path, item)| item.as_object().unwrap().values().map(move |it| (path, it)))
}

#[tokio::test]
async fn the_description_is_whole_and_its_page_is_served_from_the_binary() {
    let world = World::start().await;
    let api = world.get("/openapi.json", "").await.expect(200);
    assert_eq!(api["openapi"], "3.1.0");
    for target in api.text.split(r##""$ref":"#"##).skip(1).map(|rest| rest.split('"').next()) {
        assert!(api.body.pointer(target.unwrap()).is_some(), "{target:?}");
    }
    let names = operations(&api.body).map(|(_, operation)| operation["operationId"].to_string());
    assert_eq!(names.duplicates().collect_vec(), [""; 0]);
    for (path, operation) in operations(&api.body) {
        let parameters = operation["parameters"].as_array().unwrap();
        let in_path = parameters.iter().filter(|parameter| parameter["in"] == "path");
        assert_eq!(in_path.count(), path.matches('{').count(), "{path}");
        assert!(operation["summary"].is_string(), "{path}");
        assert_eq!(operation["security"].is_array(), path.starts_with("/v1/"), "{path}");
    }
    for code in Code::VARIANTS {
        assert!(api["components"]["responses"].to_string().contains(&format!("`{code}`")));
    }

    assert_eq!(world.get("/docs", "").await.header("location"), "/docs/");
    assert!(!world.get("/docs/", "").await.expect(200).text.contains("://"));
    world.get("/docs/swagger-ui-bundle.js", "").await.expect(200);
    world.finish().await;
}

#[tokio::test]
async fn a_known_path_says_which_methods_it_takes() {
    let world = World::start().await;
    let wrong = world.request(Method::PUT, "/v1/parties", "").await;
    assert_eq!(wrong.expect_problem(405, "method_not_allowed").header("allow"), "GET, POST");
    let wrong = world.get("/v1/statements/import", &world.keys.finance).await;
    assert_eq!(wrong.expect_problem(405, "method_not_allowed").header("allow"), "POST");
    world.get("/v1/statements/first", &world.keys.finance).await.expect_problem(404, "not_found");
    world.request(Method::PUT, "/v1/partys", "").await.expect_problem(404, "not_found");
    world.finish().await;
}

#[tokio::test]
#[ignore = "needs Node.js, and `npm ci` in tests/client"]
async fn a_generated_typescript_client_places_a_bid() {
    let world = World::start().await;
    let (investor, listing) = (world.investor("300").await, world.listing(json!({})).await);
    fs::create_dir_all("tests/client/generated").unwrap();
    let api = world.get("/openapi.json", "").await.text;
    fs::write("tests/client/generated/openapi.json", api).unwrap();

    let mut npm = Command::new(find_program("npm").unwrap());
    npm.current_dir("tests/client").args(["run", "--silent", "bid"]);
    npm.envs([("FULLBOOK", &world.url), ("TOKEN", &investor.token), ("LISTING", &listing)]);
    let printed = succeed(&mut npm).await;
    assert!(printed.ends_with("accepted 250.00\ninsufficient_funds\n"), "{printed}");
    assert_eq!(world.wallet(&investor).await, ["50.00", "250.00"]);
    world.finish().await;
}

/// No worker runs meanwhile, so that nothing is ever sent to the webhook URLs that it makes up.
#[tokio::test]
#[ignore = "needs schemathesis"]
async fn schemathesis_finds_no_server_error_and_no_answer_outside_the_description() {
    let mut world = World::start_with(&["--role=api"]).await;
    world.add_node(&["--role=worker"]).await;
    let config = schemathesis_config(&world).await;
    world.nodes.pop().unwrap().stop().await.unwrap();
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("schemathesis.toml"), config).unwrap();

    // Pausing comes last, because it makes other routes answer 503.
    for filter in ["--exclude-tag=Pauses", "--include-tag=Pauses"] {
        let mut run = Command::new(find_program("schemathesis").unwrap());
        run.current_dir(&folder).args(["run", &format!("{}/openapi.json", world.url), filter]);
        run.args(["--phases=examples,coverage,fuzzing", "--max-examples=30", "--seed=1"]).arg(
            "--checks=not_a_server_error,status_code_conformance,content_type_conformance,\
             response_headers_conformance,response_schema_conformance,unsupported_method",
        );
        println!("{}", succeed(&mut run).await);
    }

    world.execute("DELETE FROM webhook_endpoints").await;
    world.add_node(&["--role=worker"]).await;
    let settled = async || world.redis_keys("outbox").await.is_empty().then_some(());
    eventually("its bids settle", settled).await;
    world.finish().await;
}

/// Gives each operation a caller who may use it and a resource in the right state, so that requests
/// get past `401`, `404` and `409`.
async fn schemathesis_config(world: &World) -> String {
    let keys = &world.keys;
    let (party, other) = (world.investor("1000000").await, world.investor("1000000").await);
    let post = async |path: String, credential: &str, body: Value| {
        let reply = world.post(&path, credential).key("first").json(body).await;
        assert!(reply.status < 300, "{path}: {}", reply.text);
        reply.id()
    };
    let loan = async || {
        let id = world.listing_of(&party, json!({}), json!({"reflection_seconds": 0})).await;
        world.bid(&other, &id, "1000").await.expect(201);
        post(format!("/v1/listings/{id}/disburse"), &keys.operator, json!({})).await
    };
    let in_review = async || {
        let id = world.draft(&party, json!({})).await.id();
        post(format!("/v1/listings/{id}/submit"), &party.token, json!({})).await
    };
    let open = world.listing(json!({"amount": "1000000"})).await;
    let bid = world.bid(&party, &open, "10").await.expect(201).id();
    let repaying = loan().await;
    let body = json!({"holder": "Ada", "account_number": "DE89370400440532013000"});
    let account =
        post(format!("/v1/parties/{}/payout-accounts", party.id), &keys.finance, body).await;
    let body = json!({"amount": "10", "currency": "EUR", "payout_account_id": account});
    let withdrawal =
        post(format!("/v1/parties/{}/withdrawals", party.id), &party.token, body).await;
    let body = json!({"currency": "USD", "amount_per_listing": "10"});
    let rule = post(format!("/v1/parties/{}/autoinvest", party.id), &party.token, body).await;
    let run = post("/v1/reconciliations".into(), &keys.finance, json!({})).await;
    let deposit = world.deposit(&other, "10", "EUR").await.id();
    let statement = "date,amount,currency,reference\n2020-01-31,10.00,EUR,From nobody\n";
    world.post("/v1/statements/import", &keys.finance).body(statement).await.expect(200);
    let lines = world.get("/v1/statement-lines", &keys.finance).await;
    let (to_approve, to_decline, to_write_off) =
        (in_review().await, in_review().await, loan().await);
    let draft = world.draft(&party, json!({})).await.id();
    // Written straight into the table, disabled: a worker is still running.
    let webhook = "0193b1c2d3e47f56a7b8c9d0e1f20314";
    let columns = "(id, url, enabled, created_at, last_event_id)";
    let values = format!("('{webhook}', '{}', false, now(), 0)", world.url);
    world.execute(&format!("INSERT INTO webhook_endpoints {columns} VALUES {values}")).await;

    let mut config = String::new();
    let api = world.get("/openapi.json", "").await.body;
    for (path, operation) in operations(&api) {
        let name = operation["operationId"].as_str().unwrap();
        let caller = operation["security"][0].as_object().and_then(|it| it.keys().next());
        let credential = match caller.map(String::as_str) {
            Some("party") => &party.token,
            Some("finance") => &keys.finance,
            Some("signin") => &keys.signin,
            _ => &keys.operator,
        };
        let id = match (path.split('/').nth(2).unwrap_or_default(), name) {
            (_, "suspend_party" | "erase_party") => other.id.as_str(),
            ("parties", _) => &party.id,
            (_, "place_bid" | "create_ticket" | "grade_listing") => &open,
            (_, "approve_listing") => &to_approve,
            (_, "decline_listing") => &to_decline,
            (_, "edit_listing" | "submit_listing" | "cancel_listing") => &draft,
            (_, "write_off_loan" | "recover_loan") => &to_write_off,
            ("listings", _) => &repaying,
            ("autoinvest", _) if name != "delete_rule" => &rule,
            ("bids", _) => &bid,
            ("withdrawals", _) => &withdrawal,
            ("payout-accounts", _) => &account,
            ("reconciliations", _) => &run,
            ("deposits", _) => &deposit,
            ("statement-lines", _) => lines["data"][0]["id"].as_str().unwrap(),
            // Another would take the line above with it.
            (_, "discard_statement") => "0",
            (_, "remove_webhook") => "whk_00000000000000000000000000000000",
            ("webhooks", _) => &format!("whk_{webhook}"),
            _ => "",
        };
        writeln!(config, "[[operations]]\ninclude-operation-id = {name:?}").unwrap();
        // A stream never ends.
        let ends = operation["responses"]["200"]["content"]["text/event-stream"].is_null();
        writeln!(config, "enabled = {ends}").unwrap();
        writeln!(config, "headers.Authorization = \"Bearer {credential}\"").unwrap();
        if path.contains("{id}") && !id.is_empty() {
            writeln!(config, "parameters.\"path.id\" = {id:?}").unwrap();
        }
        config += match name {
            "place_bid" => "headers.Prefer = \"respond-async\"\n",
            "export" => "parameters.\"path.name\" = \"bids\"\n",
            _ => "",
        };
    }
    config
}
