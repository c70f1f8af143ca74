//! Fullbook's benchmark. `docs/performance.md` has the commands and the figures.

mod chart;
mod design;
mod measure;
mod race;
mod report;
mod rivals;
mod rushes;
mod seed;
mod stage;
mod usage;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::measure::Pace;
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
    pace: Pace,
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
    let (stage, pace) = (Stage::start(cli.binary).await?, cli.pace);
    match cli.scenario {
        None | Some(Scenario::Rival(_)) => race::run(&stage, pace, cli.race).await,
        Some(Scenario::Nodes) => rushes::two_nodes(&stage, pace).await,
        Some(Scenario::Memory { minutes }) => rushes::memory(&stage, minutes).await,
    }
}
