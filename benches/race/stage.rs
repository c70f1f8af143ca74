//! The servers of a benchmark, its databases, and the processes that it measures.

use std::env;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use chrono::{TimeDelta, Utc};
use clap::ValueEnum;
use fullbook::sandbox::load::Connection;
use fullbook::sandbox::{Folder, Process, Servers, free_port};
use fullbook::{access::Signer, ids::PartyId};
use nix::sys::signal::Signal;
use sqlx::{AssertSqlSafe, PgPool};
use tokio::sync::OnceCell;

use crate::design::{Design, Workload};
use crate::measure::{Crowd, Entrant};
use crate::{rivals, seed};

const START_LIMIT: Duration = Duration::from_secs(60);

pub struct Stage {
    pub servers: Servers,
    /// On the database `postgres`.
    pub postgres: PgPool,
    token_secret: String,
    binary: PathBuf,
    /// Seeding once and copying is quicker than seeding for each run.
    market: OnceCell<()>,
}

impl Stage {
    pub async fn start(binary: PathBuf) -> Result<Self> {
        let binary = (binary.canonicalize()).with_context(|| format!("no {}", binary.display()))?;
        let servers = Servers::start()?;
        Ok(Self {
            postgres: PgPool::connect(&servers.postgres.url()).await?,
            servers,
            token_secret: hex::encode(rand::random::<[u8; 32]>()),
            binary,
            market: OnceCell::new(),
        })
    }

    /// Starts a design on a fresh database, and warms it up.
    pub async fn enter(&self, design: Design, workload: Workload, nodes: usize) -> Result<Entrant> {
        let database = if design == Design::Fullbook {
            self.fresh_market().await?
        } else {
            let database = self.create_database("race", "template0").await?;
            rivals::seed(&database.pool).await?;
            database
        };
        self.enter_on(&database, design, workload, nodes).await
    }

    pub async fn enter_on(
        &self,
        database: &Database,
        design: Design,
        workload: Workload,
        nodes: usize,
    ) -> Result<Entrant> {
        redis::cmd("FLUSHALL").exec(&mut self.redis()?)?;
        sqlx::raw_sql("CHECKPOINT").execute(&self.postgres).await?;
        let crowd: Crowd = match design {
            Design::Fullbook => seed::crowd(self, database, workload).await?,
            _ => rivals::crowd(workload),
        };
        let mut entrant =
            Entrant { design, workload, nodes: Vec::new(), postgres: database.pool.clone(), crowd };
        for _ in 0..nodes {
            entrant.nodes.push(self.start_node(database, design, workload).await?);
        }
        entrant.warm_up().await?;
        Ok(entrant)
    }

    /// A Fullbook database that holds the race's investors and listings, and no bid.
    pub async fn fresh_market(&self) -> Result<Database> {
        let seed_template = async || {
            let template = self.migrated_database("market").await?;
            seed::market(&template).await?;
            template.pool.close().await;
            anyhow::Ok(())
        };
        self.market.get_or_try_init(seed_template).await?;
        self.create_database("race", "market").await
    }

    pub async fn migrated_database(&self, name: &str) -> Result<Database> {
        let database = self.create_database(name, "template0").await?;
        self.run(&database, &["migrate"]).await?;
        Ok(database)
    }

    /// Replaces any database of that name.
    async fn create_database(&self, name: &str, template: &str) -> Result<Database> {
        for statement in [
            format!("DROP DATABASE IF EXISTS {name} WITH (FORCE)"),
            format!("CREATE DATABASE {name} TEMPLATE {template}"),
        ] {
            sqlx::raw_sql(AssertSqlSafe(statement)).execute(&self.postgres).await?;
        }
        let url = self.servers.postgres.url_for(name);
        Ok(Database { pool: PgPool::connect(&url).await?, url })
    }

    /// Runs a `fullbook` command that has to succeed, and returns what it printed.
    pub async fn run(&self, database: &Database, arguments: &[&str]) -> Result<String> {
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
            .env("FULLBOOK_BIDS_PER_SECOND", "1000000");
        command
    }

    async fn start_node(
        &self,
        database: &Database,
        design: Design,
        workload: Workload,
    ) -> Result<Node> {
        let mut command;
        if design == Design::Fullbook {
            command = self.fullbook(database);
            command.arg("serve");
        } else {
            command = self.command(env::current_exe()?, database);
            let names = [design.to_possible_value(), workload.to_possible_value()];
            command.arg("rival").args(names.iter().flatten().map(|name| name.get_name()));
        }
        Node::start(command).await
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

pub struct Database {
    pub pool: PgPool,
    url: String,
}

/// A process that serves HTTP. Dropping it ends it.
pub struct Node {
    pub address: SocketAddr,
    // The process must end before its folder goes.
    process: Process,
    folder: Folder,
}

impl Node {
    async fn start(mut command: Command) -> Result<Self> {
        let address = SocketAddr::from((Ipv4Addr::LOCALHOST, free_port()?));
        command.env("FULLBOOK_LISTEN", address.to_string());
        let folder = Folder::create("node")?;
        let mut node = Self {
            address,
            process: Process::spawn(&mut command, &folder, Signal::SIGTERM)?,
            folder,
        };
        let began = Instant::now();
        while !node.is_ready().await.unwrap_or(false) {
            if node.process.exit_status()?.is_some() || began.elapsed() > START_LIMIT {
                bail!("a node did not start");
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Ok(node)
    }

    async fn is_ready(&self) -> Result<bool> {
        let mut connection = Connection::open(self.address).await?;
        Ok(connection.send("GET", "/readyz", "", "").await?.succeeded())
    }

    pub fn pid(&self) -> u32 {
        self.process.pid()
    }
}

impl Drop for Node {
    /// A figure cannot be trusted if the node complained while it was measured.
    fn drop(&mut self) {
        let log = self.folder.log_tail();
        for line in log.lines().filter(|line| !line.contains("INFO")) {
            eprintln!("node: {line}");
        }
    }
}
