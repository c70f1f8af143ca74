//! Fullbook's benchmark. `docs/performance.md` has the commands and the figures.

mod book_import;
mod chart;
mod corners;
mod database;
mod design;
mod greedy;
mod jobs;
mod loan_book;
mod market;
mod measure;
mod node;
mod race;
mod report;
mod rivals;
mod rushes;
mod seed;
mod stage;
mod streams;
mod usage;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, Subcommand};
use nix::sys::resource::{Resource, getrlimit, setrlimit};

use crate::measure::RunOptions;
use crate::stage::Stage;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Measures the release binary on private servers, with fsync on
#[derive(Parser)]
#[command(name = "./dev bench", bin_name = "./dev bench")]
struct Cli {
    /// Without one, the race
    #[command(subcommand)]
    scenario: Option<Scenario>,
    #[command(flatten)]
    race: race::Options,
    #[command(flatten)]
    run_options: RunOptions,
    /// The Fullbook to measure
    #[arg(long, global = true, default_value = env!("CARGO_BIN_EXE_fullbook"))]
    binary: PathBuf,
    /// Cargo passes this for `cargo bench`, and nothing for `cargo test --all-targets`.
    #[arg(long, global = true, hide = true)]
    bench: bool,
}

#[derive(Subcommand)]
enum Scenario {
    /// One hot listing through two nodes, against one node
    Nodes,
    /// 1,000 listings in a database that grows from empty under load, against a seeded one
    Growth,
    /// One hot listing with 5,000 streams of it open, against none
    Streams,
    /// Others' bids and reads beside one party that sends as fast as it can
    Greedy,
    /// Payout, a repayment, cancellation and expiry with 10,000 and 100,000 investors
    Loans,
    /// 5,000 loans of 200 investors fall due at once, beside a rush
    MonthEnd(loan_book::MonthEnd),
    /// Reads of a loan with 480 instalments and 1,000 journal entries
    LongLoan,
    /// `fullbook import` of 50,000 loans with 2,000,000 positions and 600,000 payments
    Import(book_import::Size),
    /// Browsing 1,000,000 offers, and buying them over 1,000 loans and in a loan with 100,000 investors
    Market(market::Size),
    /// Auto-invest rules fill listings, with and without a `max_total`
    Autoinvest,
    /// Every route, the batch commands and the rush, on databases of growing size
    Corners(corners::Options),
    /// A node's memory through a long rush
    Memory {
        #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=50))]
        minutes: u32,
    },
    /// Serves as one rival. The race runs it.
    #[command(hide = true)]
    Rival(rivals::Options),
}

fn main() -> Result<()> {
    if std::env::args_os().len() == 1 {
        eprintln!("The benchmark is not a test. Run it with ./dev bench");
        return Ok(());
    }
    actix_web::rt::System::new().block_on(run(Cli::parse()))
}

async fn run(cli: Cli) -> Result<()> {
    if let Some(Scenario::Rival(rival)) = cli.scenario {
        return rivals::serve(rival).await;
    }
    // Thousands of streams need as many files, here and in the node, which inherits the limit.
    let (_, most_files) = getrlimit(Resource::RLIMIT_NOFILE)?;
    setrlimit(Resource::RLIMIT_NOFILE, most_files.min(65_536), most_files)?;
    let (mut stage, run_options) = (Stage::start(cli.binary).await?, cli.run_options);
    stage.lifts_request_limit = !matches!(cli.scenario, Some(Scenario::Greedy));
    match cli.scenario {
        None | Some(Scenario::Rival(_)) => race::run(&stage, run_options, cli.race).await,
        Some(Scenario::Nodes) => rushes::two_nodes(&stage, run_options).await,
        Some(Scenario::Growth) => rushes::growth(&stage, run_options).await,
        Some(Scenario::Streams) => rushes::streams(&stage, run_options).await,
        Some(Scenario::Greedy) => greedy::run(&stage, run_options).await,
        Some(Scenario::Loans) => jobs::loans(&stage, run_options).await,
        Some(Scenario::MonthEnd(size)) => loan_book::month_end(&stage, run_options, size).await,
        Some(Scenario::LongLoan) => loan_book::long_loan(&stage).await,
        Some(Scenario::Import(size)) => book_import::run(&stage, size).await,
        Some(Scenario::Market(size)) => market::run(&stage, run_options, size).await,
        Some(Scenario::Autoinvest) => jobs::autoinvest(&stage, run_options).await,
        Some(Scenario::Corners(options)) => corners::run(&stage, run_options, options).await,
        Some(Scenario::Memory { minutes }) => rushes::memory(&stage, minutes).await,
    }
}
