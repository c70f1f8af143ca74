//! All investors bid at once, for about twice the listing's amount.

use std::{
    cell::{Cell, RefCell},
    time::{Duration, Instant},
};

use anyhow::{Result, bail};
use indicatif::HumanCount;
use serde_json::json;

use super::{
    platform::{Party, Platform},
    progress,
};
use crate::sandbox::load::{self, AnswerStats, Connection, text};

pub const STEP_EUROS: u32 = 25;
pub const LISTING_EUROS_PER_INVESTOR: u32 = 250;

const CONNECTIONS: usize = 256;
const BIDS_PER_INVESTOR: usize = 4;
const MOST_STEPS: u32 = 10;
/// One accepted bid in this many is cancelled.
const CANCEL_ONE_IN: u32 = 50;
const RESALE_LIMIT: Duration = Duration::from_secs(30);

/// Every twentieth investor runs out of money.
pub fn deposit(investor: u32) -> u32 {
    if investor % 20 == 19 { 100 } else { 2000 }
}

#[derive(Default)]
pub struct Rush {
    stats: RefCell<AnswerStats>,
    cancelled: Cell<u64>,
    took: Duration,
    /// The bids accepted until the first that found the listing full, and how long that took.
    sold_out: Cell<Option<(u64, Duration)>>,
}

impl Rush {
    pub async fn run(platform: &Platform, listing: &str, investors: &[Party]) -> Result<Self> {
        let mut rush = Self::default();
        let requests = investors.len() * BIDS_PER_INVESTOR;
        let (bar, path, began) =
            (progress("Bidding", requests), format!("{listing}/bids"), Instant::now());
        let bidders = investors.iter().cycle().take(requests);
        load::drive(&[platform.address], CONNECTIONS, bidders, async |api, investor| {
            rush.bid(api, &path, investor, began).await?;
            bar.inc(1);
            Ok(())
        })
        .await?;
        rush.took = began.elapsed();
        Ok(rush)
    }

    async fn bid(
        &self,
        api: &mut Connection,
        path: &str,
        investor: &Party,
        began: Instant,
    ) -> Result<()> {
        let answer = api.send("POST", path, &investor.token, &any_bid()).await?;
        {
            let mut stats = self.stats.borrow_mut();
            stats.record(&answer);
            if self.sold_out.get().is_none() && stats.refused.contains_key("listing_full") {
                self.sold_out.set(Some((stats.succeeded, began.elapsed())));
            }
        }
        if answer.status == 201 && rand::random_ratio(1, CANCEL_ONE_IN) {
            let cancel = format!("/v1/bids/{}/cancel", text(&answer.json()?, "id")?);
            api.post(&cancel, &investor.token, json!({})).await?;
            self.cancelled.update(|count| count + 1);
        }
        Ok(())
    }

    pub fn print(&self) {
        let stats = self.stats.borrow();
        let line =
            |count: u64, what: &str| println!("  {:>8}  {what}", HumanCount(count).to_string());
        let per_second =
            |count: u64, time: Duration| HumanCount((count as f64 / time.as_secs_f64()) as u64);
        line(stats.answered(), &format!("bids in {:.2?}, on {CONNECTIONS} connections", self.took));
        line(stats.succeeded, "won");
        line(self.cancelled.get(), "of those were cancelled, and their room went on sale again");
        for (code, count) in &stats.refused {
            line(*count, &format!("refused: {code}"));
        }
        let (won, selling) = self.sold_out.get().unwrap_or((stats.succeeded, self.took));
        println!(
            "  {} bids a second into Postgres while there was room; {} answers a second in all.",
            per_second(won, selling),
            per_second(stats.answered(), self.took),
        );
        println!(
            "  Latency: median {:.1} ms, p99 {:.1} ms.",
            stats.milliseconds(0.5),
            stats.milliseconds(0.99)
        );
    }
}

/// Bids that were cancelled late leave room, which latecomers take. Returns what was raised.
pub async fn sell_what_remains(
    api: &mut Connection,
    listing: &str,
    investors: &[Party],
) -> Result<String> {
    let began = Instant::now();
    for investor in investors.iter().cycle().take_while(|_| began.elapsed() < RESALE_LIMIT) {
        let shown = api.get(listing, &investor.token).await?;
        if shown["status"] == "funded" {
            return text(&shown, "raised");
        }
        let path = format!("{listing}/bids");
        if !api.send("POST", &path, &investor.token, &any_bid()).await?.succeeded() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }
    bail!("the listing did not fill")
}

pub fn any_bid() -> String {
    let euros = STEP_EUROS * rand::random_range(1..=MOST_STEPS);
    format!(r#"{{"amount":"{euros}","allow_partial":true}}"#)
}
