use chrono::{TimeDelta, Utc};
use serde_json::json;

use crate::{
    faults::rig::{BINARY, NodeProcess, wrong_clock},
    harness::{World, eventually},
};

const FUTURE_ROWS: &str = "SELECT count(*) FROM (
    SELECT posted_at FROM transfers UNION ALL SELECT moved_at FROM wallets UNION ALL SELECT at FROM events
    UNION ALL SELECT created_at FROM bids UNION ALL SELECT ran_at FROM reconciliations
) times (time) WHERE time > clock_timestamp()";

/// Checks by its log that the node's own clock really is wrong.
async fn sees_its_clock_is_wrong(node: &NodeProcess) {
    let warning = eventually("it warns", async || node.logged("clock differs").pop()).await;
    assert!(warning["seconds"].as_i64().unwrap().abs() > 364 * 86_400, "{warning}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_node_whose_clock_is_a_year_wrong_goes_by_postgres() {
    for wrong_by in ["+365d", "-365d"] {
        let world = World::start_with(&["--role=api"]).await;
        let (listing, ada) = (world.listing(json!({})).await, world.investor("100").await);
        let later = world.listing(json!({"opens_at": Utc::now() + TimeDelta::days(30)})).await;
        // Waits in the queue for the node to start.
        let queued = world.bid(&ada, &listing, "10").respond_async().await.expect(202).id();
        let mut node = NodeProcess::prepare(&world, BINARY, None);
        node.command.envs(wrong_clock(wrong_by));
        node.restart().await;
        sees_its_clock_is_wrong(&node).await;

        // Each node takes the other's tokens.
        let bea = node.investor("100").await;
        node.bid(&ada, &listing, "10").await.expect(201);
        world.bid(&bea, &listing, "10").await.expect(201);
        assert_eq!(node.get(&format!("/v1/bids/{queued}"), &ada.token).await["status"], "accepted");
        assert_eq!(node.show_listing(&listing).await["status"], "open");
        assert_eq!(node.show_listing(&later).await["status"], "scheduled");

        let tomorrow = (Utc::now() + TimeDelta::days(1)).date_naive().to_string();
        let close = node.post(&format!("/v1/days/{tomorrow}/close"), &world.keys.finance);
        close.await.expect_problem(409, "invalid_state");
        let closed =
            world.command(&["close", &tomorrow]).envs(wrong_clock(wrong_by)).output().await;
        assert!(String::from_utf8(closed.unwrap().stderr).unwrap().contains("has not ended yet"));

        assert_eq!(world.select(FUTURE_ROWS).await, "0");
        let oldest = "SELECT min(posted_at) > now() - interval '1 hour' FROM transfers";
        assert_eq!(world.select(oldest).await, "true");
        world.finish().await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_node_that_starts_without_postgres_does_nothing_by_its_own_clock() {
    let world = World::start_with(&["--role=api"]).await;
    let (listing, ada) = (world.listing(json!({})).await, world.investor("100").await);
    world.bid(&ada, &listing, "10").respond_async().await.expect(202);
    let mut node = NodeProcess::prepare(&world, BINARY, None);
    node.command.envs(wrong_clock("+365d"));
    node.postgres.cut();
    node.spawn();
    node.reports(["down", "up", "up"]).await;
    // By its own clock this token has expired, which would be `401`.
    node.get("/v1/me", &ada.token).await.expect_problem(503, "unavailable");

    node.postgres.heal();
    eventually("a deposit is taken", async || {
        (node.deposit(&ada, "1", "EUR").await.status == 201).then_some(())
    })
    .await;
    eventually("the bid settles", async || (world.wallet(&ada).await[1] == "10.00").then_some(()))
        .await;
    sees_its_clock_is_wrong(&node).await;
    assert_eq!(world.show_listing(&listing).await["status"], "open");
    assert_eq!(world.select(FUTURE_ROWS).await, "0");
    world.finish().await;
}
