//! Finds the servers' programs, which package managers often keep off `PATH`.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

/// Looks in `FULLBOOK_SERVERS_PATH`, then `PATH`, then where Debian, Homebrew and `./dev` install.
pub fn find_program(name: &str) -> Result<PathBuf> {
    let folders = ["FULLBOOK_SERVERS_PATH", "PATH"]
        .into_iter()
        .filter_map(env::var_os)
        .flat_map(|list| env::split_paths(&list).collect::<Vec<_>>())
        .chain(usual_folders());
    let found = which::which_in(name, Some(env::join_paths(folders)?), ".");
    let found = found.ok().with_context(|| {
        format!(
            "{name} is not installed. Run Fullbook through ./dev, which installs what is missing, \
             or install the servers yourself:\n  \
             apt-get install postgresql redis-server rabbitmq-server\n  \
             brew install postgresql@18 redis rabbitmq\n\
             If they are in an unusual folder, name it in FULLBOOK_SERVERS_PATH."
        )
    })?;
    Ok(std::path::absolute(found)?)
}

/// A command that the caller's environment (`PGDATA`, `RABBITMQ_NODENAME`, ...) cannot misdirect.
pub(super) fn command_with_clean_env(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("LC_ALL", "C");
    command.envs(env::var_os("PATH").map(|path| ("PATH", path)));
    command
}

fn usual_folders() -> Vec<PathBuf> {
    let own = env::home_dir().map(|home| home.join(".cache/fullbook"));
    let shared = [
        "/usr/lib/postgresql",
        "/opt/fullbook-tools",
        "/opt/homebrew/opt",
        "/usr/local/opt",
        "/home/linuxbrew/.linuxbrew/opt",
    ];
    let mut folders = vec![PathBuf::from("/usr/sbin")];
    for parent in shared.into_iter().map(PathBuf::from).chain(own) {
        let entries = fs::read_dir(parent).into_iter().flatten().flatten();
        let mut packages: Vec<_> = entries.map(|entry| entry.path()).collect();
        packages.sort();
        for package in packages.iter().rev() {
            folders.extend([package.join("bin"), package.join("sbin")]);
        }
    }
    folders
}
