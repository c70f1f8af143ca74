//! One timed rush, and what it cost.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::iter::once;
use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use fullbook::ids::ListingId;
use fullbook::sandbox::load::{self, AnswerStats};
use itertools::Itertools;
use rand::seq::IndexedRandom;

use crate::design::{BIDS_IN_AN_ORDER, Design, Workload};
use crate::report::{figure, median};
use crate::usage::{self, CpuTime};
use crate::{database::Database, node::Node, stage::Stage};

pub const BID: &str = r#"{"amount":"10.00"}"#;
pub const BID_CENTS: i64 = 1000;

const WARM_UP: Duration = Duration::from_secs(1);
const BACKLOG_LIMIT: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, clap::Args)]
pub struct RunOptions {
    /// How long each rush lasts
    #[arg(long, global = true, default_value_t = 5)]
    seconds: u64,
    /// How often each is run; the figures are medians
    #[arg(long, global = true, default_value = "3")]
    runs: NonZeroUsize,
}

impl RunOptions {
    pub fn duration(self) -> Duration {
        Duration::from_secs(self.seconds)
    }

    pub fn runs(self) -> usize {
        self.runs.get()
    }
}

/// Who bids, and on what.
pub struct Bidders {
    pub bearers: Vec<String>,
    /// Each listing's id in Postgres, and the path that takes its bids.
    pub listings: Vec<(i64, String)>,
}

/// A design that is running, with its bidders.
pub struct RunningDesign {
    pub design: Design,
    pub workload: Workload,
    pub nodes: Vec<Node>,
    pub database: Database,
    pub bidders: Bidders,
}

#[derive(Default)]
pub struct Answers {
    pub stats: AnswerStats,
    /// Bids that were answered as accepted or pending.
    pub taken: u64,
    pub by_node: BTreeMap<SocketAddr, u64>,
}

impl RunningDesign {
    /// Random investors bid on random listings, each connection as fast as it is answered.
    pub async fn rush(&self, go_on: impl Fn() -> bool) -> Result<Answers> {
        let any = || &self.bidders.listings[rand::random_range(..self.bidders.listings.len())];
        self.bid_on(std::iter::repeat_with(any).take_while(|_| go_on())).await
    }

    async fn rush_for(&self, duration: Duration) -> Result<Answers> {
        let end = Instant::now() + duration;
        self.rush(|| Instant::now() < end).await
    }

    async fn bid_on(&self, listings: impl Iterator<Item = &(i64, String)>) -> Result<Answers> {
        let addresses: Vec<_> = self.nodes.iter().map(|node| node.address).collect();
        let bearers = &self.bidders.bearers;
        let answers = RefCell::new(Answers::default());
        let connections = self.workload.connections();
        load::drive(&addresses, connections, listings, async |connection, (id, path)| {
            let node = connection.node();
            let bearer = &bearers[rand::random_range(..bearers.len())];
            let (answer, taken) = if self.workload == Workload::Orders {
                let answer =
                    connection.send("POST", "/v1/orders", bearer, &self.order(*id)).await?;
                let accepted =
                    str::from_utf8(answer.body)?.matches(r#""status":"accepted""#).count();
                (answer, accepted as u64)
            } else {
                let answer = connection.send("POST", path, bearer, BID).await?;
                let taken = answer.succeeded().into();
                (answer, taken)
            };
            let mut answers = answers.borrow_mut();
            answers.stats.record(&answer);
            answers.taken += taken;
            *answers.by_node.entry(node).or_default() += 1;
            Ok(())
        })
        .await?;
        Ok(answers.into_inner())
    }

    /// An order's body: a bid on this listing, and on others at random.
    fn order(&self, first: i64) -> String {
        let others = self.bidders.listings.sample(&mut rand::rng(), BIDS_IN_AN_ORDER);
        let ids = once(first).chain(others.map(|(id, _)| *id).filter(|id| *id != first));
        let bids = ids.take(BIDS_IN_AN_ORDER).format_with(",", |id, write| {
            write(&format_args!(
                r#"{{"listing_id":"{}","amount":"10.00"}}"#,
                ListingId::from_number(id)
            ))
        });
        format!(r#"{{"bids":[{bids}]}}"#)
    }

    /// Bids once on every listing, so that caches fill, connections open and statements are prepared.
    pub async fn warmed_up(self) -> Result<Self> {
        let raised = self.raised_bids().await?;
        let first = self.bid_on(self.bidders.listings.iter()).await?;
        let second = self.rush_for(WARM_UP).await?;
        self.wait_until_raised(raised + self.promised(&first) + self.promised(&second)).await?;
        Ok(self)
    }

    /// The clock runs until the last bid that was answered for is in Postgres.
    pub async fn measure(&self, stage: &Stage, duration: Duration) -> Result<Measure> {
        let (rows_before, raised_before) = (self.rows().await?, self.raised_bids().await?);
        let pids: Vec<_> = self.nodes.iter().map(Node::pid).collect();
        let before = Counters::read(stage, &pids).await?;
        let began = Instant::now();
        let answers = self.rush_for(duration).await?;
        let promised = self.promised(&answers);
        self.wait_until_raised(raised_before + promised).await?;
        let seconds = began.elapsed().as_secs_f64();
        let after = Counters::read(stage, &pids).await?;

        let Answers { stats, by_node, .. } = answers;
        let rows = self.rows().await? - rows_before;
        ensure!(rows >= promised, "{promised} bids were taken, and Postgres has {rows}");
        let done = match (self.design, self.workload) {
            (Design::Bare, _) => stats.succeeded,
            (_, Workload::Full) => stats.refused.get("listing_full").copied().unwrap_or(0),
            _ => promised,
        };
        ensure!(done > 0, "nothing got done; refused: {:?}", stats.refused);
        if done < stats.answered() {
            eprintln!("Not all answers count: {} taken, and {:?}", stats.succeeded, stats.refused);
        }
        let each = |after: f64, before: f64| (after - before) / done as f64;
        let least_served = by_node.into_values().min().unwrap_or(0);
        Ok(Measure {
            rate: done as f64 / seconds,
            p50: stats.milliseconds(0.5),
            p99: stats.milliseconds(0.99),
            peak_megabytes: usage::peak_megabytes(pids[0])?,
            least_share: least_served as f64 / stats.answered() as f64,
            redis_commands: each(after.redis_commands, before.redis_commands),
            wal_bytes: each(after.wal_bytes, before.wal_bytes),
            cpu: std::array::from_fn(|index| each(after.cpu[index], before.cpu[index])),
        })
    }

    /// How many bids these answers say that Postgres has, or will have.
    fn promised(&self, answers: &Answers) -> u64 {
        match self.design {
            Design::Bare => 0,
            _ => answers.taken,
        }
    }

    async fn wait_until_raised(&self, bids: u64) -> Result<()> {
        let began = Instant::now();
        while self.raised_bids().await? < bids {
            ensure!(began.elapsed() < BACKLOG_LIMIT, "bids that were taken never reached Postgres");
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Ok(())
    }

    /// Cheap enough to poll, which counting rows is not.
    async fn raised_bids(&self) -> Result<u64> {
        let cents = self.ask("SELECT sum(raised)::int8 FROM listings WHERE id = ANY($1)");
        Ok(cents.await? / BID_CENTS as u64)
    }

    async fn rows(&self) -> Result<u64> {
        self.ask("SELECT count(*) FROM bids WHERE listing_id = ANY($1)").await
    }

    async fn ask(&self, sql: &'static str) -> Result<u64> {
        let ids: Vec<_> = self.bidders.listings.iter().map(|(id, _)| *id).collect();
        let number: i64 = sqlx::query_scalar(sql).bind(ids).fetch_one(&self.database.pool).await?;
        Ok(number as u64)
    }
}

/// Counters that only ever rise.
struct Counters {
    cpu: CpuTime,
    redis_commands: f64,
    wal_bytes: f64,
}

impl Counters {
    async fn read(stage: &Stage, nodes: &[u32]) -> Result<Self> {
        let servers = &stage.servers;
        let pids = [servers.postgres.pid(), servers.redis.pid(), servers.rabbitmq.pid()];
        Ok(Self {
            cpu: usage::cpu_time(nodes, pids)?,
            redis_commands: stage.redis_commands()? as f64,
            wal_bytes: sqlx::query_scalar("SELECT (pg_current_wal_lsn() - '0/0')::float8")
                .fetch_one(&stage.admin.pool)
                .await?,
        })
    }
}

/// Costs are for each bid written or, where none is to be written, for each answer.
pub struct Measure {
    pub rate: f64,
    pub p50: f64,
    pub p99: f64,
    /// Of the first node.
    pub peak_megabytes: f64,
    /// The share of the answers that came from the node that gave fewest.
    pub least_share: f64,
    pub redis_commands: f64,
    pub wal_bytes: f64,
    pub cpu: CpuTime,
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [rate, p50, p99] = [self.rate, self.p50, self.p99].map(figure);
        write!(f, "{rate} a second, p50 {p50} ms, p99 {p99} ms")
    }
}

/// The same thing, measured several times.
#[derive(Default)]
pub struct Runs(Vec<Measure>);

impl Runs {
    pub fn push(&mut self, measure: Measure) {
        self.0.push(measure);
    }

    pub fn median(&self, column: impl Fn(&Measure) -> f64) -> f64 {
        median(self.0.iter().map(column))
    }

    pub fn range(&self, column: impl Fn(&Measure) -> f64) -> [f64; 2] {
        [f64::min, f64::max].map(|outer| self.0.iter().map(&column).fold(f64::NAN, outer))
    }
}
