//! The installation that the run breaks: its own servers, and three nodes behind proxies.

use fullbook::sandbox::{Postgres, RabbitMq};

use crate::{
    faults::rig::{NodeProcess, Replicated, copy_database, outage::Snapshot, world_on},
    harness::World,
};

pub const NODES: usize = 3;

pub struct Stage {
    pub nodes: [NodeProcess; NODES],
    /// Reaches the servers directly.
    pub world: World,
    pub postgres: Postgres,
    pub redis: Replicated,
    pub rabbitmq: RabbitMq,
    /// A copy of the database, made while the nodes ran.
    pub copy_url: String,
    /// Redis as it was at the last restore, if there has been one.
    pub snapshot: Option<Snapshot>,
}

impl Stage {
    pub async fn start(binary: &str) -> Self {
        let rabbitmq = std::thread::spawn(RabbitMq::start);
        let (postgres, redis) = (Postgres::start().unwrap(), Replicated::start().await);
        let rabbitmq = rabbitmq.join().unwrap().unwrap();
        let mut world = world_on(&postgres, redis.servers[0].url(), rabbitmq.url(), binary).await;
        redis.serve(&mut world);
        world.execute("SELECT set_first_time_zone('UTC')").await;
        let mut nodes = std::array::from_fn(|_| NodeProcess::prepare(&world, binary, Some(&redis)));
        for node in &mut nodes {
            node.restart().await;
        }
        let copy_url = copy_database(&world).await;
        Self { nodes, world, postgres, redis, rabbitmq, copy_url, snapshot: None }
    }
}
