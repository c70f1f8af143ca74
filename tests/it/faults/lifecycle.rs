//! A node starts, is overloaded, and stops.

use std::time::Duration;

use fullbook::sandbox::Redis;
use tokio::time::{sleep, timeout};

use super::{
    Offer,
    rig::{BINARY, Checkpoint, NodeProcess, Proxy, outage},
    stored,
};
use crate::harness::{Request, World, eventually, random_text, servers, tally};

#[tokio::test(flavor = "multi_thread")]
#[ignore = "waits for the node to stop trying"]
async fn a_node_starts_while_its_servers_are_down_and_joins_each_when_it_returns() {
    let world = World::without_nodes().await;
    let mut node = NodeProcess::prepare(&world, BINARY, None);
    node.proxies().into_iter().for_each(Proxy::cut);
    node.spawn();
    node.reports(["down"; 3]).await;
    node.get("/healthz", "-").await.expect(200);

    node.postgres.heal();
    node.reports(["up", "down", "down"]).await;
    let offer = Offer {
        listing: node.listing(serde_json::json!({"amount": "100"})).await,
        investor: node.investor("1000").await,
    };
    offer.bid(&node, "a", "60").await.expect_problem(503, "unavailable");
    node.redis.heal();
    node.reports(["up", "up", "down"]).await;
    offer.bid(&node, "a", "60").await.expect_problem(503, "unavailable");
    node.rabbitmq.heal();
    offer.sells_out_with(&node, "100.00").await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn sigterm_lets_a_bid_that_is_under_way_get_its_answer() {
    let world = World::without_nodes().await;
    let mut node = NodeProcess::start(&world, "all").await;
    let offer = Offer::open(&node).await;
    let checkpoint = Checkpoint::after(&world, "INSERT ON bids").await;
    let answer = tokio::spawn(offer.bid(&node, "a", "60").into_future());
    checkpoint.reached(&world).await;

    outage::terminate(node.pid());
    eventually("the node drains", async || node.logged("draining").pop()).await;
    checkpoint.release().await;
    assert_eq!(answer.await.unwrap().expect(201).outcome(), "accepted");
    assert!(eventually("the node ends", async || node.exit_status()).await.success());
    world.finish().await;
}

#[tokio::test]
async fn a_background_task_that_dies_takes_its_node_down() {
    let mut world = World::start().await;
    let node = world.nodes.pop().unwrap();
    node.services.tasks.spawn("doomed", async { panic!("on purpose") });
    let ended = timeout(Duration::from_secs(30), node.run_until(std::future::pending())).await;
    assert_eq!(ended.unwrap().unwrap_err().to_string(), "the background task `doomed` died");
    world.finish().await;
}

#[tokio::test]
async fn a_full_outbox_turns_new_bids_away_before_they_reserve_anything() {
    let mut world = World::start_with(&["--role=api", "--outbox-limit=3"]).await;
    let offer = Offer::open(&world).await;
    for key in ["a", "b", "c"] {
        offer.pending(&world, key, "10").await;
    }

    // These would wait for Postgres if they were let in.
    let refusals =
        Request::all((0..200).map(|_| world.bid(&offer.investor, &offer.listing, "0.01"))).await;
    assert_eq!(tally(&refusals), [("unavailable", 200)]);
    assert!(refusals.iter().all(|reply| reply.status == 503 && reply.header("retry-after") == "1"));
    assert_eq!(offer.outbox(&world).await.len(), 3);
    offer.has_left(&world, "70.00").await;
    offer.pending(&world, "a", "10").await;

    world.add_node(&["--role=worker"]).await;
    stored(&world, "accepted", 3).await;
    offer.sells_out_with(&world, "70.00").await;
    world.finish().await;
}

#[tokio::test]
#[ignore = "waits for the gauges"]
async fn a_backlog_stays_in_the_gauges_while_redis_is_away() {
    let (mut world, mut redis) = (World::without_nodes().await, Proxy::default());
    world.set("REDIS_URL", redis.reroute(&servers().redis.url()));
    world.add_node(&["--role=api"]).await;
    Offer::open(&world).await.pending(&world, "a", "10").await;
    let groups = &world.nodes[0].services.context.metrics.outbox_groups;
    eventually("the backlog shows", async || (groups.get() == 1).then_some(())).await;

    redis.cut();
    sleep(Duration::from_secs(3)).await;
    assert_eq!(groups.get(), 1);
    redis.heal();
    world.finish().await;
}

#[tokio::test]
async fn a_redis_that_evicts_or_is_a_cluster_is_refused_with_the_reason() {
    let world = World::without_nodes().await;
    let cluster =
        format!("cluster-enabled yes\ncluster-port {}\n", fullbook::sandbox::free_port().unwrap());
    let unfit =
        [("maxmemory-policy allkeys-lru\n", "set it to noeviction"), (&cluster, "is a Cluster")];
    for (settings, reason) in unfit {
        let password = random_text();
        let redis = Redis::start_with(&password, settings, &[]).unwrap();
        let mut serve = world.command(&["serve", "--listen=127.0.0.1:0"]);
        let ended = timeout(Duration::from_secs(30), serve.env("REDIS_URL", redis.url()).output());
        let ended = ended.await.unwrap().unwrap();
        let said = String::from_utf8(ended.stderr).unwrap();
        // A task that was stopped may still log after the error.
        let error = said.lines().find(|line| line.starts_with("error: ")).expect(&said);
        assert!(!ended.status.success() && error.contains(reason), "{said}");
        assert!(!said.contains(&password));
    }
    world.finish().await;
}
