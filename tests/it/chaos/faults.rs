//! The kinds of fault, and how each is struck and healed.

use std::time::Duration;

use clap::ValueEnum;
use rand::{RngExt, rngs::StdRng};
use tokio::time::sleep;

use super::{
    market::{Investor, Market},
    mistakes,
    stage::{NODES, Stage},
};
use crate::faults::rig::{
    Proxy, Way,
    outage::{self, Snapshot},
    wrong_clock,
};

/// Long enough for bids to pile up behind a frozen part.
const PILE_UP: Duration = Duration::from_millis(700);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Fault {
    KillNode,
    StopNode,
    FreezeNode,
    /// From all three servers
    CutOffNode,
    /// From one server: by resets, by silence, or by silence in one direction
    CutOneLink,
    /// A node's open connections fall silent for good
    LoseConnections,
    /// A node restarts with a clock that is a year off, and keeps it
    WrongClock,
    /// A node restarts with another time zone, keeps it, and closes a day
    WrongTimeZone,
    /// A node is started on a copy of the database, with the same Redis, RabbitMQ and namespace
    StartCopy,
    FullRedis,
    /// By Redis and Postgres
    CloseIdleConnections,
    /// In RabbitMQ
    MemoryAlarm,
    LockWallet,
    /// One party floods every node with reads
    GreedyCaller,
    ReadOnlyPostgres,
    /// Killed, started as a standby, and promoted
    StandbyPostgres,
    KillPostgres,
    FreezePostgres,
    KillRabbitmq,
    FreezeRabbitmq,
    /// Killed with bids in its queues, and started on an empty disk
    WipeRabbitmq,
    FreezeRedis,
    FlushRedis,
    /// Killed, and started from an old snapshot
    RestoreRedis,
    /// The primary is killed or frozen until Sentinel promotes its replica
    FailOverRedis,
    /// Sentinel is told to promote the replica, while the primary still takes writes
    SwitchOverRedis,
    /// Redis is flushed and Postgres killed, so that only RabbitMQ has the pending bids
    FlushRedisAndKillPostgres,
}

impl Fault {
    /// Whether a gate may forget a bid that is on its way. A freeze may cause a failover.
    pub fn makes_redis_forget(self) -> bool {
        self >= Self::FreezeRedis
    }

    /// Returns at the moment of healing, with a few words on what was chosen.
    pub async fn strike_and_heal(
        self,
        stage: &mut Stage,
        market: &Market,
        rng: &mut StdRng,
    ) -> String {
        // Most are short. The long ones outlast heartbeats, leases and Postgres's idle limit.
        let milliseconds = if rng.random_bool(0.125) { 11_000..17_000 } else { 100..3_000 };
        let length = Duration::from_millis(rng.random_range(milliseconds));
        let (index, variant) = (rng.random_range(0..NODES), rng.random_range(0..12));
        let node = &mut stage.nodes[index];
        match self {
            Self::KillNode => {
                // Half the time with groups that the gate has committed and RabbitMQ has not got.
                if variant % 2 == 0 {
                    node.rabbitmq.hold(Way::Requests);
                    sleep(PILE_UP).await;
                }
                node.crash();
                sleep(length / 2).await;
                node.proxies().into_iter().for_each(Proxy::heal);
                node.spawn();
            }
            Self::StopNode => {
                assert!(node.terminate().await.success());
                node.spawn();
            }
            Self::WrongClock => {
                let offset = ["+365d", "+365d", "-365d"][variant % 3];
                mistakes::restart_with(node, wrong_clock(offset), length).await;
                return format!("node {index}, {offset}");
            }
            Self::WrongTimeZone => mistakes::close_a_day_in_another_zone(node, length).await,
            Self::FreezeNode => freeze_for(node.pid(), length).await,
            Self::CutOffNode => {
                node.proxies().into_iter().for_each(Proxy::stall);
                sleep(length).await;
                node.proxies().into_iter().for_each(Proxy::heal);
            }
            Self::CutOneLink => {
                let server = variant % 3;
                let how = cut_for(node.proxies()[server], variant / 3, length).await;
                return format!(
                    "node {index}, {}, {how}",
                    ["Postgres", "Redis", "RabbitMQ"][server]
                );
            }
            Self::LoseConnections => node.proxies().into_iter().for_each(Proxy::lose_connections),
            _ => {
                let investor = &market.rich[variant];
                return self
                    .strike_server(stage, investor, length, variant % 2 == 0)
                    .await
                    .to_owned();
            }
        }
        format!("node {index}")
    }

    async fn strike_server(
        self,
        stage: &mut Stage,
        investor: &Investor,
        length: Duration,
        heads: bool,
    ) -> &'static str {
        let Stage { postgres, rabbitmq, redis, snapshot, .. } = stage;
        let primary = if self.makes_redis_forget() { redis.settled().await } else { 0 };
        match self {
            Self::StartCopy => mistakes::start_a_copy(stage).await,
            Self::FullRedis => mistakes::fill_redis(stage, length).await,
            Self::CloseIdleConnections => mistakes::close_idle_connections(stage).await,
            Self::MemoryAlarm => mistakes::raise_memory_alarm(stage, length).await,
            Self::LockWallet => mistakes::lock_wallet(stage, investor, length).await,
            Self::GreedyCaller => mistakes::flood_with_reads(stage, investor, length).await,
            Self::ReadOnlyPostgres => mistakes::make_postgres_read_only(stage, length).await,
            Self::StandbyPostgres => mistakes::restart_postgres_as_standby(stage, length).await,
            Self::KillPostgres => {
                outage::kill(postgres.pid());
                sleep(length / 2).await;
                outage::restart(&mut postgres.server);
            }
            Self::FreezePostgres => freeze_for(postgres.pid(), length).await,
            Self::KillRabbitmq => {
                outage::kill(rabbitmq.pid());
                outage::restart(&mut rabbitmq.server);
            }
            Self::FreezeRabbitmq => freeze_for(rabbitmq.pid(), length).await,
            Self::WipeRabbitmq => {
                // Settlers that wait for Postgres leave bids in the queues.
                outage::freeze(postgres.pid());
                sleep(PILE_UP).await;
                outage::kill(rabbitmq.pid());
                outage::thaw(postgres.pid());
                outage::wipe(&rabbitmq.server);
                outage::restart(&mut rabbitmq.server);
            }
            Self::FreezeRedis => freeze_for(redis.servers[primary].pid(), length).await,
            Self::FlushRedis => outage::flush(&redis.servers[primary]),
            Self::RestoreRedis => {
                let recent = Snapshot::take(&redis.servers[primary]).await;
                sleep(PILE_UP).await;
                let ancient = snapshot.as_ref().filter(|_| heads);
                ancient.unwrap_or(&recent).restore(&mut redis.servers[primary]);
                let age =
                    if ancient.is_some() { "an ancient snapshot" } else { "a recent snapshot" };
                *snapshot = Some(recent);
                return age;
            }
            Self::FailOverRedis => {
                let pid = redis.servers[primary].pid();
                if heads {
                    outage::kill(pid)
                } else {
                    outage::freeze(pid)
                }
                redis.failed_over_from(primary).await;
                if heads {
                    outage::restart(&mut redis.servers[primary].server);
                    return "killed";
                }
                outage::thaw(pid);
                return "frozen";
            }
            Self::SwitchOverRedis => redis.switch_over().await,
            Self::FlushRedisAndKillPostgres => {
                outage::freeze(postgres.pid());
                sleep(PILE_UP).await;
                outage::flush(&redis.servers[primary]);
                outage::kill(postgres.pid());
                outage::restart(&mut postgres.server);
            }
            _ => unreachable!("{self} strikes a node"),
        }
        ""
    }
}

async fn freeze_for(pid: u32, length: Duration) {
    outage::freeze(pid);
    sleep(length).await;
    outage::thaw(pid);
}

async fn cut_for(proxy: &Proxy, variant: usize, length: Duration) -> &'static str {
    let (how, strike): (_, fn(&Proxy)) = match variant {
        0 => ("reset", Proxy::cut),
        1 => ("silent", Proxy::stall),
        2 => ("requests held", |proxy| proxy.hold(Way::Requests)),
        _ => ("replies held", |proxy| proxy.hold(Way::Replies)),
    };
    strike(proxy);
    sleep(length).await;
    proxy.heal();
    how
}
