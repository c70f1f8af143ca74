//! Books that release 0.1.0 wrote open whole. `0.1.0/README.md` says what they hold.

mod later_releases;

use itertools::Itertools;
use serde_json::{Map, Value};

use crate::{
    faults::rig::Broker,
    harness::{World, eventually, released_file},
};

fn recorded(name: &str) -> Map<String, Value> {
    serde_json::from_str(&released_file(name)).unwrap()
}

/// `now` without the fields that `released` lacks: an upgrade may add fields.
fn old_fields(now: &Value, released: &Value) -> Value {
    match (now, released) {
        (Value::Object(now), Value::Object(released)) => released
            .iter()
            .filter_map(|(name, old)| Some((name.clone(), old_fields(now.get(name)?, old))))
            .collect(),
        (Value::Array(now), Value::Array(released)) if now.len() == released.len() => {
            now.iter().zip(released).map(|(now, old)| old_fields(now, old)).collect()
        }
        _ => now.clone(),
    }
}

/// Each value is text, so that amounts keep their decimals.
async fn rows_of(world: &World, view: &str) -> Vec<Value> {
    let mut tx = world.db().begin().await.unwrap();
    sqlx::raw_sql("SET LOCAL timezone = 'UTC'").execute(&mut *tx).await.unwrap();
    let rows = sqlx::query_scalar(sqlx::AssertSqlSafe(format!(
        "SELECT (SELECT json_object_agg(key, value) FROM json_each_text(to_json(v))) FROM finance.{view} v"
    )));
    rows.fetch_all(&mut *tx).await.unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn every_row_of_the_finance_views_is_as_it_was() {
    let world = World::upgraded().await;
    for (view, released) in recorded("views.json") {
        let released = released.as_array().unwrap();
        let columns = released.first().unwrap_or(&Value::Null);
        let mut rows = rows_of(&world, &view).await;
        rows = rows.iter().map(|row| old_fields(row, columns)).collect();
        let lost = released.iter().filter(|row| !rows.contains(row)).join("\n");
        let added = rows.iter().filter(|row| !released.contains(row)).join("\n");
        assert!(lost.is_empty(), "finance.{view} had\n{lost}\nand now has\n{added}");
        // This test's own keys are in the audit log.
        assert!(
            view == "audit_log" || rows.len() == released.len(),
            "finance.{view} gained {added}"
        );
    }
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn every_portfolio_loan_schedule_and_payoff_is_as_it_was() {
    let mut world = World::upgraded().await;
    world.add_node(&["--role=api"]).await;
    let mut changes = Vec::new();
    let written_off =
        format!("/v1/listings/{}/schedule", world.listing_titled("written off").await);
    for (path, mut released) in recorded("answers.json") {
        // The one change: a written-off loan's unpaid instalments now say so.
        if path == written_off {
            let instalments = released["instalments"].as_array_mut().unwrap().iter_mut();
            instalments
                .filter(|each| each["paid_on"].is_null())
                .for_each(|each| each["status"] = "written_off".into());
        }
        let key = if path == "/v1/webhooks" { &world.keys.operator } else { &world.keys.finance };
        let now = old_fields(&world.get(&path, key).await.expect(200).body, &released);
        if now != released {
            changes.push(format!("{path}\nwas {released}\nnow {now}"));
        }
    }
    assert!(changes.is_empty(), "{}", changes.join("\n\n"));
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bid_that_waits_in_the_queue_during_the_migration_settles_after_it() {
    let mut world = World::upgraded().await;
    let (queued, cleo) = (recorded("queued.json"), world.party_named("Cleo").await);
    // It declares the queues, and settles nothing.
    world.add_node(&["--role=api"]).await;
    assert_eq!(world.wallet(&cleo).await[1], "300.00");
    let message = hex::decode(queued["message"].as_str().unwrap()).unwrap();
    Broker::of(&world, &world.listing_titled("open").await).await.publish(&message).await;

    world.add_node(&["--role=worker"]).await;
    let path = format!("/v1/bids/{}", queued["bid"].as_str().unwrap());
    let show = || world.get(&path, &cleo.token);
    eventually("it settles", async || (show().await["status"] == "accepted").then_some(())).await;
    assert_eq!(world.wallet(&cleo).await[1], "400.00");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn statements_that_were_imported_before_are_known_with_or_without_their_digests() {
    let no_digests = "UPDATE statement_lines SET text_digest = NULL, bank_ids_digest = NULL, parties_digest = NULL";
    for change in ["", no_digests] {
        let mut world = World::upgraded_after(change).await;
        world.add_node(&["--role=api"]).await;
        let import = async |query: &str, file: String| {
            let path = format!("/v1/statements/import{query}");
            world
                .post(&path, &world.keys.finance)
                .body(file)
                .await
                .expect(200)
                .rows("lines", "outcome")
        };
        let account = "?account=NL91ABNA0417164300";
        for (name, query, lines) in [
            ("january.sta", "", 5),
            ("yen.csv", "", 2),
            ("june-10.xml", "", 4),
            ("june-11.csv", account, 6),
            ("june-12.sta", "", 2),
            ("june-12-other-name.sta", "", 2),
        ] {
            assert_eq!(import(query, released_file(name)).await, vec!["known"; lines], "{name}");
        }
        // A second payment, just like the last of the file.
        let file = released_file("yen.csv");
        let file = format!("{file}{}\n", file.lines().last().unwrap());
        assert_eq!(import("", file).await, ["known", "known", "credited"]);
        world.finish().await;
    }
}
