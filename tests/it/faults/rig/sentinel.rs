//! A Redis primary, its replica, and a Sentinel that watches them.

use std::time::{Duration, Instant};

use fullbook::sandbox::Redis;
use tokio::time::sleep;

use super::outage::ask;
use crate::harness::{World, random_text};

const NAME: &str = "books";
/// A Sentinel that the machine has starved for two seconds does nothing for thirty.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Replicated {
    pub servers: [Redis; 2],
    pub sentinel: Redis,
    password: String,
}

impl Replicated {
    pub async fn start() -> Self {
        let password = random_text();
        let common = format!("masterauth {password}\nrepl-diskless-sync-delay 0\n");
        let primary = Redis::start_with(&password, &common, &[]).unwrap();
        let follow = format!("{common}replicaof 127.0.0.1 {}\n", primary.port());
        let replica = Redis::start_with(&password, &follow, &[]).unwrap();
        let watch = format!(
            "sentinel monitor {NAME} 127.0.0.1 {} 1\nsentinel auth-pass {NAME} {password}\n\
             sentinel down-after-milliseconds {NAME} 3000\nsentinel failover-timeout {NAME} 4000\n",
            primary.port()
        );
        // Sentinel looks for replicas only every ten seconds, so this one is there before it.
        until("the replica follows", || follows(&replica)).await;
        let sentinel = Redis::start_with(&password, &watch, &["--sentinel"]).unwrap();
        Self { servers: [primary, replica], sentinel, password }
    }

    /// Makes the installation find its Redis through the Sentinel.
    pub fn serve(&self, world: &mut World) {
        world.set("REDIS_URL", format!("redis://:{}@{NAME}", self.password));
        world.set("FULLBOOK_REDIS_SENTINELS", self.sentinel.url());
    }

    /// The index of the server that the Sentinel names.
    pub fn primary(&self) -> usize {
        let named = ask(&self.sentinel, &["SENTINEL", "GET-MASTER-ADDR-BY-NAME", NAME]);
        let (_, port): (String, u16) = named.unwrap();
        self.servers.iter().position(|server| server.port() == port).unwrap()
    }

    /// Waits until a failover would be possible, and returns the primary's index. It puts a deposed
    /// primary in its place at once, which Sentinel would do a quarter of a minute later.
    pub async fn settled(&self) -> usize {
        until("the Sentinel knows a replica that follows", || {
            let primary = self.primary();
            let (port, replica) =
                (self.servers[primary].port().to_string(), &self.servers[1 - primary]);
            let state: String = ask(&self.sentinel, &["INFO", "sentinel"]).unwrap();
            state.contains(&format!("status=ok,address=127.0.0.1:{port},slaves=1"))
                && ask::<()>(replica, &["REPLICAOF", "127.0.0.1", &port]).is_ok()
                && follows(replica)
        })
        .await;
        self.primary()
    }

    /// A planned failover: the old primary stays up, and takes writes for a while yet.
    pub async fn switch_over(&self) {
        let old = self.settled().await;
        until("the Sentinel agrees", || {
            ask::<()>(&self.sentinel, &["SENTINEL", "FAILOVER", NAME]).is_ok()
        })
        .await;
        self.failed_over_from(old).await;
    }

    /// Waits until the Sentinel has promoted the other server.
    pub async fn failed_over_from(&self, old: usize) {
        until("the Sentinel fails over", || self.primary() != old).await;
    }
}

fn follows(replica: &Redis) -> bool {
    ask::<String>(replica, &["INFO", "replication"])
        .is_ok_and(|info| info.contains("master_link_status:up"))
}

async fn until(what: &str, check: impl Fn() -> bool) {
    let began = Instant::now();
    while !check() {
        assert!(began.elapsed() < PATIENCE, "never happened: {what}");
        sleep(Duration::from_millis(50)).await;
    }
}
