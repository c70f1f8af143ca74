//! After Postgres is restored from a backup, the gates and queues know more than it does.

use super::{
    Offer, holds, next_generation,
    rig::{NodeProcess, postgres_tool, refusal_to_serve},
    stored,
};
use crate::harness::{World, eventually};

#[tokio::test(flavor = "multi_thread")]
#[ignore = "dumps and restores a database"]
async fn one_command_resets_gates_and_queues_to_a_restored_postgres() {
    let neighbour = World::start().await;
    let untouched = Offer::open(&neighbour).await;
    let mut world = World::without_nodes().await;
    let mut node = NodeProcess::start(&world, "api").await;
    let mut worker = NodeProcess::start(&world, "worker").await;
    let offer = Offer::open(&node).await;
    let kept = offer.accepted(&node, "a", "10").await;

    let backup = tempfile::NamedTempFile::new().unwrap();
    let (database, backup) = (world.env[0].1.clone(), backup.path().to_str().unwrap());
    postgres_tool("pg_dump", &["--format=custom", "--file", backup, &database]);
    offer.accepted(&node, "b", "50").await;
    next_generation(&world).await;
    assert!(worker.terminate().await.success());
    offer.pending(&node, "c", "40").await;

    let refused = world.command(&["reset-pipeline", "--yes"]).output().await.unwrap();
    assert!(String::from_utf8_lossy(&refused.stderr).contains("stop every node"), "{refused:?}");
    assert!(node.terminate().await.success());
    postgres_tool(
        "pg_restore",
        &["--clean", "--single-transaction", "--dbname", &database, backup],
    );
    world.set("DATABASE_URL", database);

    assert!(refusal_to_serve(&world, &[]).await.contains("run `fullbook reset-pipeline --yes`"));
    let unconfirmed = world.command(&["reset-pipeline"]).output().await.unwrap();
    assert!(String::from_utf8_lossy(&unconfirmed.stderr).contains("--yes"), "{unconfirmed:?}");
    assert_eq!(offer.outbox(&world).await.len(), 1);
    eventually("the reset succeeds", async || {
        world
            .command(&["reset-pipeline", "--yes"])
            .output()
            .await
            .ok()
            .filter(|it| it.status.success())
    })
    .await;
    assert_eq!(world.redis_keys("").await, [""; 0]);
    assert_eq!(neighbour.redis_keys("gate").await.len(), 1);

    world.add_node(&[]).await;
    assert_eq!(offer.accepted(&world, "a", "10").await, kept);
    offer.sells_out_with(&world, "90.00").await;
    stored(&world, "rejected", 0).await;
    assert_eq!(holds(&world).await, "2");
    untouched.sells_out_with(&neighbour, "100.00").await;
    neighbour.finish().await;
    world.finish().await;
}
