//! A private RabbitMQ, with a port mapper (`epmd`) of its own.

use std::env;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result};
use nix::sys::signal::Signal;

use super::process::Folder;
use super::programs::{command_with_clean_env, find_program};
use super::random_password;
use super::server::{Server, StartOptions, free_port, replies};

/// For every Erlang process that the broker starts, itself included.
const LOOPBACK_ONLY: &str = "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}";
/// Replaces the defaults, which bind schedulers to cores and reserve room for a million processes.
const NO_BUSY_WAIT: &str = "+sbwt none +sbwtdcpu none +sbwtdio none +zdbbl 128000";

/// What brokers must share to find and trust each other. A lone broker is a cluster of one.
pub struct Cluster {
    epmd: Server,
    cookie: String,
    password: String,
}

impl Cluster {
    pub fn start() -> Result<Arc<Self>> {
        let beside_broker = find_program("rabbitmq-server")?.with_file_name("epmd");
        let epmd = match beside_broker.exists() {
            true => beside_broker,
            false => find_program("epmd")?,
        };
        let port = free_port()?;
        let mut command = command_with_clean_env(&epmd);
        command.args(["-address", "127.0.0.1", "-port", &port.to_string()]);
        let options = StartOptions {
            command,
            port,
            stop: Signal::SIGKILL,
            // Asked for its names, epmd begins with its own port.
            answers: |epmd| replies(epmd.port(), b"\0\x01n", &u32::from(epmd.port()).to_be_bytes()),
        };
        Ok(Arc::new(Self {
            epmd: Server::start(Folder::create("epmd")?, options)?,
            cookie: random_password(),
            password: random_password(),
        }))
    }
}

pub struct RabbitMq {
    pub server: Server,
    cluster: Arc<Cluster>,
}

impl RabbitMq {
    pub fn start() -> Result<Self> {
        Self::start_with(Cluster::start()?, "fullbook", "")
    }

    /// Starts the node `{name}@localhost`, with more lines of `rabbitmq.conf`.
    pub fn start_with(cluster: Arc<Cluster>, name: &str, settings: &str) -> Result<Self> {
        let found = find_program("rabbitmq-server")?;
        let bin = found.parent().context("rabbitmq-server has no folder")?;
        let port = free_port()?;
        let folder = Folder::create("rabbitmq")?;
        let home = folder.path();
        let cookie = home.join(".erlang.cookie");
        fs::write(&cookie, &cluster.cookie)?;
        fs::set_permissions(cookie, fs::Permissions::from_mode(0o400))?;
        let password = &cluster.password;
        let own = format!(
            "listeners.tcp.1 = 127.0.0.1:{port}\ndefault_user = fullbook\ndefault_pass = {password}\n"
        );
        fs::write(home.join("rabbitmq.conf"), own + settings)?;

        let script = real_script(bin).unwrap_or_else(|| found.clone());
        let mut command = erlang_command(&script, bin, &cluster)?;
        command
            .env("HOME", home)
            .env("RABBITMQ_SERVER_ERL_ARGS", NO_BUSY_WAIT)
            .env("RABBITMQ_NODENAME", format!("{name}@localhost"))
            .env("RABBITMQ_DIST_PORT", free_port()?.to_string())
            .env("RABBITMQ_CONFIG_FILE", home.join("rabbitmq.conf"))
            .env("RABBITMQ_CONFIG_FILES", home.join("conf.d"))
            .env("RABBITMQ_ADVANCED_CONFIG_FILE", home.join("advanced.config"))
            .env("RABBITMQ_CONF_ENV_FILE", home.join("rabbitmq-env.conf"))
            .env("RABBITMQ_ENABLED_PLUGINS_FILE", home.join("enabled_plugins"))
            .env("RABBITMQ_MNESIA_BASE", home.join("data"))
            .env("RABBITMQ_LOG_BASE", home)
            .env("RABBITMQ_LOGS", "-")
            // Makes the script `exec` Erlang, so that our child is the broker itself.
            .env("RUNNING_UNDER_SYSTEMD", "true");
        let options = StartOptions {
            command,
            port,
            stop: Signal::SIGKILL,
            // A broker answers the protocol header with a method frame on channel 0.
            answers: |server| replies(server.port(), b"AMQP\0\0\x09\x01", b"\x01\0\0"),
        };
        let server = Server::start(folder, options)?;
        Ok(Self { server, cluster })
    }

    /// `rabbitmqctl`, set up to reach this broker if it was started under `name`.
    pub fn control(&self, name: &str) -> Result<Command> {
        let found = find_program("rabbitmq-server")?;
        let bin = found.parent().context("rabbitmq-server has no folder")?;
        let script = real_script(bin).unwrap_or_else(|| found.clone());
        let mut command =
            erlang_command(&script.with_file_name("rabbitmqctl"), bin, &self.cluster)?;
        command.env("HOME", self.server.folder()).args(["--node", &format!("{name}@localhost")]);
        Ok(command)
    }

    pub fn url(&self) -> String {
        let (password, port) = (&self.cluster.password, self.port());
        format!("amqp://fullbook:{password}@127.0.0.1:{port}/%2f")
    }

    pub fn port(&self) -> u16 {
        self.server.port()
    }

    pub fn pid(&self) -> u32 {
        self.server.pid()
    }
}

fn erlang_command(script: &Path, bin: &Path, cluster: &Cluster) -> Result<Command> {
    // The Erlang that came with the broker goes first.
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([bin.to_owned()].into_iter().chain(env::split_paths(&path)))?;
    let mut command = command_with_clean_env(script);
    command
        .env("PATH", path)
        .env("ERL_AFLAGS", LOOPBACK_ONLY)
        .env("ERL_EPMD_PORT", cluster.epmd.port().to_string());
    Ok(command)
}

/// The real script behind Debian's and conda-forge's wrappers, which switch to the system's user
/// or folder.
fn real_script(bin: &Path) -> Option<PathBuf> {
    ["../lib/rabbitmq/bin", "../lib/rabbitmq/sbin"]
        .into_iter()
        .map(|folder| bin.join(folder).join("rabbitmq-server"))
        .find(|script| script.exists())
}
