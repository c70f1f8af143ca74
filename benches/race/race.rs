//! The race: Fullbook and the other designs take turns, each run on a fresh database.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;

use crate::design::{Design, Workload};
use crate::measure::{Measure, RunOptions, Runs};
use crate::report::{Table, Targets, figure, figures};
use crate::stage::Stage;
use crate::{chart, usage};

#[derive(clap::Args)]
pub struct Options {
    /// Only these designs [default: for each workload, the designs worth comparing]
    #[arg(long, value_delimiter = ',')]
    designs: Vec<Design>,
    /// The workloads to run
    #[arg(long, value_delimiter = ',', default_values = ["hot", "crowd", "capped", "spread", "orders", "full", "lone"])]
    workloads: Vec<Workload>,
    /// Draw the result in this SVG file
    #[arg(long)]
    chart: Option<PathBuf>,
}

type Results = BTreeMap<Workload, BTreeMap<Design, Runs>>;

pub async fn run(stage: &Stage, run_options: RunOptions, options: Options) -> Result<()> {
    let mut results = Results::new();
    for _ in 0..run_options.runs() {
        for &workload in &options.workloads {
            let is_chosen =
                |design: &&_| options.designs.is_empty() || options.designs.contains(design);
            for &design in workload.designs().iter().filter(is_chosen) {
                let running = stage.enter(design, workload).await?;
                let measure = running.measure(stage, run_options.duration()).await?;
                eprintln!("{workload}, {design}: {measure}");
                let runs = results.entry(workload).or_default().entry(design);
                runs.or_default().push(measure);
            }
        }
    }
    for (workload, field) in &results {
        print_speed(*workload, field);
        print_cpu(*workload, field);
    }
    print_targets(&results);
    if let Some(path) = options.chart {
        std::fs::write(path, draw(&results))?;
    }
    Ok(())
}

fn print_speed(workload: Workload, field: &BTreeMap<Design, Runs>) {
    let mut table = Table::new([
        "Design",
        "A second",
        "p50 ms",
        "p99 ms",
        "Peak MB",
        "Redis commands",
        "WAL bytes",
        "Slowest and fastest run",
    ]);
    for (design, runs) in field {
        let columns: [fn(&Measure) -> f64; _] = [
            |run| run.rate,
            |run| run.p50,
            |run| run.p99,
            |run| run.peak_megabytes,
            |run| run.redis_commands,
            |run| run.wal_bytes,
        ];
        let mut row = figures(design, columns.map(|column| runs.median(column)));
        row.push(runs.range(|run| run.rate).map(figure).join(" to "));
        table.row(row);
    }
    table.print(workload);
}

fn print_cpu(workload: Workload, field: &BTreeMap<Design, Runs>) {
    let mut table = Table::new(["Design"].iter().chain(&usage::CONSUMERS));
    for (design, runs) in field {
        let consumers = 0..usage::CONSUMERS.len();
        let shares = consumers.map(|consumer| runs.median(|run| run.cpu[consumer]));
        table.row(figures(design, shares));
    }
    table.print(format!("{workload}: CPU microseconds for each"));
}

fn print_targets(results: &Results) {
    use Design::*;
    use Workload::*;

    let median = |workload, design, column: fn(&Measure) -> f64| {
        Some(results.get(&workload)?.get(&design)?.median(column))
    };
    let ratio = |workload, rival, column| {
        Some(median(workload, Fullbook, column)? / median(workload, rival, column)?)
    };
    let mut targets = Targets::new();
    for (workload, rival, times) in [
        (Crowd, Lua, 2.0),
        (Crowd, RowLock, 8.0),
        (Hot, Lua, 2.0),
        (Hot, RowLock, 6.0),
        (Hot, Watch, 6.0),
        (Hot, Ceiling, 0.8),
        (Spread, Lua, 1.5),
        (Spread, RowLock, 3.0),
        (Full, Bare, 0.5),
    ] {
        if let Some(reached) = ratio(workload, rival, |run| run.rate) {
            targets.at_least(format!("{workload}: rate ÷ {rival}"), reached, times);
        }
    }
    let own = |workload, column| median(workload, Fullbook, column);
    for (workload, base, times) in [(Capped, Hot, 1.0), (Orders, Spread, 3.0)] {
        if let Some((rate, base_rate)) =
            own(workload, |run| run.rate).zip(own(base, |run| run.rate))
        {
            targets.at_least(format!("{workload}: rate ÷ {base}"), rate / base_rate, times);
        }
    }
    for (workload, measure, reached, limit) in [
        (Hot, "p99 ÷ row lock", ratio(Hot, RowLock, |run| run.p99), 0.2),
        (Hot, "peak MB", own(Hot, |run| run.peak_megabytes), 200.0),
        (Full, "Redis commands each", own(Full, |run| run.redis_commands), 0.1),
        (Lone, "p50 ms", own(Lone, |run| run.p50), 3.0),
    ] {
        if let Some(reached) = reached {
            targets.at_most(format!("{workload}: {measure}"), reached, limit);
        }
    }
    targets.print();
}

fn draw(results: &Results) -> String {
    let panel = |workload: Workload| {
        let bars = results.get(&workload)?.iter();
        let bars = bars.map(|(design, runs)| (*design, runs.median(|run| run.rate)));
        let fastest_first = bars.sorted_by(|a, b| b.1.total_cmp(&a.1));
        Some((workload, fastest_first.collect()))
    };
    let panels = [Workload::Crowd, Workload::Hot, Workload::Spread].into_iter().filter_map(panel);
    chart::draw(&panels.collect_vec())
}
