//! No caller and no job starves the others, and a node copes with how Postgres is really run.

mod connections;
mod locks;
mod parties;
mod pgbouncer;
#[cfg(target_os = "linux")]
mod readers;

use crate::harness::{World, eventually};

/// Waits until this many of the installation's connections wait for a lock.
async fn waiting_for_locks(world: &World, count: usize) {
    let waiting = "SELECT count(*) FROM pg_stat_activity
                   WHERE datname = current_database() AND wait_event_type = 'Lock'";
    eventually(&format!("{count} connections wait for a lock"), async || {
        (world.select(waiting).await == count.to_string()).then_some(())
    })
    .await;
}
