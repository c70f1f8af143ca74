//! `fullbook shell`: a shell whose settings name private, empty servers.

use std::{
    env,
    process::{Command, ExitCode},
};

use anyhow::{Context, Result};

use super::{Servers, free_port, random_password};

/// Ends as the shell does.
pub fn run() -> Result<ExitCode> {
    eprintln!("Starting a private Postgres, Redis and RabbitMQ ...");
    let servers = Servers::start()?;
    let mut shell = Command::new("bash");
    // The user's own settings and start-up files might name a real server.
    shell.arg("--norc").env_remove("BASH_ENV");
    for (name, _) in env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"FULLBOOK_") {
            shell.env_remove(name);
        }
    }
    let mut own_folder = env::current_exe()?;
    own_folder.pop();
    let path = env::var_os("PATH").unwrap_or_default();
    shell
        .env("PATH", env::join_paths([own_folder].into_iter().chain(env::split_paths(&path)))?)
        .env("PS1", "fullbook$ ")
        .env("DATABASE_URL", servers.postgres.url())
        .env("REDIS_URL", servers.redis.url())
        .env("AMQP_URL", servers.rabbitmq.url())
        .env("FULLBOOK_LISTEN", format!("127.0.0.1:{}", free_port()?))
        .env("FULLBOOK_TOKEN_SECRET", random_password());
    eprintln!("They are running. `exit` stops them and deletes their data.");
    let status = shell.status().context("could not run bash")?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
