//! A real `fullbook serve` process, with a proxy between it and each kind of server.

use std::{
    fs,
    net::{Ipv4Addr, SocketAddr},
    ops::Deref,
    process::{Command, ExitStatus},
};

use fullbook::sandbox::{Folder, Process, free_port};
use itertools::Itertools;
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::{Proxy, Replicated, outage};
use crate::harness::{Client, TOKEN_SECRET, World, eventually};

pub const BINARY: &str = env!("CARGO_BIN_EXE_fullbook");

/// As a [`Client`], it talks to this node.
pub struct NodeProcess {
    pub address: SocketAddr,
    pub postgres: Proxy,
    pub redis: Proxy,
    pub rabbitmq: Proxy,
    pub command: Command,
    client: Client,
    process: Option<Process>,
    folder: Folder,
}

impl NodeProcess {
    /// Returns once the node has reached all three servers.
    pub async fn start(world: &World, role: &str) -> Self {
        let mut node = Self::prepare(world, BINARY, None);
        node.command.args(["--role", role]);
        node.restart().await;
        node
    }

    /// Does not run it yet.
    pub fn prepare(world: &World, binary: &str, replicated: Option<&Replicated>) -> Self {
        let address = SocketAddr::from((Ipv4Addr::LOCALHOST, free_port().unwrap()));
        let [mut postgres, mut redis, mut rabbitmq] = <[Proxy; 3]>::default();
        let mut command = Command::new(binary);
        command
            .arg("serve")
            .env("FULLBOOK_LISTEN", address.to_string())
            .env("FULLBOOK_TOKEN_SECRET", TOKEN_SECRET)
            .env("FULLBOOK_BIDS_PER_SECOND", "100000")
            .env("FULLBOOK_REQUESTS_PER_SECOND", "100000")
            .env("FULLBOOK_MAX_CANCELLATIONS", "1000000")
            .env_remove("FULLBOOK_LOG");
        for server in replicated.iter().flat_map(|replicated| &replicated.servers) {
            redis.reroute(&server.url());
        }
        for (name, value) in &world.env {
            let value = match *name {
                "DATABASE_URL" => postgres.reroute(value),
                "REDIS_URL" if replicated.is_none() => redis.reroute(value),
                "FULLBOOK_REDIS_SENTINELS" => redis.reroute_sentinel(value),
                "AMQP_URL" => value.split(',').map(|url| rabbitmq.reroute(url)).join(","),
                _ => value.clone(),
            };
            command.env(name, value);
        }
        let client = Client::new(format!("http://{address}"), world.keys.clone());
        let folder = Folder::create("node").unwrap();
        Self { address, postgres, redis, rabbitmq, command, client, process: None, folder }
    }

    /// Runs it, after killing what still runs of it.
    pub fn spawn(&mut self) {
        self.process = None;
        self.process =
            Some(Process::spawn(&mut self.command, &self.folder, Signal::SIGKILL).unwrap());
    }

    pub async fn restart(&mut self) {
        self.spawn();
        self.reports(["up"; 3]).await;
    }

    /// Waits until `/readyz` is `200`, with these states of Postgres, Redis and RabbitMQ.
    pub async fn reports(&self, [postgres, redis, rabbitmq]: [&str; 3]) {
        let expected = json!({"postgres": postgres, "redis": redis, "rabbitmq": rabbitmq});
        eventually(&format!("/readyz says {expected}"), async || {
            let ready = Client::new(self.url.clone(), self.keys.clone()).get("/readyz", "-");
            ready
                .try_send()
                .await
                .ok()
                .filter(|reply| reply.status == 200 && reply.body == expected)
        })
        .await;
    }

    pub fn proxies(&self) -> [&Proxy; 3] {
        [&self.postgres, &self.redis, &self.rabbitmq]
    }

    pub fn pid(&self) -> u32 {
        self.process.as_ref().expect("the node runs").pid()
    }

    /// Kills it. What its proxies hold is never delivered.
    pub fn crash(&mut self) {
        self.process = None;
        self.proxies().into_iter().for_each(Proxy::cut);
    }

    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.process.as_mut()?.exit_status().unwrap()
    }

    /// Sends `SIGTERM`, and waits for the end.
    pub async fn terminate(&mut self) -> ExitStatus {
        outage::terminate(self.pid());
        eventually("the node ends", async || self.exit_status()).await
    }

    /// The lines of its log, over all restarts, whose message contains `text`.
    pub fn logged(&self, text: &str) -> Vec<Value> {
        let log = self.log();
        let lines = log.lines().filter(|line| line.contains(text));
        lines.map(|line| serde_json::from_str(line).unwrap_or_else(|_| line.into())).collect()
    }

    pub fn print_log(&self) {
        eprintln!("--- the node on {} ---\n{}", self.address, self.folder.log_tail());
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.folder.log()).unwrap_or_default()
    }
}

impl Deref for NodeProcess {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Drop for NodeProcess {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.print_log();
        }
    }
}
