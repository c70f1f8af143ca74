//! Messages that cannot be read or written are parked, and can be replayed.

use super::{Offer, rig::Broker, stored};
use crate::harness::{World, eventually};

async fn fullbook(world: &World, args: &[&str]) -> (bool, String) {
    let output = world.command(args).output().await.unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

async fn parked(world: &World, count: &str) {
    let query = "SELECT count(*) FROM parked_messages";
    eventually("it is parked", async || (world.select(query).await == count).then_some(())).await;
}

#[tokio::test]
async fn an_unreadable_message_is_parked_and_reported_and_its_lane_moves_on() {
    let world = World::start().await;
    let offer = Offer::open(&world).await;
    let queue = Broker::of(&world, &offer.listing).await;
    for message in [&b"\xffnot a group"[..], b"", b"\x01cut short", b"\xffnot a group"] {
        queue.publish(message).await;
    }
    offer.sells_out_with(&world, "100.00").await;
    parked(&world, "3").await;

    let (_, list) = fullbook(&world, &["parked", "list"]).await;
    assert_eq!(list.lines().filter(|line| line.contains("unreadable")).count(), 3, "{list}");
    let (replayed, said) = fullbook(&world, &["parked", "replay", "1"]).await;
    assert!(!replayed && said.contains("still unreadable"), "{said}");
    let (discarded, said) = fullbook(&world, &["parked", "discard", "1", "2", "99"]).await;
    assert!(!discarded && said.contains("no parked message 99"), "{said}");
    parked(&world, "3").await;

    assert!(fullbook(&world, &["parked", "discard", "1", "2", "3"]).await.0);
    parked(&world, "0").await;
    world.finish().await;
}

#[tokio::test]
async fn a_bid_that_cannot_even_be_rejected_is_parked_and_settles_when_replayed() {
    let world = World::start().await;
    let offer = Offer::open(&world).await;
    world.execute("ALTER TABLE bids ADD CONSTRAINT cursed CHECK (amount <> 1300)").await;
    offer.pending(&world, "a", "13").await;
    parked(&world, "1").await;
    offer.accepted(&world, "b", "7").await;

    // Its outbox entry stays, and must not keep a rebuilt gate shut.
    let gate = world.redis_keys("gate").await;
    world.redis().link().run::<()>(redis::pipe().del(gate)).await.unwrap();
    offer.accepted(&world, "c", "4").await;

    // Without the outbox entry, only a replay brings it back.
    world.flush_redis().await;
    offer.accepted(&world, "e", "6").await;
    world.execute("ALTER TABLE bids DROP CONSTRAINT cursed").await;
    let id = world.select("SELECT id FROM parked_messages").await;
    let (replayed, said) = fullbook(&world, &["parked", "replay", &id]).await;
    assert!(replayed, "{said}");
    stored(&world, "accepted", 4).await;
    parked(&world, "0").await;
    offer.accepted(&world, "d", "1").await;
    offer.sells_out_with(&world, "69.00").await;
    world.finish().await;
}
