//! Live progress.

use std::{future::poll_fn, pin::Pin, time::Duration};

use actix_web::{
    App,
    body::{BoxBody, MessageBody},
    test::{TestRequest, call_service, init_service},
    web::Data,
};
use chrono::TimeDelta;
use serde_json::{Value, json};
use utoipa_actix_web::AppExt;

use crate::harness::{Client, Request, World, eventually};

struct Stream {
    response: reqwest::Response,
    unread: String,
}

impl Stream {
    async fn open(node: &Client, path: &str, credential: &str) -> Self {
        let request = node.get(&format!("{path}/stream"), credential).0;
        let response = request.timeout(Duration::from_secs(30)).send().await.unwrap();
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        Self { response, unread: String::new() }
    }

    /// `None` once the stream has ended.
    async fn next(&mut self) -> Option<Value> {
        loop {
            while let Some(end) = self.unread.find("\n\n") {
                let event: String = self.unread.drain(..end + 2).collect();
                if let Some(data) = event.strip_prefix("data: ") {
                    return Some(serde_json::from_str(data).unwrap());
                }
            }
            let chunk = self.response.chunk().await.unwrap()?;
            self.unread += str::from_utf8(&chunk).unwrap();
        }
    }

    /// The messages up to and including the first that has `expected` at this JSON pointer.
    async fn until(&mut self, pointer: &str, expected: &str) -> Vec<Value> {
        let mut messages: Vec<Value> = Vec::new();
        while messages.last().and_then(|last| last.pointer(pointer)) != Some(&json!(expected)) {
            messages.push(self.next().await.expect("the stream goes on"));
        }
        messages
    }
}

#[tokio::test]
async fn a_listings_stream_shows_a_rush_through_another_node_in_few_messages() {
    let mut world = World::start().await;
    let other = world.add_node(&["--role=api"]).await;
    let (listing, investor) = (world.listing(json!({})).await, world.investor("2000").await);
    let path = format!("/v1/listings/{listing}");
    let mut stream = Stream::open(&other, &path, &investor.token).await;
    assert_eq!(
        stream.next().await.unwrap(),
        json!({"id": listing, "status": "open", "currency": "EUR", "raised": "0.00", "remaining": "1000.00"})
    );

    let bids = Request::all((0..100).map(|_| world.bid(&investor, &listing, "10"))).await;
    let rush = stream.until("/status", "funded").await;
    let raised = rush.iter().map(|each| each["raised"].as_str().unwrap().parse::<f64>().unwrap());
    assert!(raised.is_sorted() && rush.len() < 50, "{rush:?}");

    world.cancel_bid(&investor, &bids[0].id()).await.expect(200);
    let mut late = Stream::open(&other, &path, &world.keys.finance).await;
    assert_eq!(late.next().await.unwrap()["remaining"], "10.00");
    assert_eq!(stream.next().await.unwrap()["status"], "open");

    world.finish().await;
    assert_eq!((stream.next().await, late.next().await), (None, None), "draining ends streams");
}

#[tokio::test]
async fn a_trade_reaches_the_streams_of_its_seller_and_its_buyer() {
    let world = World::start_at_noon().await;
    let loan = world.loan(json!({}), json!({"tradable": true}), &["1000"]).await;
    let (seller, buyer) = (&loan.investors[0], world.buyer("500").await);
    let offer = world.offer(seller, &loan.id, "100", "1").await.expect(201);
    let mut streams = Vec::new();
    for party in [seller, &buyer] {
        let mut stream =
            Stream::open(&world, &format!("/v1/parties/{}", party.id), &party.token).await;
        stream.next().await.unwrap();
        streams.push(stream);
    }

    world.buy(&buyer, &offer.id(), "100", "101").await.expect(201);
    streams[0].until("/wallets/0/available", "101.00").await;
    streams[1].until("/wallets/0/available", "399.00").await;
    world.finish().await;
}

#[tokio::test]
async fn a_partys_stream_has_its_own_wallets_and_bids_and_nobody_elses() {
    let world = World::start().await;
    let (listing, investors) = (world.listing(json!({})).await, world.investors(8, "100").await);
    let [me, other] = [&investors[3], &investors[0]];
    let earlier = world.bid(me, &listing, "1").await.expect(201);
    let mut stream = Stream::open(&world, &format!("/v1/parties/{}", me.id), &me.token).await;
    let first = stream.next().await.unwrap();
    assert_eq!([&first["snapshot"], &first["bids"][0]["id"]], [&json!(true), &earlier["id"]]);
    assert_eq!(first["bids"][0]["listing_title"], "A loan");

    // News from just before the snapshot may be told again, so let that pass.
    world.deposit(me, "1", "EUR").await.expect(201);
    stream.until("/wallets/0/available", "100.00").await;
    world.deposit(me, "1", "EUR").await.expect(201);
    stream.until("/wallets/0/available", "101.00").await;

    let bids = Request::all(investors.iter().map(|each| world.bid(each, &listing, "10"))).await;
    let update = stream.until("/bids/0/id", &bids[3].id()).await.pop().unwrap();
    assert_eq!((&update["snapshot"], update["bids"].as_array().unwrap().len()), (&json!(false), 1));
    assert_eq!(update["wallets"][0]["held"], "11.00");
    world.cancel_bid(me, &earlier.id()).await.expect(200);
    stream.until("/bids/0/status", "cancelled").await;
    world.operate(&listing, "cancel").await.expect(200);
    let ended = stream.until("/bids/0/status", "released").await.pop().unwrap();
    assert_eq!([&ended["snapshot"], &ended["wallets"][0]["held"]], [&json!(true), &json!("0.00")]);

    let draft = world.draft(other, json!({})).await.id();
    for path in [format!("parties/{}", other.id), format!("listings/{draft}")] {
        world.get(&format!("/v1/{path}/stream"), &me.token).await.expect_problem(404, "not_found");
    }
    world.finish().await;
}

/// A stream with no socket, whose buffers would hide a client that has stopped reading.
struct Unbuffered(BoxBody);

impl Unbuffered {
    async fn open(world: &World, path: &str, token: &str) -> Self {
        let node = &world.nodes[0].services;
        let app = (App::new().into_utoipa_app().configure(fullbook::streams::routes).into_app())
            .app_data(Data::new(node.context.clone()))
            .app_data(Data::new(node.signer.clone()))
            .app_data(Data::new(node.streams.clone()));
        let request = (TestRequest::with_uri(&format!("{path}/stream")))
            .insert_header(("authorization", format!("Bearer {token}")));
        Self(call_service(&init_service(app).await, request.to_request()).await.into_body())
    }

    async fn next(&mut self) -> Value {
        loop {
            let event = poll_fn(|task| Pin::new(&mut self.0).poll_next(task)).await;
            if let Some(data) = event.unwrap().unwrap().strip_prefix(b"data: ") {
                return serde_json::from_slice(data).unwrap();
            }
        }
    }
}

#[tokio::test]
async fn nothing_queues_up_for_a_client_that_stops_reading_and_it_skips_to_the_present() {
    let world = World::start().await;
    let (listing, me) = (world.listing(json!({})).await, world.investor("1000").await);
    let (of_listing, of_party) =
        (format!("/v1/listings/{listing}"), format!("/v1/parties/{}", me.id));
    let mut progress = Unbuffered::open(&world, &of_listing, &me.token).await;
    let mut mine = Unbuffered::open(&world, &of_party, &me.token).await;
    assert_eq!(progress.next().await["raised"], "0.00");
    assert_eq!(mine.next().await["bids"], json!([]));

    // A client that keeps up shows that each bid was a message of its own.
    let mut quick = Stream::open(&world, &of_party, &me.token).await;
    for held in ["10.00", "20.00", "30.00"] {
        world.bid(&me, &listing, "10").await.expect(201);
        quick.until("/wallets/0/held", held).await;
    }
    world.deposit(&me, "1", "EUR").await.expect(201);
    quick.until("/wallets/0/available", "971.00").await;

    assert_eq!(progress.next().await["raised"], "30.00");
    let present = mine.next().await;
    assert_eq!(
        (&present["snapshot"], present["bids"].as_array().unwrap().len()),
        (&json!(true), 3)
    );
    world.finish().await;
}

#[tokio::test]
#[ignore = "waits for a token to expire"]
async fn a_stream_ends_with_its_token_and_makes_room_for_another() {
    let world = World::start_with(&["--max-streams=1"]).await;
    let party = world.party().await;
    let path = format!("/v1/parties/{}", party.id);
    world.context.clock.advance(TimeDelta::seconds(3_592));
    let mut stream = Stream::open(&world, &path, &party.token).await;
    stream.next().await.unwrap();
    let another = || world.get(&format!("{path}/stream"), &world.keys.operator);
    another().await.expect_problem(503, "unavailable");

    assert_eq!(stream.next().await, None);
    eventually("room", async || another().0.send().await.unwrap().error_for_status().ok()).await;
    world.finish().await;
}

#[tokio::test]
#[ignore = "waits for a heartbeat"]
async fn a_stream_ends_once_its_key_is_revoked() {
    let world = World::start().await;
    let path = format!("/v1/listings/{}", world.listing(json!({})).await);
    let mut stream = Stream::open(&world, &path, &world.keys.finance).await;
    stream.next().await.unwrap();
    world.execute("UPDATE api_keys SET revoked_at = now() WHERE role = 'finance'").await;
    assert_eq!(stream.next().await, None);
    world.finish().await;
}
