//! What the three servers share: a folder, a port, a process, and the wait until it answers.

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use nix::sys::signal::Signal;
use parking_lot::Mutex;

use super::process::{Folder, Process};

const START_LIMIT: Duration = Duration::from_secs(180);
pub(super) const POLL: Duration = Duration::from_millis(25);

/// Below the range for outgoing connections, which could otherwise take a port before its server binds it.
const PORTS: Range<u16> = 10_000..32_000;

/// A loopback port that nothing listens on, and that this process has not handed out before.
pub fn free_port() -> Result<u16> {
    static GIVEN: Mutex<BTreeSet<u16>> = Mutex::new(BTreeSet::new());
    PORTS
        .map(|_| rand::random_range(PORTS))
        .find(|&port| {
            GIVEN.lock().insert(port) && TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok()
        })
        .context("found no free port on 127.0.0.1")
}

/// How to run a server, and how to tell that it is up.
pub(super) struct StartOptions {
    pub command: Command,
    pub port: u16,
    pub stop: Signal,
    pub answers: fn(&Server) -> bool,
}

/// One server process with its data.
pub struct Server {
    // Fields drop in this order: the process must end before its folder goes.
    process: Option<Process>,
    folder: Folder,
    options: StartOptions,
}

impl Server {
    pub(super) fn start(folder: Folder, options: StartOptions) -> Result<Self> {
        let mut server = Self { process: None, folder, options };
        server.restart()?;
        Ok(server)
    }

    pub fn port(&self) -> u16 {
        self.options.port
    }

    /// The main process. Panics after a failed `restart`.
    pub fn pid(&self) -> u32 {
        self.process.as_ref().expect("a running server").pid()
    }

    /// Holds the configuration, and the server's data in `data`.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Ends the process abruptly if it still runs, and starts another on the same port and data.
    pub fn restart(&mut self) -> Result<()> {
        self.process = None;
        let StartOptions { command, stop, .. } = &mut self.options;
        let name = command.get_program().display().to_string();
        self.process = Some(Process::spawn(command, &self.folder, *stop)?);
        let began = Instant::now();
        while !(self.options.answers)(self) {
            let process = self.process.as_mut().expect("just spawned");
            if let Some(status) = process.exit_status()? {
                bail!("{name} ended ({status}):\n{}", self.folder.log_tail());
            }
            ensure!(
                began.elapsed() < START_LIMIT,
                "{name} did not answer within {START_LIMIT:?}:\n{}",
                self.folder.log_tail()
            );
            thread::sleep(POLL);
        }
        Ok(())
    }
}

/// Sends `greeting` to a loopback port, and tells whether the reply begins with `expected`.
pub(super) fn replies(port: u16, greeting: &[u8], expected: &[u8]) -> bool {
    let ask = || {
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
        stream.set_read_timeout(Some(Duration::from_secs(2)))?;
        stream.write_all(greeting)?;
        let mut reply = vec![0; expected.len()];
        stream.read_exact(&mut reply).map(|()| reply)
    };
    ask().is_ok_and(|reply| reply == expected)
}
