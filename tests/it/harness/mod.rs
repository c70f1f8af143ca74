//! Real nodes on real servers. Each test has a database and a namespace of its own.

#[allow(dead_code)]
mod browser;
mod client;
mod loans;
mod world;

use std::time::{Duration, Instant};

#[allow(unused_imports)]
pub use browser::Browser;
pub use client::{Client, Keys, Party, Reply, Request};
pub use loans::Loan;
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

/// How many replies had each outcome, sorted by outcome.
pub fn tally(replies: &[Reply]) -> Vec<(&str, usize)> {
    use itertools::Itertools;
    replies.iter().map(Reply::outcome).counts().into_iter().sorted().collect()
}
