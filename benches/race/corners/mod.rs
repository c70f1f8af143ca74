//! Times every route and batch command, on databases of growing size.

mod commands;
mod tour;

use std::{fs, path::PathBuf, time::Instant};

use anyhow::{Result, ensure};
use itertools::Itertools;

use self::{commands::Timed, tour::Tour};
use crate::{
    design::Workload,
    measure::RunOptions,
    report::{Table, Targets, figures},
    rushes,
    seed::{History, Size},
    stage::Stage,
};

const LOG_SLOW_PLANS: &str = "
    ALTER DATABASE history SET session_preload_libraries = auto_explain;
    ALTER DATABASE history SET auto_explain.log_min_duration = '20ms';
    ALTER DATABASE history SET auto_explain.log_analyze = on";

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The databases, smallest first
    #[arg(long, value_delimiter = ',', default_values = ["small", "usual", "large"])]
    sizes: Vec<Size>,
    /// What to time. The rush runs on the last size only
    #[arg(long, value_delimiter = ',', default_values = ["routes", "commands", "rush"])]
    parts: Vec<Part>,
    /// How often each request is sent
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=1000))]
    rounds: u32,
    /// Write the plan of each statement that takes over 20 ms to this file. That slows them all
    #[arg(long)]
    plans: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    Routes,
    Commands,
    Rush,
}

pub async fn run(stage: &Stage, run_options: RunOptions, options: Options) -> Result<()> {
    let (mut tours, mut batches) = (Vec::new(), Vec::new());
    for size in &options.sizes {
        let (history, began) = (History::of(*size), Instant::now());
        let database = stage.fresh_market("history").await?;
        history.add(&database).await?;
        eprintln!("{size}: seeded in {:.0?}", began.elapsed());
        if options.plans.is_some() {
            database.execute(LOG_SLOW_PLANS).await?;
        }
        let running =
            stage.enter_fullbook(&database, Workload::Lone, Workload::Lone.listings(), 1).await?;
        if options.parts.contains(&Part::Commands) {
            batches.push(commands::time(stage, &database, &history).await?);
        }
        if options.parts.contains(&Part::Routes) {
            tours.push(Tour::walk(stage, &running, &history, options.rounds).await?);
        }
        drop(running);
        if options.parts.contains(&Part::Rush) && Some(size) == options.sizes.last() {
            rushes::stored(stage, run_options, &database, history.bids).await?;
        }
    }
    let mut targets = Targets::new();
    print_routes(&options.sizes, &tours, &mut targets);
    print_commands(&options.sizes, &batches, &mut targets);
    targets.print();
    if let Some(path) = options.plans {
        fs::copy(stage.servers.postgres.server.folder().join("output.log"), path)?;
    }
    let mut failures = tours
        .iter()
        .flat_map(|tour| &tour.failed)
        .map(|(request, cause)| format!("{request}: {cause}"));
    let failures = failures.join("\n");
    ensure!(failures.is_empty(), "some requests failed:\n{failures}");
    Ok(())
}

fn print_routes(sizes: &[Size], tours: &[Tour], targets: &mut Targets) {
    let Some(last) = tours.last() else { return };
    let columns = sizes.iter().flat_map(|size| [format!("{size} p50"), format!("{size} p99")]);
    let mut table = Table::new(["Request".to_owned()].into_iter().chain(columns));
    let p99 = |request: &String| last.requests[request].milliseconds(0.99);
    let slowest_first = last.requests.keys().sorted_by(|a, b| p99(b).total_cmp(&p99(a)));
    for request in slowest_first {
        let tallies = tours.iter().map(|tour| &tour.requests[request]);
        let cells = tallies.flat_map(|stats| [0.5, 0.99].map(|share| stats.milliseconds(share)));
        table.row(figures(request, cells));
    }
    table.print("Requests, in milliseconds");
    if !last.not_visited.is_empty() {
        println!("\nNot timed as requests: {}.", last.not_visited.join(", "));
    }
    for (size, tour) in sizes.iter().zip(tours) {
        let worst =
            tour.requests.iter().map(|(name, stats)| (kind_of(name), stats.milliseconds(0.99)));
        let worst = worst.into_grouping_map().reduce(|worst, _, next| worst.max(next));
        for ((kind, limit), p99) in worst.into_iter().sorted_by_key(|((_, limit), _)| *limit) {
            targets.at_most(format!("{size}: the worst p99 of {kind}, ms"), p99, limit.into());
        }
    }
}

/// What a request is, and the milliseconds that it may take.
fn kind_of(request: &str) -> (&'static str, u32) {
    if request.contains("/v1/reports/") {
        ("a whole-book report", 2_000)
    } else if request.contains(" /console") {
        ("a back-office page", 100)
    } else {
        ("an API request", 50)
    }
}

fn print_commands(sizes: &[Size], batches: &[Vec<Timed>], targets: &mut Targets) {
    let Some(last) = batches.last() else { return };
    let columns = sizes.iter().map(Size::to_string);
    let mut table = Table::new(["Command".to_owned()].into_iter().chain(columns));
    for (index, Timed { command, .. }) in last.iter().enumerate() {
        table.row(figures(command, batches.iter().map(|batch| batch[index].seconds)));
        if let [.., smaller, larger] = batches {
            // Ten times the rows no longer fit the caches, so some rise is no sign of a bad plan.
            let growth = larger[index].seconds / smaller[index].seconds;
            targets.at_most(format!("{command}: last size ÷ the one before"), growth, 15.0);
        }
    }
    table.print("Commands, in seconds");
}
