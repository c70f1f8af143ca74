//! CPU time and memory of the processes in a run, from Linux's `/proc`.

use std::collections::HashMap;
use std::fs;

use anyhow::{Context, Result};

/// `/proc` counts in hundredths of a second.
const TICK_MICROSECONDS: f64 = 10_000.0;

/// Where the machine's time goes, in the order of [`CpuTime`]'s figures.
pub const CONSUMERS: [&str; 7] = ["node", "Postgres", "Redis", "RabbitMQ", "load", "other", "idle"];

/// Microseconds for each of [`CONSUMERS`].
pub type CpuTime = [f64; CONSUMERS.len()];

/// The CPU time used since boot. A server's includes that of its children, living and ended.
pub fn cpu_time(nodes: &[u32], servers: [u32; 3]) -> Result<CpuTime> {
    let processes = processes()?;
    let node = nodes.iter().map(|pid| family_ticks(&processes, *pid)).sum();
    let [postgres, redis, rabbitmq] = servers.map(|pid| family_ticks(&processes, pid));
    let load = processes[&std::process::id()].own_ticks;

    let stat = fs::read_to_string("/proc/stat")?;
    let machine = numbers(stat.lines().next().context("/proc/stat is empty")?);
    let idle = machine[4] + machine[5];
    let all: f64 = machine[1..=8].iter().sum();
    let other = all - (node + postgres + redis + rabbitmq + load + idle);
    Ok([node, postgres, redis, rabbitmq, load, other, idle].map(|ticks| ticks * TICK_MICROSECONDS))
}

/// The resident memory of a process.
pub fn megabytes(pid: u32) -> Result<f64> {
    status_megabytes(pid, "VmRSS:")
}

/// The most resident memory that a process has had.
pub fn peak_megabytes(pid: u32) -> Result<f64> {
    status_megabytes(pid, "VmHWM:")
}

fn status_megabytes(pid: u32, label: &str) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
    let line = status.lines().find(|line| line.starts_with(label));
    let kibibytes = numbers(line.with_context(|| format!("process {pid} has ended"))?)[1];
    Ok(kibibytes * 1024.0 / 1e6)
}

struct Process {
    parent: u32,
    own_ticks: f64,
    ended_children_ticks: f64,
}

fn processes() -> Result<HashMap<u32, Process>> {
    let entries = fs::read_dir("/proc").context("the benchmark needs Linux's /proc")?;
    let read = |entry: fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let stat = fs::read_to_string(entry.path().join("stat")).ok()?;
        // The program's name, in brackets, may hold spaces.
        let fields = numbers(stat.rsplit_once(')')?.1);
        let process = Process {
            parent: fields[1] as u32,
            own_ticks: fields[11] + fields[12],
            ended_children_ticks: fields[13] + fields[14],
        };
        Some((pid, process))
    };
    Ok(entries.flatten().filter_map(read).collect())
}

fn family_ticks(processes: &HashMap<u32, Process>, head: u32) -> f64 {
    let share = |(pid, process): (&u32, &Process)| {
        if *pid == head {
            process.own_ticks + process.ended_children_ticks
        } else if process.parent == head {
            family_ticks(processes, *pid)
        } else {
            0.0
        }
    };
    processes.iter().map(share).sum()
}

/// The fields of a line, with 0 for those that are words.
fn numbers(line: &str) -> Vec<f64> {
    let fields = line.split_whitespace();
    fields.map(|field| field.parse().unwrap_or(0.0)).collect()
}
