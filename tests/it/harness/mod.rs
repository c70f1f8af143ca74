//! Real nodes on real servers. Each test has a database and a namespace of its own.

mod browser;
mod client;
mod loans;
mod market;
mod receiver;
mod released;
mod world;

use std::time::{Duration, Instant};

pub use browser::Browser;
pub use client::{Client, Keys, Party, Reply, Request, random_text};
pub use loans::Loan;
pub use receiver::Receiver;
pub use released::{released_database, released_file};
pub use world::{TOKEN_SECRET, World, servers};

/// Polls until `check` gives a value. The limit is generous: speed is the benchmark's business.
pub async fn eventually<T>(what: &str, mut check: impl AsyncFnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(30);
    loop {
        if let Some(value) = check().await {
            return value;
        }
        assert!(Instant::now() < deadline, "never happened: {what}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// What a program printed. It must exit with 0.
pub async fn succeed(command: &mut tokio::process::Command) -> String {
    let output = command.kill_on_drop(true).output().await.unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success(), "{stdout}\n{stderr}");
    stdout.into_owned()
}

/// How many replies had each outcome, sorted by outcome.
pub fn tally(replies: &[Reply]) -> Vec<(&str, usize)> {
    use itertools::Itertools;
    replies.iter().map(Reply::outcome).counts().into_iter().sorted().collect()
}
