//! This release on a database that a later one has migrated.

use crate::{
    faults::rig::NodeProcess,
    harness::{World, eventually, succeed},
};

/// As a later `fullbook migrate` would record it. `needs` is its row in `compatible_migrations`.
async fn add_migration(world: &World, version: i64, needs: Option<&str>) {
    let compatible = needs
        .map(|needs| format!("INSERT INTO compatible_migrations VALUES ({version}, {needs});"));
    let applied =
        format!("INSERT INTO _sqlx_migrations VALUES ({version}, 'later', now(), true, '', 0)");
    world.execute(&(compatible.unwrap_or_default() + &applied)).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn nodes_and_commands_run_on_with_a_compatible_migration_and_refuse_any_other() {
    // One that does not say it is compatible, and one that is so only with the release in between.
    for needs in [None, Some("9001")] {
        let world = World::without_nodes().await;
        let mut node = NodeProcess::start(&world, "all").await;
        add_migration(&world, 9001, Some("(SELECT max(version) FROM _sqlx_migrations)")).await;
        for command in ["migrate", "trial-balance"] {
            succeed(&mut world.command(&[command])).await;
        }
        node.restart().await;
        node.investor("100").await;

        add_migration(&world, 9002, needs).await;
        let cause = "too new for this release: it has migration 9002";
        for times_said in [1, 2] {
            let status = eventually("the node ends", async || node.exit_status()).await;
            assert!(!status.success() && node.logged(cause).len() >= times_said, "{}", node.log());
            node.spawn();
        }
        for command in [&["migrate"][..], &["close", "2026-01-01"], &["keys", "list"]] {
            let output = world.command(command).output().await.unwrap();
            assert!(
                !output.status.success() && String::from_utf8_lossy(&output.stderr).contains(cause)
            );
        }
        world.finish().await;
    }
}
