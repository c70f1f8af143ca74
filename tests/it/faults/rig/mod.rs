//! Tools that put a fault at an exact point, from outside: the shipped code has no switch for one.

mod backup;
mod broker;
mod checkpoint;
mod clock;
mod node;
pub mod outage;
mod proxy;
mod sentinel;

use std::time::Duration;

use fullbook::sandbox::Postgres;

pub use self::{
    backup::{copy_database, postgres_tool},
    broker::{ACK, Broker, PUBLISH},
    checkpoint::Checkpoint,
    clock::wrong_clock,
    node::{BINARY, NodeProcess},
    proxy::{Proxy, Way},
    sentinel::Replicated,
};
use crate::harness::World;

/// An installation on a Postgres that the test may harm.
pub async fn world_on(
    postgres: &Postgres,
    redis_url: String,
    amqp_url: String,
    binary: &str,
) -> World {
    let mut migrate = tokio::process::Command::new(binary);
    let migrated = migrate.arg("migrate").env("DATABASE_URL", postgres.url()).status().await;
    assert!(migrated.unwrap().success());
    World::on(postgres.url(), redis_url, amqp_url).await
}

/// Runs `fullbook serve` with these variables changed, and returns the error with which it ends.
pub async fn refusal_to_serve(world: &World, env: &[(&str, &str)]) -> String {
    let mut serve = world.command(&["serve", "--listen=127.0.0.1:0"]);
    let ended =
        tokio::time::timeout(Duration::from_secs(40), serve.envs(env.iter().copied()).output());
    let ended = ended.await.expect("the node refuses to run").unwrap();
    assert!(!ended.status.success());
    String::from_utf8(ended.stderr).unwrap()
}
