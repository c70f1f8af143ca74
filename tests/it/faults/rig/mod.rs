//! Tools that put a fault at an exact point, from outside: the shipped code has no switch for one.

mod broker;
mod checkpoint;
mod node;
pub mod outage;
mod proxy;
mod sentinel;

use fullbook::sandbox::Postgres;

pub use self::{
    broker::{ACK, Broker, PUBLISH},
    checkpoint::Checkpoint,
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
