//! Ways to break a process or a server that the test itself started.

use std::{fs, process::Command};

use fullbook::sandbox::{RabbitMq, Redis, Server};
use nix::{
    sys::signal::{self, Signal},
    unistd::Pid,
};
use redis::FromRedisValue;
use tokio::task::block_in_place;

use crate::harness::eventually;

/// Signals a process and its children. Postgres's backends have process groups of their own.
fn signal(pid: u32, signal: Signal) {
    let send = |pid: u32| signal::kill(Pid::from_raw(pid as i32), signal);
    send(pid).unwrap();
    for child in children(pid) {
        // It may have ended since.
        let _ = send(child);
    }
}

fn children(parent: u32) -> Vec<u32> {
    let mut list = Command::new("pgrep");
    let list = block_in_place(|| list.args(["-P", &parent.to_string()]).output());
    let list = String::from_utf8(list.expect("pgrep runs").stdout).unwrap();
    list.lines().map(|pid| pid.parse().unwrap()).collect()
}

pub fn freeze(pid: u32) {
    signal(pid, Signal::SIGSTOP);
}

pub fn thaw(pid: u32) {
    signal(pid, Signal::SIGCONT);
}

/// As a power cut would: no process of the family gets to tidy up.
pub fn kill(pid: u32) {
    freeze(pid);
    for pid in children(pid).into_iter().chain([pid]) {
        let _ = signal::kill(Pid::from_raw(pid as i32), Signal::SIGKILL);
    }
}

pub fn terminate(pid: u32) {
    signal::kill(Pid::from_raw(pid as i32), Signal::SIGTERM).unwrap();
}

/// Starts a server again on its old port and data, and waits until it answers.
pub fn restart(server: &mut Server) {
    // Postgres refuses to start while a killed backend still has its shared memory.
    let mut tries = 0;
    while let Err(error) = block_in_place(|| server.restart()) {
        tries += 1;
        assert!(tries < 20, "{error:#}");
        block_in_place(|| std::thread::sleep(std::time::Duration::from_millis(250)));
    }
}

/// Gives a killed server an empty disk.
pub fn wipe(server: &Server) {
    let data = server.folder().join("data");
    let old = server.folder().join(format!("lost-{}", server.pid()));
    fs::rename(&data, old).unwrap();
    fs::create_dir(data).unwrap();
}

/// Raises or clears a lone broker's memory alarm.
pub fn set_memory_alarm(broker: &RabbitMq, is_on: bool) {
    let mut control = broker.control("fullbook").unwrap();
    control.args(["set_vm_memory_high_watermark", if is_on { "0.000001" } else { "0.6" }]);
    let output = block_in_place(|| control.output()).unwrap();
    assert!(output.status.success(), "{output:?}");
}

/// Makes Redis refuse every write that could grow it, or take them again.
pub fn set_full(redis: &Redis, is_full: bool) {
    ask::<()>(redis, &["CONFIG", "SET", "maxmemory", if is_full { "1" } else { "0" }]).unwrap();
}

/// Runs one command on a connection of its own.
pub fn ask<T: FromRedisValue>(redis: &Redis, command: &[&str]) -> redis::RedisResult<T> {
    block_in_place(|| {
        let mut connection = redis::Client::open(redis.url())?.get_connection()?;
        redis::cmd(command[0]).arg(&command[1..]).query(&mut connection)
    })
}

pub fn flush(redis: &Redis) {
    ask::<()>(redis, &["FLUSHALL"]).unwrap();
}

/// All that a Redis held at one moment.
pub struct Snapshot(Vec<u8>);

impl Snapshot {
    pub async fn take(redis: &Redis) -> Self {
        // It refuses while it saves for a replica.
        eventually("Redis saves", async || ask::<()>(redis, &["SAVE"]).ok()).await;
        Self(fs::read(redis.server.folder().join("data/dump.rdb")).unwrap())
    }

    /// Kills Redis, and starts it from this snapshot.
    pub fn restore(&self, redis: &mut Redis) {
        kill(redis.pid());
        fs::write(redis.server.folder().join("data/dump.rdb"), &self.0).unwrap();
        restart(&mut redis.server);
    }
}
