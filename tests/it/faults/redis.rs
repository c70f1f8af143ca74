//! Redis loses all it has, or some of it.

use fullbook::{bids::gate_check, sandbox::Redis};

use super::{
    Offer, answered,
    rig::{
        BINARY, Checkpoint, NodeProcess, PUBLISH, Replicated, Way,
        outage::{self, Snapshot},
    },
    stored,
};
use crate::harness::{World, eventually, random_text};

#[tokio::test(flavor = "multi_thread")]
async fn bids_that_wait_in_rabbitmq_during_a_flush_settle_and_are_counted() {
    let mut world = World::start_with(&["--role=api"]).await;
    let offer = Offer::open(&world).await;
    let id = offer.pending(&world, "a", "25").await;
    offer.pending(&world, "b", "35").await;
    world.flush_redis().await;

    // A gate that opened before the queue had run dry would take this bid.
    let too_large = tokio::spawn(offer.bid(&world, "c", "50").into_future());
    let shown =
        tokio::spawn(world.get(&format!("/v1/bids/{id}"), &offer.investor.token).into_future());
    eventually("the seal begins", async || world.redis_keys("gate").await.pop()).await;
    world.add_node(&["--role=worker"]).await;

    let (too_large, shown) = (too_large.await.unwrap(), shown.await.unwrap());
    assert!(
        ["exceeds_remaining", "unavailable"].contains(&too_large.outcome()),
        "{}",
        too_large.text
    );
    assert!(["accepted", "unavailable"].contains(&shown.outcome()), "{}", shown.text);
    offer.sells_out_with(&world, "40.00").await;
    stored(&world, "rejected", 0).await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_old_snapshot_neither_overfunds_nor_strands() {
    let mut redis = Redis::start().unwrap();
    let mut world = World::without_nodes().await;
    world.set("REDIS_URL", redis.url());
    world.add_node(&["--role=api"]).await;
    let (fills, empties) = (Offer::open(&world).await, Offer::open(&world).await);
    let id = empties.pending(&world, "a", "100").await;
    let snapshot = Snapshot::take(&redis).await;

    world.add_node(&["--role=worker"]).await;
    let winner = fills.accepted(&world, "a", "70").await;
    stored(&world, "accepted", 2).await;
    world.cancel_bid(&empties.investor, &id).await.expect(200);
    snapshot.restore(&mut redis);

    assert_eq!(fills.accepted(&world, "a", "70").await, winner);
    fills.sells_out_with(&world, "30.00").await;
    empties.sells_out_with(&world, "100.00").await;
    stored(&world, "rejected", 0).await;
    world.finish().await;
}

/// A listing with 60 raised, whose gate `sealer` has shut and not yet filled.
async fn half_rebuilt(world: &World, sealer: &NodeProcess) -> Offer {
    let offer = Offer::open(world).await;
    offer.accepted(world, "a", "60").await;
    let cancelled = offer.accepted(world, "b", "30").await;
    world.cancel_bid(&offer.investor, &cancelled).await.expect(200);

    sealer.postgres.hold_from(Way::Requests, b"suffix >= ");
    world.flush_redis().await;
    tokio::spawn(offer.bid(sealer, "too large", "101").try_send());
    sealer.postgres.caught().await;
    assert_eq!(world.redis_keys("seal").await.len(), 1);
    offer
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "waits for a lease to run out"]
async fn a_rebuild_whose_node_dies_is_taken_over_unasked() {
    let world = World::start().await;
    let mut sealer = NodeProcess::start(&world, "api").await;
    let offer = half_rebuilt(&world, &sealer).await;
    sealer.crash();

    let rebuilds = &world.nodes[0].services.context.metrics.rebuilds;
    eventually("the worker rebuilds the gate", async || (rebuilds.get() > 0).then_some(())).await;
    offer.sells_out_with(&world, "40.00").await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "waits for a time limit"]
async fn a_rebuild_whose_node_is_cut_off_from_postgres_is_taken_over() {
    let world = World::start().await;
    let sealer = NodeProcess::start(&world, "api").await;
    let offer = half_rebuilt(&world, &sealer).await;
    offer.sells_out_with(&world, "40.00").await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_flush_during_a_rebuild_still_ends_with_the_right_total() {
    let world = World::start().await;
    let sealer = NodeProcess::start(&world, "api").await;
    let offer = half_rebuilt(&world, &sealer).await;
    world.flush_redis().await;

    // A second rebuild overtakes the first, which then wakes with what it read before.
    sealer.postgres.hold(Way::Replies);
    sealer.postgres.release(Way::Requests);
    let id = offer.accepted(&world, "a", "60").await;
    world.cancel_bid(&offer.investor, &id).await.expect(200);
    offer.accepted(&world, "c", "15").await;
    sealer.postgres.heal();

    offer.sells_out_with(&sealer, "85.00").await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bid_that_is_published_after_its_gate_was_rebuilt_cannot_overfund() {
    let world = World::start().await;
    let slow = NodeProcess::start(&world, "api").await;
    let offer = Offer::open(&slow).await;
    slow.rabbitmq.hold_from(Way::Requests, PUBLISH);
    let late = tokio::spawn(offer.bid(&slow, "late", "60").respond_async().into_future());
    slow.rabbitmq.caught().await;

    world.flush_redis().await;
    offer.accepted(&world, "a", "70").await;
    slow.rabbitmq.heal();
    assert_ne!(late.await.unwrap().status, 201);
    stored(&world, "rejected", 1).await;
    offer.sells_out_with(&slow, "30.00").await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "waits for Sentinel"]
async fn nodes_follow_a_failover_to_a_replica_that_had_fallen_behind() {
    let replicated = Replicated::start().await;
    let mut world = World::without_nodes().await;
    replicated.serve(&mut world);
    let mut node = NodeProcess::prepare(&world, BINARY, Some(&replicated));
    node.restart().await;
    let offer = Offer::open(&node).await;
    let cancelled = offer.accepted(&node, "a", "50").await;

    let old = replicated.settled().await;
    let [primary, replica] = [old, 1 - old].map(|index| &replicated.servers[index]);
    outage::ask::<()>(replica, &["CONFIG", "SET", "masterauth", "wrong"]).unwrap();
    assert_eq!(outage::ask(primary, &["CLIENT", "KILL", "TYPE", "replica"]), Ok(1));
    node.cancel_bid(&offer.investor, &cancelled).await.expect(200);
    let winner = offer.accepted(&node, "b", "80").await;

    // Frozen, it closes no connection; thawed, it believes for a while that it is still the primary.
    outage::freeze(primary.pid());
    replicated.failed_over_from(old).await;
    assert_eq!(offer.accepted(&node, "b", "80").await, winner);
    outage::thaw(primary.pid());
    offer.sells_out_with(&node, "20.00").await;
    stored(&world, "rejected", 0).await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "waits for Sentinel"]
async fn a_planned_failover_never_leaves_two_gates_open_for_one_listing() {
    let replicated = Replicated::start().await;
    let mut world = World::without_nodes().await;
    replicated.serve(&mut world);
    // It does not ask the Sentinel until its next probe, and settles what it admits.
    let unaware = world.add_node(&[]).await;
    let offer = Offer::open(&unaware).await;
    let aware = world.add_node(&["--role=api"]).await;
    offer.accepted(&aware, "first", "1").await;

    replicated.switch_over().await;
    world.nodes[1].services.redis.locate().await.unwrap();
    let bid_through = async |node, name| {
        for number in 0..10 {
            offer.accepted(node, &format!("{name} {number}"), "1").await;
        }
    };
    tokio::join!(bid_through(&aware, "aware"), bid_through(&unaware, "unaware"));
    offer.sells_out_with(&aware, "79.00").await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_full_redis_gives_503_and_loses_nothing() {
    let redis = Redis::start().unwrap();
    let mut world = World::without_nodes().await;
    world.set("REDIS_URL", redis.url());
    world.add_node(&[]).await;
    let offer = Offer::open(&world).await;
    let id = offer.accepted(&world, "a", "60").await;

    outage::set_full(&redis, true);
    offer.bid(&world, "b", "10").await.expect_problem(503, "unavailable");
    answered(|| world.cancel_bid(&offer.investor, &id)).await.expect(200);

    outage::set_full(&redis, false);
    let orders = "SELECT count(*) FROM restock_orders";
    eventually("the restock", async || (world.select(orders).await == "0").then_some(())).await;
    offer.sells_out_with(&world, "100.00").await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_gate_that_waits_for_room_in_redis_is_not_reported_as_wrong() {
    let redis = Redis::start().unwrap();
    let mut world = World::without_nodes().await;
    world.set("REDIS_URL", redis.url());
    world.add_node(&[]).await;
    let offer = Offer::open(&world).await;
    offer.accepted(&world, "a", "10").await;

    let checkpoint = Checkpoint::after(&world, "INSERT ON bids").await;
    offer.pending(&world, "b", "20").await;
    checkpoint.reached(&world).await;
    outage::set_full(&redis, true);
    checkpoint.release().await;
    let is_settled = async || offer.outbox(&world).await.is_empty().then_some(());
    eventually("the group leaves the outbox", is_settled).await;
    assert_eq!(gate_check::mismatches(&world.context, &world.redis()).await.unwrap(), []);

    outage::set_full(&redis, false);
    offer.sells_out_with(&world, "70.00").await;
    world.finish().await;
}

/// Adds 8 MB to a hash, as very many bids would, and sets a limit that only its removal gets under.
fn fill_up(redis: &Redis, usual_bytes: u64, hash: &str, field: &[u8]) {
    let mut connection = redis::Client::open(redis.url()).unwrap().get_connection().unwrap();
    outage::set_full(redis, false);
    let limit = usual_bytes + (4 << 20);
    redis::cmd("HSET").arg(hash).arg(field).arg(vec![0_u8; 8 << 20]).exec(&mut connection).unwrap();
    outage::ask::<()>(redis, &["CONFIG", "SET", "maxmemory", &limit.to_string()]).unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_full_redis_frees_itself_when_a_listing_closes_or_a_backlog_settles() {
    let redis = Redis::start().unwrap();
    let mut world = World::without_nodes().await;
    world.set("REDIS_URL", redis.url());
    world.add_node(&["--role=api"]).await;
    let (offer, large) = (Offer::open(&world).await, Offer::open(&world).await);

    offer.pending(&world, "a", "10").await;
    let group_id = &offer.outbox(&world).await[0][1..17];
    let info: redis::InfoDict = outage::ask(&redis, &["INFO"]).unwrap();
    let usual_bytes = info.get("used_memory").unwrap();
    fill_up(&redis, usual_bytes, &world.redis_keys("outbox").await[0], group_id);
    offer.bid(&world, "b", "20").await.expect_problem(503, "unavailable");
    world.add_node(&["--role=worker"]).await;
    offer.accepted(&world, "b", "20").await;

    let large_gate = &world.redis_keys(&format!("gate:{}", large.listing)).await[0];
    fill_up(&redis, usual_bytes, large_gate, b"bids");
    offer.bid(&world, "c", "30").await.expect_problem(503, "unavailable");
    world
        .post(&format!("/v1/listings/{}/cancel", large.listing), &world.keys.operator)
        .await
        .expect(200);
    offer.accepted(&world, "c", "30").await;
    offer.sells_out_with(&world, "40.00").await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_first_bid_after_redis_has_closed_idle_connections_is_accepted() {
    let redis = Redis::start_with(&random_text(), "timeout 1\n", &[]).unwrap();
    let mut world = World::without_nodes().await;
    world.set("REDIS_URL", redis.url());
    world.add_node(&[]).await;
    let offer = Offer::open(&world).await;
    let id = offer.accepted(&world, "a", "10").await;
    world.get(&format!("/v1/bids/{id}"), &offer.investor.token).await.expect(200);
    eventually("Redis closes the connections of the gate", async || {
        let clients: String = outage::ask(&redis, &["CLIENT", "LIST"]).unwrap();
        (!clients.contains("cmd=exec") && !clients.contains("cmd=hmget")).then_some(())
    })
    .await;

    offer.bid(&world, "b", "20").await.expect(201);
    offer.sells_out_with(&world, "70.00").await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "waits for the gate check"]
async fn the_gate_check_repairs_a_gate_that_has_drifted_from_postgres() {
    let world = World::start().await;
    let (offer, sold_out) = (Offer::open(&world).await, Offer::open(&world).await);
    sold_out.accepted(&world, "a", "100").await;

    // The same Redis process, and no bid whose merge could mend it: only the gate check can tell.
    let gate =
        |offer: &Offer| format!("{}:gate:{}", world.context.settings.namespace, offer.listing);
    let mut drift = redis::pipe();
    drift.cmd("COPY").arg(gate(&sold_out)).arg(gate(&offer)).arg("REPLACE");
    assert_eq!(world.redis().link().run::<(bool,)>(&drift).await.unwrap(), (true,));
    let rebuilds = &world.nodes[0].services.context.metrics.rebuilds;
    eventually("the gate check has it rebuilt", async || (rebuilds.get() > 0).then_some(())).await;
    offer.sells_out_with(&world, "100.00").await;
    world.finish().await;
}
