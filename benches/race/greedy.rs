//! What other callers see while one party sends requests as fast as it can.

use std::{
    cell::RefCell,
    iter,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use fullbook::sandbox::load::{self, AnswerStats};

use crate::design::{Design, Workload};
use crate::measure::{BID, RunOptions, RunningDesign};
use crate::report::{Table, Targets, figures, median};
use crate::stage::Stage;

const GREEDY_CONNECTIONS: usize = 256;
/// For each kind of request that the others send. Each pauses between its requests.
const OTHER_CONNECTIONS: usize = 4;
const PAUSE: Duration = Duration::from_millis(10);

/// A method, a path and a body.
type Request<'a> = [&'a str; 3];

const PREVIEW: &str = r#"{"amount":"250000.00","currency":"EUR","annual_rate":"8.5","term_months":480,"origination_fee":"2"}"#;
const DRAFT: &str =
    r#"{"title":"A loan","currency":"EUR","amount":"1000","annual_rate":"12","term_months":12}"#;
const GREEDY: [(&str, Option<Request>); 4] = [
    ("Nothing", None),
    ("480-month previews", Some(["POST", "/v1/schedules/preview", PREVIEW])),
    ("Lists of 500 listings", Some(["GET", "/v1/listings?limit=500", ""])),
    ("New drafts", Some(["POST", "/v1/listings", DRAFT])),
];

pub async fn run(stage: &Stage, run_options: RunOptions) -> Result<()> {
    let running = stage.enter(Design::Fullbook, Workload::Lone).await?;
    let headings =
        ["Sent a second", "Served a second", "Others' bids, p99 ms", "Others' reads, p99 ms"];
    let mut table = Table::new(["The greedy party sends"].into_iter().chain(headings));
    let mut targets = Targets::new();
    for (name, request) in GREEDY {
        let mut runs = Vec::new();
        for _ in 0..run_options.runs() {
            runs.push(measure(&running, request, run_options.duration()).await?);
        }
        let medians = [0, 1, 2, 3].map(|column| median(runs.iter().map(|run| run[column])));
        table.row(figures(name, medians));
        if request.is_some() {
            targets.at_most(format!("{name}: others' p99 ms"), medians[2].max(medians[3]), 50.0);
        }
    }
    table.print("Beside a greedy party");
    targets.print();
    Ok(())
}

/// One row of the table.
async fn measure(
    running: &RunningDesign,
    greedy: Option<Request<'_>>,
    duration: Duration,
) -> Result<[f64; 4]> {
    let (party, others) = running.bidders.bearers.split_at(1);
    let end = Instant::now() + duration;
    let send =
        async |request: Option<Request<'_>>, bearers: &[String], connections, pause: Duration| {
            let requests = iter::from_fn(|| request.filter(|_| Instant::now() < end));
            let stats = RefCell::new(AnswerStats::default());
            let node = [running.nodes[0].address];
            load::drive(&node, connections, requests, async |connection, [method, path, body]| {
                let bearer = &bearers[rand::random_range(..bearers.len())];
                let answer = connection.send(method, path, bearer, body).await?;
                stats.borrow_mut().record(&answer);
                if !pause.is_zero() {
                    tokio::time::sleep(pause).await;
                }
                Ok(())
            })
            .await?;
            anyhow::Ok(stats.into_inner())
        };
    let bid = ["POST", &running.bidders.listings[0].1, BID];
    let (greedy, bids, reads) = tokio::try_join!(
        send(greedy, party, GREEDY_CONNECTIONS, Duration::ZERO),
        send(Some(bid), others, OTHER_CONNECTIONS, PAUSE),
        send(Some(["GET", "/v1/me", ""]), others, OTHER_CONNECTIONS, PAUSE),
    )?;
    for others in [&bids, &reads] {
        ensure!(others.refused.is_empty(), "the others were refused: {:?}", others.refused);
    }
    let [sent, served] =
        [greedy.answered(), greedy.succeeded].map(|count| count as f64 / duration.as_secs_f64());
    Ok([sent, served, bids.milliseconds(0.99), reads.milliseconds(0.99)])
}
