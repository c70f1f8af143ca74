//! Private Postgres, Redis and RabbitMQ servers for the demo, the tests and the benchmark.
//!
//! Each lives in a temporary folder, listens on a free loopback port and has a random password.
//! The code blocks and needs no async runtime. Nothing outlives the owning process: see [`Process`].

pub mod demo;
pub mod load;
mod postgres;
mod process;
mod programs;
mod rabbitmq;
mod redis;
mod server;
pub mod shell;

use std::thread::{self, ScopedJoinHandle};

use anyhow::Result;

pub use self::postgres::Postgres;
pub use self::process::{Folder, Process};
pub use self::programs::find_program;
pub use self::rabbitmq::{Cluster, RabbitMq};
pub use self::redis::Redis;
pub use self::server::{Server, free_port};

/// All three servers. Dropping them stops them and removes their data.
pub struct Servers {
    pub postgres: Postgres,
    pub redis: Redis,
    pub rabbitmq: RabbitMq,
}

impl Servers {
    /// Starts the servers side by side, and returns when all three answer.
    pub fn start() -> Result<Self> {
        thread::scope(|scope| {
            let postgres = scope.spawn(Postgres::start);
            let redis = scope.spawn(Redis::start);
            let rabbitmq = scope.spawn(RabbitMq::start);
            Ok(Self { postgres: join(postgres)?, redis: join(redis)?, rabbitmq: join(rabbitmq)? })
        })
    }
}

fn join<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn random_password() -> String {
    hex::encode(rand::random::<[u8; 16]>())
}
