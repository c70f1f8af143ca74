//! Running loans: thousands that fall due at once, and one with a long journal.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use chrono::Utc;
use fullbook::sandbox::load::{Connection, text};
use serde_json::json;

use crate::{
    database::Database,
    design::{INVESTORS, Workload},
    measure::{RunOptions, RunningDesign},
    report::{Table, Targets, figures, median},
    seed::{self, BORROWER, Bids},
    stage::Stage,
    usage,
};

const INVESTORS_PER_LOAN: usize = 200;
const COLLECTION_LIMIT: Duration = Duration::from_secs(900);
const JOURNAL_ENTRIES: usize = 1_000;
const READS: usize = 50;

#[derive(Clone, Copy, clap::Args)]
pub struct MonthEnd {
    #[arg(long, default_value_t = 5_000, value_parser = clap::value_parser!(u16).range(1..))]
    loans: u16,
    /// How many of the rush's investors the loans have between them
    #[arg(long, default_value_t = INVESTORS as u16, value_parser = clap::value_parser!(u16).range(200..=10_000))]
    investors: u16,
}

/// Each loan pays principal, interest and a servicing fee, from the wallet of its own borrower.
pub async fn month_end(stage: &Stage, run_options: RunOptions, size: MonthEnd) -> Result<()> {
    let database = stage.fresh_market("race").await?;
    eprintln!("Seeding {} loans", size.loans);
    seed_due_loans(&database, size).await?;
    let design =
        stage.enter_fullbook(&database, Workload::Hot, Workload::Hot.listings(), 1).await?;
    database
        .wait_until(
            "NOT EXISTS (SELECT investor_id FROM investments GROUP BY 1 HAVING count(*) >= 1000
                 EXCEPT SELECT investor_id FROM large_investors)",
        )
        .await?;
    let alone = design.measure(stage, run_options.duration()).await?;

    let collecting = Cell::new(true);
    let collect = async {
        let seconds = collect_all(&database).await;
        collecting.set(false);
        seconds
    };
    let (seconds, bids) = tokio::try_join!(collect, design.rush(|| collecting.get()))?;
    let (rate, peak) =
        (bids.stats.succeeded as f64 / seconds, usage::peak_megabytes(design.nodes[0].pid())?);
    let (collected, deadlocks): (i64, i64) = sqlx::query_as(
        "SELECT (SELECT count(*) FROM repayments), deadlocks FROM pg_stat_database WHERE datname = current_database()",
    )
    .fetch_one(&database.pool)
    .await?;
    ensure!(collected == i64::from(size.loans), "{collected} instalments were collected");
    stage.reconcile(&database).await?;

    let mut table = Table::new(["The rush", "Bids a second", "p99, ms", "The node's peak, MB"]);
    table.row(figures("Alone", [alone.rate, alone.p99, alone.peak_megabytes]));
    table.row(figures("Beside collection", [rate, bids.stats.milliseconds(0.99), peak]));
    table.print(format!("{} loans of {INVESTORS_PER_LOAN} investors fall due", size.loans));
    let mut targets = Targets::new();
    targets.at_most("Seconds until all are collected", seconds, 60.0);
    targets.at_least("Percent of its rate that the rush keeps", 100.0 * rate / alone.rate, 50.0);
    targets.at_most("Deadlocks", deadlocks as f64, 0.0);
    targets.print();
    Ok(())
}

/// They are `manual`, so that no worker collects them yet.
async fn seed_due_loans(database: &Database, size: MonthEnd) -> Result<()> {
    let (count, now) = (usize::from(size.loans), Utc::now());
    let numbers = INVESTORS..INVESTORS + count;
    seed::add_parties(database, numbers.clone()).await?;
    seed::add_listings(database, numbers.clone(), None).await?;
    database.execute("CALL seed.pay_out_a_month_ago()").await?;
    let rebuilds: Vec<String> = sqlx::query_scalar(
        "SELECT seed.drop_indexes(unnest('{transfers, bids, investments}'::regclass[]))",
    )
    .fetch_all(&database.pool)
    .await?;
    let bids = Bids {
        listings: numbers,
        count: count * INVESTORS_PER_LOAN,
        investors: size.investors.into(),
        heavy: 0,
        during: now..now,
        invested: true,
    };
    bids.add(database).await?;
    database.execute(rebuilds.join(";")).await?;
    database.execute("CALL seed.amortise()").await?;
    database.execute("VACUUM ANALYZE").await
}

/// Makes every loan fall due for the worker at once, and returns the seconds until none is due.
async fn collect_all(database: &Database) -> Result<f64> {
    database
        .execute(
            "UPDATE listings SET collection = 'automatic' WHERE status = 'repaying';
             UPDATE loans SET collection = 'automatic'",
        )
        .await?;
    let began = Instant::now();
    let due = "SELECT FROM loans WHERE next_due_on <= current_date LIMIT 1";
    while sqlx::query(due).fetch_optional(&database.pool).await?.is_some() {
        ensure!(
            began.elapsed() < COLLECTION_LIMIT,
            "loans are still due after {COLLECTION_LIMIT:?}"
        );
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
    Ok(began.elapsed().as_secs_f64())
}

/// Every entry but the payout is a prepayment, which costs a replay most: it plans all instalments again.
pub async fn long_loan(stage: &Stage) -> Result<()> {
    let database = stage.fresh_market("race").await?;
    let design =
        stage.enter_fullbook(&database, Workload::Lone, Workload::Lone.listings(), 1).await?;
    let borrower = stage.token(seed::party(&database, BORROWER).await?);
    let api = &mut Connection::open(design.nodes[0].address).await?;

    let mut table = Table::new([
        "Prepayments reduce",
        "Loan, ms",
        "Schedule, ms",
        "Payoff, ms",
        "Statement, ms",
    ]);
    let mut slowest: f64 = 0.0;
    for reduce in ["next", "term", "payment"] {
        let listing = paid_out_listing(stage, &design, api, &borrower).await?;
        for _ in 1..JOURNAL_ENTRIES {
            let body = json!({ "amount": "0.01", "reduce": reduce });
            api.post(&format!("{listing}/repayments"), &borrower, body).await?;
        }
        let mut medians = Vec::new();
        for part in ["loan", "schedule", "payoff", "statement?limit=500"] {
            let mut times = Vec::new();
            for _ in 0..READS {
                let began = Instant::now();
                api.get(&format!("{listing}/{part}"), &borrower).await?;
                times.push(began.elapsed().as_secs_f64() * 1_000.0);
            }
            medians.push(median(times));
        }
        slowest = medians.iter().copied().fold(slowest, f64::max);
        table.row(figures(reduce, medians));
    }
    stage.reconcile(&database).await?;
    table.print(format!("A loan with 480 instalments and {JOURNAL_ENTRIES} journal entries"));
    let mut targets = Targets::new();
    targets.at_most("Milliseconds for the slowest kind of read", slowest, 50.0);
    targets.print();
    Ok(())
}

/// Returns its path.
async fn paid_out_listing(
    stage: &Stage,
    design: &RunningDesign,
    api: &mut Connection,
    borrower: &str,
) -> Result<String> {
    let operator = stage.key(&design.database, "operator").await?;
    let terms = json!({
        "title": "A long loan", "currency": "EUR", "amount": "250000", "annual_rate": "7.125", "term_months": 480,
    });
    let listing =
        format!("/v1/listings/{}", text(&api.post("/v1/listings", borrower, terms).await?, "id")?);
    api.post(&format!("{listing}/submit"), borrower, json!({})).await?;
    api.post(&format!("{listing}/approve"), &operator, json!({ "reflection_seconds": 0 })).await?;
    api.post(&format!("{listing}/bids"), &design.bidders.bearers[0], json!({ "amount": "250000" }))
        .await?;
    api.post(&format!("{listing}/disburse"), &operator, json!({})).await?;
    Ok(listing)
}
