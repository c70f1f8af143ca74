//! What the run prints.

use std::time::Duration;

use itertools::Itertools;

use super::{
    history::{Answer, Episode},
    market::Market,
};
use crate::harness::World;

pub fn progress(number: usize, episode: &Episode, detail: &str, bids: u64) {
    let Episode { fault, struck, healed, recovery, .. } = episode;
    let recovery = recovery
        .map_or_else(str::to_owned, |took| format!("recovered in {:4.1} s", took.as_secs_f64()));
    let length = (*healed - *struck).as_secs_f64();
    println!(
        "{number:4}  {:<30} {length:4.1} s, {recovery}  {bids:8} bids  {detail}",
        fault.to_string()
    );
}

pub async fn print(
    seed: u64,
    took: Duration,
    episodes: &[Episode],
    market: &Market,
    world: &World,
) {
    println!("\n| Fault | Times | Median recovery | Worst recovery |\n|---|---:|---:|---:|");
    let recoveries =
        episodes.iter().filter_map(|episode| Some((episode.fault, episode.recovery.ok()?)));
    for (fault, times) in &recoveries.sorted().chunk_by(|(fault, _)| *fault) {
        let times: Vec<_> = times.map(|(_, took)| took.as_secs_f64()).collect();
        let (count, worst) = (times.len(), times[times.len() - 1]);
        let median = (times[(count - 1) / 2] + times[count / 2]) / 2.0;
        println!("| `{fault}` | {count} | {median:.1} s | {worst:.1} s |");
    }

    let tally = async |rows: &str| {
        let counts = format!(
            "SELECT coalesce(string_agg(count || ' ' || kind, ', ' ORDER BY count DESC), 'none') FROM (SELECT kind, count(*) FROM ({rows}) r GROUP BY 1) c"
        );
        world.select(&counts).await
    };
    println!("\nSeed {seed}: {} faults in {} s.", episodes.len(), took.as_secs());
    println!(
        "Bids in Postgres: {}.",
        tally("SELECT concat_ws(' as ', status, reason) AS kind FROM bids").await
    );
    println!(
        "Listings: {}.",
        tally("SELECT status AS kind FROM listings WHERE approved_at IS NOT NULL").await
    );
    println!(
        "Loan entries: {}.",
        tally("SELECT concat_ws(' by ', e.kind, paid_by) AS kind FROM loan_entries e LEFT JOIN repayments ON id = repayment_id AND e.kind = 'repayment'").await
    );
    let trades = "SELECT CASE WHEN offer_id IS NULL THEN 'transfers' ELSE 'purchases' END AS kind FROM trades";
    println!("Trades: {}.", tally(trades).await);
    let stories = market.history.stories.lock();
    let answers = || stories.iter().flat_map(|story| &story.answers);
    let unknown = answers().filter(|(_, answer)| *answer == Answer::Unknown).count();
    println!(
        "Requests: {} under {} keys; {unknown} got 503 or no answer.",
        answers().count(),
        stories.len()
    );
}
