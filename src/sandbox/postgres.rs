//! A private Postgres, with fsync on.

use std::fs;
use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::thread;

use anyhow::{Context, Result, ensure};
use nix::sys::signal::Signal;
use nix::unistd::{Uid, User};

use super::process::{Folder, Process};
use super::programs::{command_with_clean_env, find_program};
use super::random_password;
use super::server::{POLL, Server, StartOptions, free_port};

const SETTINGS: &str = "
listen_addresses = '127.0.0.1'
unix_socket_directories = ''
max_connections = 300
shared_buffers = 1GB
max_wal_size = 8GB
";

pub struct Postgres {
    pub server: Server,
    password: String,
}

impl Postgres {
    pub fn start() -> Result<Self> {
        // The server must be the one beside initdb, whatever else is on the path.
        let initdb = fs::canonicalize(find_program("initdb")?)?;
        let (port, password) = (free_port()?, random_password());
        let folder = Folder::create("postgres")?;
        let password_file = folder.path().join("password");
        fs::write(&password_file, &password)?;
        let user = unprivileged_user()?;
        if let Some(user) = &user {
            for path in [&password_file, folder.path()] {
                chown(path, Some(user.uid.as_raw()), Some(user.gid.as_raw()))?;
            }
        }
        let command = |program: &Path| {
            let mut command = command_with_clean_env(program);
            command.arg("-D").arg(folder.path().join("data"));
            if let Some(user) = &user {
                command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
            }
            command
        };

        // SCRAM costs an unoptimised client 100 ms a connection, and adds little on loopback.
        let mut create = command(&initdb);
        create.args(["--username=postgres", "--auth=password", "--pwfile=password"]);
        create.args(["--encoding=UTF8", "--locale=C", "--no-sync"]);
        run_to_end(Process::spawn(&mut create, &folder, Signal::SIGKILL)?)
            .with_context(|| format!("initdb failed:\n{}", folder.log_tail()))?;
        let settings = folder.path().join("data/postgresql.auto.conf");
        fs::write(settings, format!("{SETTINGS}port = {port}\n"))?;

        let options = StartOptions {
            command: command(&initdb.with_file_name("postgres")),
            port,
            // Unlike SIGKILL, this lets Postgres end its backends and free its shared memory.
            stop: Signal::SIGQUIT,
            answers: is_ready,
        };
        let server = Server::start(folder, options)?;
        Ok(Self { server, password })
    }

    /// The superuser's URL for the database `postgres`.
    pub fn url(&self) -> String {
        self.url_for("postgres")
    }

    pub fn url_for(&self, database: &str) -> String {
        let (password, port) = (&self.password, self.port());
        format!("postgres://postgres:{password}@127.0.0.1:{port}/{database}")
    }

    pub fn port(&self) -> u16 {
        self.server.port()
    }

    pub fn pid(&self) -> u32 {
        self.server.pid()
    }
}

/// Whom to run as when we are root, which Postgres refuses to be.
fn unprivileged_user() -> Result<Option<User>> {
    if !Uid::effective().is_root() {
        return Ok(None);
    }
    let user = User::from_name("postgres")?.or(User::from_name("nobody")?);
    user.context("Postgres will not run as root, and there is no user postgres or nobody").map(Some)
}

fn run_to_end(mut process: Process) -> Result<()> {
    loop {
        if let Some(status) = process.exit_status()? {
            ensure!(status.success(), "{status}");
            return Ok(());
        }
        thread::sleep(POLL);
    }
}

/// Reads the status from the pid file, as `pg_ctl` does.
fn is_ready(server: &Server) -> bool {
    let file = fs::read_to_string(server.folder().join("data/postmaster.pid")).unwrap_or_default();
    let lines: Vec<_> = file.lines().map(str::trim).collect();
    lines.first() == Some(&server.pid().to_string().as_str()) && lines.last() == Some(&"ready")
}
