//! The feed never skips an event, and says so when it no longer has one.

use chrono::TimeDelta;
use fullbook::events::{self, Event};
use serde_json::{Value, json};

use crate::harness::{World, eventually};

async fn feed(world: &World, query: &str) -> Vec<Value> {
    let page = world.get(&format!("/v1/events?{query}"), &world.keys.finance).await.expect(200);
    page["data"].as_array().unwrap().clone()
}

fn after(event: &Value) -> String {
    format!("after={}", event["id"].as_str().unwrap())
}

#[tokio::test]
async fn an_event_that_commits_late_is_not_skipped() {
    let world = World::start().await;
    let party = world.party().await;
    world.get("/v1/events", &party.token).await.expect_problem(403, "forbidden");
    let seen = after(&feed(&world, "").await[0]);
    let begin = async || {
        let mut tx = world.db().begin().await.unwrap();
        let event = Event::new("party.suspended", &json!({}));
        events::record(&mut tx, &[event], world.context.clock.now()).await.unwrap();
        tx
    };

    let (late, undone) = (begin().await, begin().await);
    world.party().await;
    assert_eq!(feed(&world, &seen).await, [] as [Value; 0]);
    late.commit().await.unwrap();
    assert_eq!(feed(&world, &seen).await.len(), 1);
    undone.rollback().await.unwrap();
    let types: Vec<_> = feed(&world, &seen).await.iter().map(|it| it["type"].clone()).collect();
    assert_eq!(types, ["party.suspended", "party.created"]);

    let first = world.get(&format!("/v1/events?{seen}&limit=1"), &world.keys.finance).await;
    let next = format!("{seen}&limit=1&cursor={}", first.string("next_cursor"));
    assert_eq!(feed(&world, &next).await[0]["type"], "party.created");
    world.finish().await;
}

#[tokio::test]
async fn old_events_are_pruned_and_a_reader_who_missed_one_is_told() {
    let mut world = World::start_with(&["--role=api"]).await;
    for days in [0, 2, 29] {
        world.party().await;
        world.context.clock.advance(TimeDelta::days(days));
    }
    let all = feed(&world, "").await;

    world.add_node(&["--role=worker"]).await;
    eventually("pruning", async || (feed(&world, "").await == all[2..]).then_some(())).await;
    assert_eq!(feed(&world, &after(&all[1])).await, all[2..]);
    let behind = world.get(&format!("/v1/events?{}", after(&all[0])), &world.keys.finance).await;
    behind.expect_problem(410, "events_expired");
    world.finish().await;
}
