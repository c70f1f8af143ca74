//! Fullbook's rush on one hot listing, under other conditions than the race's.

use std::time::Duration;

use anyhow::Result;

use crate::design::{Design, Workload};
use crate::measure::{RunOptions, RunningDesign, Runs};
use crate::report::{Table, Targets, figure, figures, median};
use crate::stage::Stage;
use crate::{database::Database, seed, streams::Streams, usage};

const STREAMS: usize = 5_000;
const MEMORY_SAMPLES: u32 = 10;
const NEVER_ANALYSE_AGAIN: &str = "
    ANALYZE;
    ALTER TABLE parties SET (autovacuum_enabled = off);
    ALTER TABLE wallets SET (autovacuum_enabled = off);
    ALTER TABLE listings SET (autovacuum_enabled = off);
    ALTER TABLE bids SET (autovacuum_enabled = off)";

pub async fn two_nodes(stage: &Stage, run_options: RunOptions) -> Result<()> {
    let [mut one, mut two] = <[Runs; 2]>::default();
    for _ in 0..run_options.runs() {
        for (nodes, runs) in [(1, &mut one), (2, &mut two)] {
            let database = stage.fresh_market("race").await?;
            let running = stage
                .enter_fullbook(&database, Workload::Hot, Workload::Hot.listings(), nodes)
                .await?;
            runs.push(running.measure(stage, run_options.duration()).await?);
        }
    }
    let ratio = compare("One hot listing", [("One node", &one), ("Two nodes", &two)]);
    let mut targets = Targets::new();
    targets.at_least("Two nodes ÷ one", ratio, 0.7);
    let [worst_share, _] = two.range(|run| run.least_share);
    targets.at_least("The smaller node's share, in its worst run", worst_share, 0.334);
    targets.print();
    Ok(())
}

/// A node plans its statements while the database has one investor and one listing. The others are
/// added while it runs, and Postgres never takes new statistics.
pub async fn growth(stage: &Stage, run_options: RunOptions) -> Result<()> {
    let [mut seeded, mut grown] = <[Runs; 2]>::default();
    for _ in 0..run_options.runs() {
        let running = stage.enter(Design::Fullbook, Workload::Spread).await?;
        seeded.push(running.measure(stage, run_options.duration()).await?);
        drop(running);

        let database = stage.migrated_database("race").await?;
        seed::smallest_market(&database).await?;
        database.execute(NEVER_ANALYSE_AGAIN).await?;
        let nodes = stage.start_nodes(&database, 1).await?;
        let mut bidders = seed::bidders(stage, &database, 1..2).await?;
        bidders.bearers.truncate(1);
        let (design, workload) = (Design::Fullbook, Workload::Spread);
        let running = RunningDesign { design, workload, nodes, database, bidders };
        let mut running = running.warmed_up().await?;

        seed::grow_market(&running.database).await?;
        running.bidders = seed::bidders(stage, &running.database, workload.listings()).await?;
        grown.push(running.warmed_up().await?.measure(stage, run_options.duration()).await?);
    }
    let sides = [("Seeded and analysed", &seeded), ("Grown under load", &grown)];
    let ratio = compare("1,000 listings", sides);
    let mut targets = Targets::new();
    targets.at_least("Grown ÷ seeded", ratio, 0.9);
    targets.print();
    Ok(())
}

/// Each run on `stored` is on a listing of its own, so that it begins as empty as the other side's.
pub async fn stored(
    stage: &Stage,
    run_options: RunOptions,
    stored: &Database,
    bids: usize,
) -> Result<()> {
    let [mut without, mut with] = <[Runs; 2]>::default();
    for listing in 2..2 + run_options.runs() {
        let empty = stage.fresh_market("race").await?;
        for (database, runs) in [(&empty, &mut without), (stored, &mut with)] {
            let running =
                stage.enter_fullbook(database, Workload::Hot, listing..listing + 1, 1).await?;
            runs.push(running.measure(stage, run_options.duration()).await?);
        }
    }
    let name = format!("{} bids stored", figure(bids as f64));
    let ratio = compare("One hot listing", [("No bids stored", &without), (&name, &with)]);
    let mut targets = Targets::new();
    targets.at_least(format!("{name} ÷ none"), ratio, 0.8);
    targets.print();
    Ok(())
}

pub async fn streams(stage: &Stage, run_options: RunOptions) -> Result<()> {
    let [mut without, mut with] = <[Runs; 2]>::default();
    let mut fewest_updates = u64::MAX;
    for _ in 0..run_options.runs() {
        let running = stage.enter(Design::Fullbook, Workload::Hot).await?;
        without.push(running.measure(stage, run_options.duration()).await?);
        drop(running);

        let running = stage.enter(Design::Fullbook, Workload::Hot).await?;
        let streams = Streams::open(&running, STREAMS).await?;
        with.push(running.measure(stage, run_options.duration()).await?);
        fewest_updates = fewest_updates.min(streams.close()?);
    }
    let ratio = compare("One hot listing", [("No streams", &without), ("5,000 streams", &with)]);
    let mut targets = Targets::new();
    targets.at_least("With streams ÷ without", ratio, 0.8);
    let updates = fewest_updates as f64 / run_options.duration().as_secs_f64();
    targets.at_least("Updates a second on the least served stream", updates, 1.0);
    targets.print();
    Ok(())
}

pub async fn memory(stage: &Stage, minutes: u32) -> Result<()> {
    let running = stage.enter(Design::Fullbook, Workload::Hot).await?;
    let stretch = Duration::from_secs(60) * minutes / MEMORY_SAMPLES;
    let mut table = Table::new(["Seconds", "Bids a second", "p99 ms", "Node MB", "Redis MB"]);
    let (mut samples, mut peak) = (Vec::new(), 0.0);
    for sample in 1..=MEMORY_SAMPLES {
        let run = running.measure(stage, stretch).await?;
        let node = usage::megabytes(running.nodes[0].pid())?;
        let redis = usage::megabytes(stage.servers.redis.pid())?;
        eprintln!("{sample} of {MEMORY_SAMPLES}: {run}, {node:.0} MB");
        table.row(figures((stretch * sample).as_secs(), [run.rate, run.p99, node, redis]));
        samples.push(node);
        peak = run.peak_megabytes;
    }
    table.print("A long rush on one listing");
    let (early, late) = samples.split_at(samples.len() / 2);
    let growth = median(late.to_vec()) / median(early.to_vec());
    let mut targets = Targets::new();
    targets.at_most("The node's peak MB", peak, 200.0);
    targets.at_most("Its memory in the second half ÷ the first", growth, 1.1);
    targets.print();
    Ok(())
}

/// Prints both, and returns the second's rate over the first's.
fn compare(title: &str, sides: [(&str, &Runs); 2]) -> f64 {
    let mut table = Table::new(["", "Bids a second", "p50 ms", "p99 ms", "Peak MB"]);
    let [first, second] = sides.map(|(name, runs)| {
        let rate = runs.median(|run| run.rate);
        let (p50, p99) = (runs.median(|run| run.p50), runs.median(|run| run.p99));
        table.row(figures(name, [rate, p50, p99, runs.median(|run| run.peak_megabytes)]));
        rate
    });
    table.print(title);
    second / first
}
