//! Two databases are given the same Redis or RabbitMQ, and the same namespace.

use futures_util::future::join_all;
use tokio::time::{Duration, sleep};

use super::{
    Offer, next_generation,
    rig::{BINARY, Broker, NodeProcess, Proxy, copy_database, refusal_to_serve},
    stored,
};
use crate::harness::{World, eventually, servers};

const SHARES_REDIS: &str = "nodes of another database use this Redis";
const SHARES_RABBITMQ: &str = "nodes of another database use this RabbitMQ";

/// The same server, but keys of its own.
fn other_redis() -> String {
    format!("{}/1", servers().redis.url())
}

/// How many rows of `table` the database at `url` has.
async fn count(url: &str, table: &str) -> i64 {
    let db = sqlx::PgPool::connect(url).await.unwrap();
    let query = sqlx::AssertSqlSafe(format!("SELECT count(*) FROM {table}"));
    sqlx::query_scalar(query).fetch_one(&db).await.unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_node_of_a_copy_or_of_another_database_refuses_to_start_and_takes_no_bid() {
    let (world, unrelated) = (World::start().await, World::without_nodes().await);
    let offer = Offer::open(&world).await;
    let (copy, other_redis) = (copy_database(&world).await, other_redis());
    let mut no_broker = Proxy::default();
    let no_broker_url = no_broker.reroute(&servers().rabbitmq.url());
    no_broker.cut();

    let cases = [
        (&copy, ("FULLBOOK_ROLE", "all"), "nodes of another database use this"),
        (&copy, ("AMQP_URL", &no_broker_url), SHARES_REDIS),
        (&copy, ("REDIS_URL", &other_redis), SHARES_RABBITMQ),
        (&unrelated.env[0].1, ("FULLBOOK_ROLE", "worker"), "nodes of another database use this"),
    ];
    let refusals = join_all(cases.map(async |(database, change, cause)| {
        let said = refusal_to_serve(&world, &[("DATABASE_URL", database), change]).await;
        assert!(said.contains(cause) && said.contains("FULLBOOK_NAMESPACE"), "{said}");
    }));
    let bidding = async {
        for key in 0..20 {
            world.flush_redis().await;
            offer.accepted(&world, &key.to_string(), "1").await;
            sleep(Duration::from_millis(200)).await;
        }
    };
    tokio::join!(refusals, bidding);

    stored(&world, "accepted", 20).await;
    for database in [&copy, &unrelated.env[0].1] {
        assert_eq!(
            (count(database, "bids").await, count(database, "parked_messages").await),
            (0, 0)
        );
    }
    offer.sells_out_with(&world, "80.00").await;
    world.finish().await;
    unrelated.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn commands_on_a_copy_leave_the_original_s_gates_and_queues_alone() {
    let mut world = World::start_with(&["--role=api"]).await;
    let offer = Offer::open(&world).await;
    let (copy, other_redis) = (copy_database(&world).await, other_redis());
    offer.pending(&world, "a", "60").await;
    let queue = Broker::of(&world, &offer.listing).await;
    let waiting = queue.waiting().await;

    let redis = servers().redis.url();
    let cases = [
        (&["reset-pipeline", "--yes"][..], &redis, SHARES_REDIS),
        (&["reset-pipeline", "--yes"], &other_redis, SHARES_RABBITMQ),
        (&["parked", "replay", "1"], &redis, SHARES_RABBITMQ),
        (&["reconcile"], &redis, SHARES_REDIS),
    ];
    join_all(cases.map(async |(args, redis, cause)| {
        let mut command = world.command(args);
        let output =
            command.env("DATABASE_URL", &copy).env("REDIS_URL", redis).output().await.unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(!output.status.success() && said.contains(cause), "{args:?}: {said}");
    }))
    .await;

    assert_eq!((queue.waiting().await, offer.outbox(&world).await.len()), (waiting, 1));
    world.add_node(&["--role=worker"]).await;
    offer.sells_out_with(&world, "40.00").await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "starts many nodes in turn"]
async fn a_copy_takes_no_bid_that_waits_while_the_original_s_nodes_are_stopped() {
    let mut world = World::without_nodes().await;
    let mut node = NodeProcess::start(&world, "api").await;
    let offer = Offer::open(&node).await;
    let copy = copy_database(&world).await;
    next_generation(&world).await;
    offer.pending(&node, "a", "60").await;
    assert!(node.terminate().await.success());

    let said = refusal_to_serve(&world, &[("DATABASE_URL", &copy)]).await;
    assert!(said.contains("Redis holds unsettled bids of another database"), "{said}");

    // With a Redis of its own it can start, and is delivered the bid.
    let mut staging = NodeProcess::prepare(&world, BINARY, None);
    staging.command.env("DATABASE_URL", &copy).env("REDIS_URL", other_redis());
    staging.restart().await;
    eventually("it is parked", async || (count(&copy, "parked_messages").await == 1).then_some(()))
        .await;
    assert!(staging.terminate().await.success());
    assert_eq!(count(&copy, "bids").await, 0);

    world.add_node(&[]).await;
    stored(&world, "accepted", 1).await;
    offer.sells_out_with(&world, "40.00").await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "waits for a node to give way"]
async fn a_copy_that_started_while_the_original_was_cut_off_stops_when_it_returns() {
    let world = World::without_nodes().await;
    let mut node = NodeProcess::start(&world, "all").await;
    let offer = Offer::open(&node).await;
    let copy = copy_database(&world).await;
    node.redis.cut();
    node.rabbitmq.cut();
    let mut staging = NodeProcess::prepare(&world, BINARY, None);
    staging.command.env("DATABASE_URL", &copy);
    staging.restart().await;
    // As if the copy had been made a moment ago, which is the hardest case.
    next_generation(&world).await;
    let generation = world.select("SELECT generation FROM nodes").await;
    let catch_up = format!("UPDATE nodes SET generation = greatest(generation, {generation})");
    let copy_pool = sqlx::PgPool::connect(&copy).await.unwrap();
    sqlx::query(sqlx::AssertSqlSafe(catch_up)).execute(&copy_pool).await.unwrap();

    node.proxies().into_iter().for_each(Proxy::heal);
    offer.accepted(&node, "a", "60").await;
    assert!(!eventually("the copy's node stops", async || staging.exit_status()).await.success());
    assert!(!staging.logged("nodes of another database").is_empty());
    assert_eq!((node.exit_status(), count(&copy, "bids").await), (None, 0));
    offer.sells_out_with(&node, "40.00").await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn bids_settle_after_a_failover_has_lost_their_node_s_row() {
    let mut world = World::start_with(&["--role=api"]).await;
    let offer = Offer::open(&world).await;
    offer.pending(&world, "a", "60").await;
    world.execute("DELETE FROM nodes").await;
    world.add_node(&["--role=worker"]).await;
    stored(&world, "accepted", 1).await;
    offer.sells_out_with(&world, "40.00").await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_group_of_release_0_1_0_settles_although_its_node_is_unknown() {
    let mut world = World::start_with(&["--role=api"]).await;
    let offer = Offer::open(&world).await;
    offer.pending(&world, "a", "60").await;
    let mut message = offer.outbox(&world).await.pop().unwrap();
    let queue = Broker::of(&world, &offer.listing).await;
    world.nodes.pop().unwrap().stop().await.unwrap();
    world.flush_redis().await;
    queue.purge().await;
    world.execute("DELETE FROM nodes").await;

    // After the version comes the group's id. This makes it an ordinary UUID.
    message[1 + 8] &= 0b1011_1111;
    queue.publish(&message).await;
    world.add_node(&[]).await;
    stored(&world, "accepted", 1).await;
    world.finish().await;
}
