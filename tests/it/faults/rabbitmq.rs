//! Faults between the gate and the settler.

use std::{
    thread,
    time::{Duration, Instant},
};

use fullbook::{
    bids::Lane,
    sandbox::{Cluster, RabbitMq},
};
use itertools::Itertools;

use super::{
    Offer, holds,
    rig::{ACK, Broker, NodeProcess, PUBLISH, Way, outage},
    stored,
};
use crate::harness::{World, eventually};

#[tokio::test(flavor = "multi_thread")]
async fn a_bid_settles_when_its_node_dies_between_the_gate_and_the_publish() {
    let world = World::start().await;
    let mut node = NodeProcess::start(&world, "api").await;
    let offer = Offer::open(&node).await;

    node.rabbitmq.hold_from(Way::Requests, PUBLISH);
    let answer = tokio::spawn(offer.bid(&node, "a", "60").try_send());
    node.rabbitmq.caught().await;
    node.crash();
    assert!(answer.await.unwrap().is_err());

    stored(&world, "accepted", 1).await;
    offer.sells_out_with(&world, "40.00").await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "waits for a time limit"]
async fn a_confirm_that_times_out_is_a_503_and_restocks_nothing() {
    let mut world = World::without_nodes().await;
    let node = NodeProcess::start(&world, "api").await;
    let offer = Offer::open(&node).await;
    let queue = Broker::of(&world, &offer.listing).await;
    let before = queue.waiting().await;

    node.rabbitmq.hold_from(Way::Replies, ACK);
    let refusal = offer.bid(&node, "a", "60").await.expect_problem(503, "unavailable");
    assert_ne!(refusal.header("retry-after"), "");
    assert_eq!(queue.waiting().await, before + 1, "the message has arrived");
    offer.has_left(&node, "40.00").await;

    node.rabbitmq.heal();
    let id = offer.pending(&node, "a", "60").await;
    world.add_node(&["--role=worker"]).await;
    assert_eq!(offer.accepted(&node, "a", "60").await, id);
    assert_eq!(holds(&world).await, "1");
    offer.sells_out_with(&node, "40.00").await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "waits for the republisher"]
async fn answered_bids_settle_after_their_queue_was_purged_or_deleted() {
    let mut world = World::start_with(&["--role=api"]).await;
    let offer = Offer::open(&world).await;
    let queue = Broker::of(&world, &offer.listing).await;

    offer.pending(&world, "a", "10").await;
    assert!(queue.purge().await >= 1);
    offer.pending(&world, "b", "20").await;
    assert_eq!(queue.delete().await, 1);

    world.add_node(&["--role=worker"]).await;
    stored(&world, "accepted", 2).await;

    // And under a worker that is consuming it.
    queue.delete().await;
    offer.sells_out_with(&world, "70.00").await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "boots RabbitMQ twice"]
async fn answered_bids_settle_after_the_broker_lost_its_disk() {
    let mut broker = RabbitMq::start().unwrap();
    let mut world = World::without_nodes().await;
    world.set("AMQP_URL", broker.url());
    let node = NodeProcess::start(&world, "api").await;
    let offer = Offer::open(&node).await;
    offer.pending(&node, "a", "60").await;

    outage::kill(broker.pid());
    node.reports(["up", "up", "down"]).await;
    offer.bid(&node, "b", "10").await.expect_problem(503, "unavailable");
    offer.has_left(&node, "40.00").await;

    outage::wipe(&broker.server);
    outage::restart(&mut broker.server);
    world.add_node(&["--role=worker"]).await;
    stored(&world, "accepted", 1).await;
    offer.sells_out_with(&node, "40.00").await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "boots three brokers"]
async fn a_cluster_that_loses_any_one_member_loses_no_bid_even_without_redis() {
    let mut members = three_brokers();
    let mut world = World::without_nodes().await;
    // The queues' leader is the member that declares them, and that one goes first.
    world.set("AMQP_URL", members[0].url());
    drop(NodeProcess::start(&world, "api").await);
    world.set("AMQP_URL", members.iter().map(RabbitMq::url).join(","));
    let node = NodeProcess::start(&world, "api").await;
    let offer = Offer::open(&node).await;
    offer.pending(&node, "a", "10").await;

    outage::kill(members[0].pid());
    offer.pending(&node, "b", "20").await;
    // Now the other members' copies are the only ones.
    world.flush_redis().await;
    world.add_node(&["--role=worker"]).await;
    stored(&world, "accepted", 2).await;

    outage::restart(&mut members[0].server);
    offer.accepted(&node, "c", "5").await;
    outage::kill(members[1].pid());
    offer.sells_out_with(&node, "65.00").await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "boots three brokers"]
async fn with_the_shipped_setting_bids_settle_within_30_seconds_of_a_member_freezing() {
    let members = three_brokers();
    let mut world = World::without_nodes().await;
    // The first member leads the queues, and has the active consumer.
    world.set("AMQP_URL", members[0].url());
    let first = NodeProcess::start(&world, "all").await;
    let offer = Offer::open(&first).await;
    offer.accepted(&first, "a", "10").await;
    world.set("AMQP_URL", members.iter().map(RabbitMq::url).join(","));
    let node = NodeProcess::start(&world, "all").await;
    offer.accepted(&node, "b", "20").await;

    outage::freeze(members[0].pid());
    let frozen = Instant::now();
    offer.accepted(&node, "c", "30").await;
    println!("settled {:?} after the freeze", frozen.elapsed());
    assert!(frozen.elapsed() < Duration::from_secs(30));
    offer.sells_out_with(&node, "40.00").await;
    outage::thaw(members[0].pid());
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "boots RabbitMQ, and waits out an alarm"]
async fn a_memory_alarm_leaks_no_connection_and_lets_a_new_worker_empty_the_queues() {
    let broker = RabbitMq::start().unwrap();
    let mut world = World::without_nodes().await;
    world.set("AMQP_URL", broker.url());
    let node = NodeProcess::start(&world, "api").await;
    let offer = Offer::open(&node).await;
    offer.pending(&node, "a", "10").await;
    let connections = node.rabbitmq.accepted();

    outage::set_memory_alarm(&broker, true);
    eventually("the alarm stops bids", async || {
        (offer.bid(&node, "a", "10").respond_async().await.status == 503).then_some(())
    })
    .await;
    node.reports(["up", "up", "down"]).await;
    world.add_node(&["--role=worker"]).await;
    stored(&world, "accepted", 1).await;
    // Several times as long as a publish may take.
    tokio::time::sleep(Duration::from_secs(7)).await;
    assert_eq!(node.rabbitmq.accepted(), connections);
    assert!(!node.logged("memory or disk alarm").is_empty());

    outage::set_memory_alarm(&broker, false);
    offer.sells_out_with(&node, "90.00").await;
    world.finish().await;
}

fn three_brokers() -> [RabbitMq; 3] {
    let cluster = Cluster::start().unwrap();
    let settings = "cluster_formation.peer_discovery_backend = classic_config
cluster_formation.classic_config.nodes.1 = first@localhost
cluster_formation.classic_config.nodes.2 = second@localhost
cluster_formation.classic_config.nodes.3 = third@localhost
";
    let settings = &[settings, include_str!("../../../ops/rabbitmq.conf")].concat();
    thread::scope(|scope| {
        let start = |name| {
            let cluster = cluster.clone();
            scope.spawn(move || RabbitMq::start_with(cluster, name, settings).unwrap())
        };
        ["first", "second", "third"].map(start).map(|member| member.join().unwrap())
    })
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "waits for a time limit"]
async fn a_subscription_that_is_answered_too_late_does_not_keep_its_lane() {
    // With a tag that the broker has chosen, which only the settler's consumers have.
    const CONSUME_OK: &[u8] = b"\0\x3c\0\x15\x1famq.ctag";
    let world = World::start_with(&["--role=api"]).await;
    let mut worker = NodeProcess::prepare(&world, env!("CARGO_BIN_EXE_fullbook"), None);
    worker.rabbitmq.hold_from(Way::Replies, CONSUME_OK);
    worker.spawn();
    worker.rabbitmq.caught().await;
    eventually("the settler gives up", async || {
        worker.logged("failing").iter().any(|line| line["task"] == "settler").then_some(())
    })
    .await;

    worker.rabbitmq.heal();

    // Only the first lane's subscription was left hanging.
    let offer = loop {
        let offer = Offer::open(&world).await;
        if Lane::of(offer.listing.parse().unwrap()).index() == 0 {
            break offer;
        }
    };
    offer.pending(&world, "a", "10").await;
    stored(&world, "accepted", 1).await;
    world.finish().await;
}
