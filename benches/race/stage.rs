//! The servers of a benchmark, and the databases and nodes that it puts on them.

use std::{env, ops::Range, path::PathBuf, process::Command};

use anyhow::{Context, Result, ensure};
use chrono::{TimeDelta, Utc};
use clap::ValueEnum;
use fullbook::{access::Signer, bids::Lane, ids::PartyId, sandbox::Servers};
use tokio::sync::OnceCell;

use crate::{
    database::Database,
    design::{Design, MAX_PER_INVESTOR_CENTS, Workload},
    measure::RunningDesign,
    node::Node,
    rivals, seed,
};

pub struct Stage {
    pub servers: Servers,
    /// The database `postgres`, from which the others are made.
    pub admin: Database,
    /// The tour of the routes sends one party's requests back to back.
    pub lifts_request_limit: bool,
    token_secret: String,
    binary: PathBuf,
    /// Seeding once and copying is quicker than seeding for each run.
    market: OnceCell<()>,
}

impl Stage {
    pub async fn start(binary: PathBuf) -> Result<Self> {
        let binary = binary.canonicalize().with_context(|| format!("no {}", binary.display()))?;
        let servers = Servers::start()?;
        Ok(Self {
            admin: Database::connect(servers.postgres.url()).await?,
            servers,
            lifts_request_limit: true,
            token_secret: hex::encode(rand::random::<[u8; 32]>()),
            binary,
            market: OnceCell::new(),
        })
    }

    /// Starts a design on a fresh database, and warms it up.
    pub async fn enter(&self, design: Design, workload: Workload) -> Result<RunningDesign> {
        if design == Design::Fullbook {
            let database = self.fresh_market("race").await?;
            if workload == Workload::Capped {
                let cap = format!("max_per_investor = {MAX_PER_INVESTOR_CENTS}");
                database
                    .execute(format!("UPDATE listings SET {cap} WHERE id = seed.listing(1)"))
                    .await?;
            }
            return self.enter_fullbook(&database, workload, workload.listings(), 1).await;
        }
        let database = self.create_database("race", "template0").await?;
        rivals::seed(&database).await?;
        self.clear().await?;
        let mut command = self.command(env::current_exe()?, &database);
        let names = [design.to_possible_value(), workload.to_possible_value()];
        command.arg("rival").args(names.iter().flatten().map(|name| name.get_name()));
        let (nodes, bidders) = (vec![Node::start(command).await?], rivals::bidders(workload));
        RunningDesign { design, workload, nodes, database, bidders }.warmed_up().await
    }

    pub async fn enter_fullbook(
        &self,
        database: &Database,
        workload: Workload,
        listings: Range<usize>,
        node_count: usize,
    ) -> Result<RunningDesign> {
        let nodes = self.start_nodes(database, node_count).await?;
        let (database, bidders) =
            (database.clone(), seed::bidders(self, database, listings).await?);
        RunningDesign { design: Design::Fullbook, workload, nodes, database, bidders }
            .warmed_up()
            .await
    }

    pub async fn start_nodes(&self, database: &Database, node_count: usize) -> Result<Vec<Node>> {
        self.clear().await?;
        let mut nodes = Vec::new();
        for _ in 0..node_count {
            let mut command = self.fullbook(database);
            command.arg("serve");
            nodes.push(Node::start(command).await?);
        }
        // A node's first act is to sum up the transfers that were seeded by SQL.
        let summed =
            "(SELECT last_transfer_id >= (SELECT max(id) FROM transfers) FROM totals_mark)";
        database.wait_until(summed).await?;
        Ok(nodes)
    }

    /// Keeps one run's unwritten pages and unacknowledged messages from slowing the next.
    async fn clear(&self) -> Result<()> {
        let broker =
            lapin::Connection::connect(&self.servers.rabbitmq.url(), <_>::default()).await?;
        let channel = broker.create_channel().await?;
        for lane in Lane::all() {
            channel.queue_delete(format!("fullbook.bids.{lane}").into(), <_>::default()).await?;
        }
        broker.close(200, "done".into()).await?;
        redis::cmd("FLUSHALL").exec(&mut self.redis()?)?;
        self.admin.execute("CHECKPOINT").await
    }

    /// A Fullbook database that holds the race's investors and listings, and no bid.
    pub async fn fresh_market(&self, name: &str) -> Result<Database> {
        let seed_template = async || {
            let template = self.migrated_database("market").await?;
            seed::market(&template).await?;
            self.reconcile(&template).await?;
            // That was today's reconciliation, so no node begins one in the middle of a run.
            template
                .execute("UPDATE reconciliations SET daily_for = (now() AT TIME ZONE 'UTC')::date")
                .await?;
            template.pool.close().await;
            anyhow::Ok(())
        };
        self.market.get_or_try_init(seed_template).await?;
        self.create_database(name, "market").await
    }

    pub async fn migrated_database(&self, name: &str) -> Result<Database> {
        let database = self.create_database(name, "template0").await?;
        self.run(&database, &["migrate"]).await?;
        Ok(database)
    }

    /// Replaces any database of that name.
    async fn create_database(&self, name: &str, template: &str) -> Result<Database> {
        self.admin.execute(format!("DROP DATABASE IF EXISTS {name} WITH (FORCE)")).await?;
        self.admin.execute(format!("CREATE DATABASE {name} TEMPLATE {template}")).await?;
        Database::connect(self.servers.postgres.url_for(name)).await
    }

    /// Fails unless the books add up.
    pub async fn reconcile(&self, database: &Database) -> Result<()> {
        self.run(database, &["reconcile"]).await.map(drop)
    }

    pub async fn key(&self, database: &Database, role: &str) -> Result<String> {
        self.run(database, &["keys", "create", "--role", role, "--name", "Benchmark"]).await
    }

    /// Runs a `fullbook` command that has to succeed, and returns what it printed.
    async fn run(&self, database: &Database, arguments: &[&str]) -> Result<String> {
        let mut command = tokio::process::Command::from(self.fullbook(database));
        let output = command.args(arguments).output().await?;
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        ensure!(output.status.success(), "fullbook {arguments:?}: {stderr}{stdout:.2000}");
        Ok(stdout.trim().to_owned())
    }

    pub fn fullbook(&self, database: &Database) -> Command {
        self.command(self.binary.clone(), database)
    }

    fn command(&self, program: PathBuf, database: &Database) -> Command {
        let mut command = Command::new(program);
        command
            .env("DATABASE_URL", &database.url)
            .env("REDIS_URL", self.servers.redis.url())
            .env("AMQP_URL", self.servers.rabbitmq.url())
            .env("FULLBOOK_TOKEN_SECRET", &self.token_secret)
            .envs(self.lifts_request_limit.then_some(("FULLBOOK_REQUESTS_PER_SECOND", "1000000")))
            .env("FULLBOOK_BIDS_PER_SECOND", "1000000");
        command
    }

    /// A token as the API would mint it.
    pub fn token(&self, party: PartyId) -> String {
        let signer = Signer::new(self.token_secret.as_bytes(), None);
        signer.party_token(party, Utc::now() + TimeDelta::hours(1))
    }

    pub fn redis_commands(&self) -> Result<u64> {
        let stats: redis::InfoDict = redis::cmd("INFO").arg("stats").query(&mut self.redis()?)?;
        stats.get("total_commands_processed").context("Redis does not count its commands")
    }

    fn redis(&self) -> Result<redis::Connection> {
        Ok(redis::Client::open(self.servers.redis.url())?.get_connection()?)
    }
}
