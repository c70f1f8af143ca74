//! A private Redis that never evicts, and saves only when told to.

use std::fs;

use anyhow::Result;
use nix::sys::signal::Signal;

use super::process::Folder;
use super::programs::{command_with_clean_env, find_program};
use super::random_password;
use super::server::{Server, StartOptions, free_port, replies};

const SETTINGS: &str = "
bind 127.0.0.1
dir data
save \"\"
maxmemory-policy noeviction
";

pub struct Redis {
    pub server: Server,
    password: String,
}

impl Redis {
    pub fn start() -> Result<Self> {
        Self::start_with(&random_password(), "", &[])
    }

    /// Starts with more lines of `redis.conf`, and more arguments.
    pub fn start_with(password: &str, settings: &str, arguments: &[&str]) -> Result<Self> {
        let mut command = command_with_clean_env(&find_program("redis-server")?);
        let port = free_port()?;
        let folder = Folder::create("redis")?;
        fs::create_dir(folder.path().join("data"))?;
        let file = folder.path().join("redis.conf");
        let own = format!("port {port}\nrequirepass {password}\n");
        fs::write(&file, [SETTINGS, &own, settings].concat())?;
        command.arg(file).args(arguments);
        let options = StartOptions {
            command,
            port,
            stop: Signal::SIGKILL,
            answers: |server| replies(server.port(), b"PING\r\n", b"-NOAUTH"),
        };
        Ok(Self { server: Server::start(folder, options)?, password: password.to_owned() })
    }

    pub fn url(&self) -> String {
        format!("redis://:{}@127.0.0.1:{}", self.password, self.port())
    }

    pub fn port(&self) -> u16 {
        self.server.port()
    }

    pub fn pid(&self) -> u32 {
        self.server.pid()
    }
}
