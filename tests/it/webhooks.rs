//! Deliveries to a receiver of the test's own. Which addresses are public is a unit test.

use chrono::TimeDelta;
use itertools::Itertools;
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Receiver, Request, World, eventually};

const PRIVATE: &[&str] = &["--webhooks-allow-private"];

struct Hook {
    path: String,
    secret: String,
}

impl Hook {
    async fn add(world: &World, receiver: &Receiver, event_types: Value) -> Self {
        let body = json!({"url": receiver.url, "event_types": event_types});
        let added = world.post("/v1/webhooks", &world.keys.operator).json(body).await.expect(201);
        Self { path: format!("/v1/webhooks/{}", added.id()), secret: added.string("secret") }
    }

    fn act(&self, world: &World, action: &str) -> Request {
        world.post(&format!("{}/{action}", self.path), &world.keys.operator)
    }

    /// The newest delivery, once it has had this many attempts.
    async fn delivery(&self, world: &World, attempts: usize) -> Value {
        eventually("an attempt is logged", async || {
            let log = world.get(&format!("{}/deliveries", self.path), &world.keys.operator).await;
            let newest = log.expect(200)["data"][0].clone();
            (newest["attempts"].as_array()?.len() == attempts).then_some(newest)
        })
        .await
    }
}

#[tokio::test]
async fn two_workers_send_each_wanted_event_signed_while_another_endpoint_hangs() {
    let mut world = World::start_with(PRIVATE).await;
    world.add_node(PRIVATE).await;
    world.party().await;
    let (hanging, receiver) = (Receiver::start(Receiver::SILENT), Receiver::start(204));
    let stuck = Hook::add(&world, &hanging, json!(null)).await;
    let hook = Hook::add(&world, &receiver, json!(["deposit.received", "bids.settled"])).await;
    let listing = world.listing(json!({})).await;
    hanging.request(1).await;

    let investors = world.investors(30, "10").await;
    let bid = world.bid(&investors[0], &listing, "10").await.expect(201).id();
    receiver.request(31).await;
    let log = world.get(&format!("{}/deliveries", stuck.path), &world.keys.operator).await;
    assert_eq!(log["data"], json!([]), "the hanging endpoint's first round is still under way");

    let feed = world.get("/v1/events?limit=500", &world.keys.operator).await;
    let mut wanted = feed["data"].as_array().unwrap().clone();
    wanted.retain(|event| event["type"] == "deposit.received" || event["type"] == "bids.settled");
    let received = receiver.received();
    let sent = received.iter().map(|request| request.json());
    assert_eq!(sent.sorted_by_key(|event| event["id"].to_string()).collect_vec(), wanted);
    assert_eq!(wanted[30]["data"]["accepted"], json!([bid]));
    for request in received {
        assert!(request.is_signed_with(&hook.secret) && !request.is_signed_with(&stuck.secret));
        assert_eq!(request.json()["id"], request.headers["webhook-id"].to_str().unwrap());
    }
    world.finish().await;
}

#[tokio::test]
async fn a_delivery_is_retried_ever_later_then_given_up_and_can_be_replayed() {
    let world = World::start_with(PRIVATE).await;
    let receiver = Receiver::start(307);
    let hook = Hook::add(&world, &receiver, json!(["party.created"])).await;
    world.party().await;

    let time =
        |value: &Value| value.as_str().unwrap().parse::<fullbook::clock::DateTime>().unwrap();
    let mut waited = TimeDelta::zero();
    for attempts in 1..10 {
        let delivery = hook.delivery(&world, attempts).await;
        let wait = time(&delivery["next_attempt_at"]) - time(&delivery["attempts"][0]["at"]);
        waited += wait;
        assert!(attempts > 1 || wait < TimeDelta::seconds(6));
        world.context.clock.advance(wait);
    }
    assert!((67..84).contains(&waited.num_hours()), "{waited}");
    let given_up = hook.delivery(&world, 10).await;
    assert_eq!(given_up["status"], "failed");
    assert_eq!(given_up["attempts"][0]["response_status"], 307);
    assert_eq!(receiver.received().len(), 10, "no redirect was followed");
    assert!(world.get(&hook.path, &world.keys.operator).await["failing_since"].is_string());

    receiver.answer(200);
    assert_eq!(hook.act(&world, "replay").await.expect(200)["queued"], 1);
    assert_eq!(hook.delivery(&world, 11).await["status"], "delivered");
    assert_eq!(hook.act(&world, "replay").await.expect(200)["queued"], 0);
    hook.act(&world, "replay").json(json!({"event_id": given_up["event_id"]})).await.expect(200);
    assert_eq!(receiver.request(12).await.body, receiver.request(1).await.body);
    assert!(world.get(&hook.path, &world.keys.operator).await["failing_since"].is_null());
    world.finish().await;
}

#[tokio::test]
async fn an_old_secret_signs_beside_the_new_one_until_the_overlap_ends() {
    let world = World::start_with(PRIVATE).await;
    let receiver = Receiver::start(200);
    let hook = Hook::add(&world, &receiver, json!(["party.created"])).await;
    // As if the first answer had been lost: the secret that the receiver has must survive.
    hook.act(&world, "rotate").await.expect(200);
    let new = hook.act(&world, "rotate").await.expect(200).string("secret");
    assert!(!world.get("/v1/webhooks", &world.keys.operator).await.text.contains("whsec_"));

    world.party().await;
    let during = receiver.request(1).await;
    assert!(during.is_signed_with(&hook.secret) && during.is_signed_with(&new));
    world.context.clock.advance(TimeDelta::days(1));
    world.party().await;
    let after = receiver.request(2).await;
    assert!(!after.is_signed_with(&hook.secret) && after.is_signed_with(&new));

    world.request(Method::DELETE, &hook.path, &world.keys.operator).await.expect(204);
    world.get(&hook.path, &world.keys.operator).await.expect_problem(404, "not_found");
    assert_eq!(world.select("SELECT count(*) FROM webhook_secrets").await, "0");
    world.finish().await;
}

#[tokio::test]
async fn an_endpoint_that_says_gone_is_disabled_and_catches_up_when_enabled() {
    let world = World::start_with(PRIVATE).await;
    let receiver = Receiver::start(410);
    let hook = Hook::add(&world, &receiver, json!(["party.created"])).await;
    world.party().await;
    hook.delivery(&world, 1).await;
    assert_eq!(world.get(&hook.path, &world.keys.operator).await["enabled"], false);

    let missed = world.party().await;
    receiver.answer(200);
    hook.act(&world, "enable").await.expect(200);
    let sent = || receiver.received().iter().any(|it| it.json()["data"]["id"] == missed.id);
    eventually("it catches up", async || sent().then_some(())).await;
    world.finish().await;
}

#[tokio::test]
async fn what_a_stopped_worker_was_sending_is_sent_again() {
    let mut world = World::start_with(&["--webhooks-allow-private", "--role=api"]).await;
    world.add_node(PRIVATE).await;
    let receiver = Receiver::start(Receiver::SILENT);
    let hook = Hook::add(&world, &receiver, json!(["party.created"])).await;
    world.party().await;
    let first = receiver.request(1).await;

    world.nodes.pop().unwrap().stop().await.unwrap();
    receiver.answer(200);
    world
        .execute("UPDATE webhook_endpoints SET leased_until = leased_until - interval '25 s'")
        .await;
    world.add_node(PRIVATE).await;
    assert_eq!(hook.delivery(&world, 1).await["status"], "delivered");
    assert_eq!(receiver.request(2).await.body, first.body);
    world.finish().await;
}

#[tokio::test]
async fn a_node_with_default_settings_neither_takes_nor_calls_a_private_endpoint() {
    let mut world = World::start_with(&["--webhooks-allow-private", "--role=api"]).await;
    let (strict, receiver) = (world.add_node(&[]).await, Receiver::start(200));
    let add = |body| strict.post("/v1/webhooks", &world.keys.operator).json(body);
    add(json!({"url": receiver.url.replace("http:", "https:")})).await.expect_invalid("url");
    let misspelt = json!({"url": receiver.url, "event_types": ["listing.fundet"]});
    add(misspelt).await.expect_invalid("event_types[0]");

    let hook = Hook::add(&world, &receiver, json!(["party.created"])).await;
    world.party().await;
    let error = hook.delivery(&world, 1).await["attempts"][0]["error"].to_string();
    assert!(error.contains("FULLBOOK_WEBHOOKS_ALLOW_PRIVATE"), "{error}");
    assert!(receiver.received().is_empty());
    world.finish().await;
}

#[tokio::test]
async fn a_busy_endpoint_is_left_alone_for_as_long_as_it_asks_and_uses_up_no_retry() {
    let world = World::start_with(PRIVATE).await;
    let receiver = Receiver::start(429);
    let hook = Hook::add(&world, &receiver, json!(["party.created"])).await;
    world.party().await;
    let time =
        |value: &Value| value.as_str().unwrap().parse::<fullbook::clock::DateTime>().unwrap();
    let in_two_hours =
        (chrono::Utc::now() + TimeDelta::hours(2)).format("%a, %d %b %Y %T GMT").to_string();

    // For each attempt: its least wait in seconds, and the answer to the next one.
    let attempts = [
        (5, 429, "600"),
        (600, 429, "99999999999"),
        (86_400, 429, &in_two_hours),
        (7_140, 500, "soon"),
        // The first real failure.
        (4, 503, "3600"),
        (3_600, 429, "600"),
    ];
    for (number, (seconds, status, retry_after)) in (1..).zip(attempts) {
        let delivery = hook.delivery(&world, number).await;
        let wait = time(&delivery["next_attempt_at"]) - time(&delivery["attempts"][0]["at"]);
        assert!((seconds..seconds + 90).contains(&wait.num_seconds()), "attempt {number}: {wait}");
        receiver.answer(status);
        receiver.send_retry_after(retry_after);
        world.context.clock.advance(wait.max(TimeDelta::seconds(61)));
    }

    // The pause holds new events back too.
    hook.delivery(&world, 7).await;
    receiver.answer(200);
    let other = Receiver::start(200);
    Hook::add(&world, &other, json!(["party.created"])).await;
    for number in 1..=2 {
        world.party().await;
        other.request(number).await;
    }
    assert_eq!(receiver.received().len(), 7);
    world.context.clock.advance(TimeDelta::seconds(610));
    receiver.request(10).await;
    world.finish().await;
}
