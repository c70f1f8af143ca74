//! Fullbook or a rival, running.

use std::{
    net::{Ipv4Addr, SocketAddr},
    process::Command,
    time::{Duration, Instant},
};

use anyhow::{Result, bail};
use fullbook::sandbox::{Folder, Process, free_port, load::Connection};
use nix::sys::signal::Signal;

const START_LIMIT: Duration = Duration::from_secs(60);

/// A process that serves HTTP. Dropping it ends it.
pub struct Node {
    pub address: SocketAddr,
    // The process must end before its folder goes.
    process: Process,
    folder: Folder,
}

impl Node {
    pub async fn start(mut command: Command) -> Result<Self> {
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
