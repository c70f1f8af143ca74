//! Work on one listing that touches thousands of investors.

use std::{cell::Cell, collections::BTreeMap, time::Instant};

use anyhow::Result;
use chrono::Utc;
use fullbook::{
    ids::ListingId,
    sandbox::load::{self, Connection, text},
};
use serde_json::{Value, json};

use crate::{
    database::Database,
    design::{INVESTORS, LISTINGS, Workload},
    measure::{RunOptions, RunningDesign},
    report::{Table, Targets, figures, median},
    seed::{self, BORROWER, Bids},
    stage::Stage,
};

const CROWDS: [usize; 2] = [10_000, 100_000];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
enum Job {
    Payout,
    Repayment,
    Cancellation,
    Expiry,
}

/// A node with a market, and those who act on its listings.
struct Platform {
    database: Database,
    running: RunningDesign,
    operator: String,
    borrower: String,
}

pub async fn loans(stage: &Stage, run_options: RunOptions) -> Result<()> {
    let database = stage.fresh_market("race").await?;
    seed::add_parties(&database, INVESTORS..CROWDS[1]).await?;
    database.execute("VACUUM ANALYZE").await?;
    let platform = Platform::start(stage, database).await?;

    let mut results: BTreeMap<_, Vec<[f64; 3]>> = BTreeMap::new();
    let mut numbers = LISTINGS..;
    for investors in CROWDS.into_iter().cycle().take(CROWDS.len() * run_options.runs()) {
        let lives = [&[Job::Payout, Job::Repayment][..], &[Job::Cancellation], &[Job::Expiry]];
        for (jobs, number) in lives.into_iter().zip(&mut numbers) {
            let listing = platform.funded_listing(number, investors).await?;
            for &job in jobs {
                let result = platform.time_beside_a_bidder(job, listing).await?;
                eprintln!("{job}, {investors} investors: {:.2} s", result[0]);
                results.entry((job, investors)).or_default().push(result);
            }
        }
    }
    stage.reconcile(&platform.database).await?;
    let mut bare = Vec::new();
    for _ in 0..3 {
        bare.push(time_bare_posting(&platform.database).await?);
    }

    let column = |key, index: usize| median(results[&key].iter().map(|result| result[index]));
    let mut table =
        Table::new(["Job", "Investors", "Seconds", "Other bids meanwhile", "Their slowest, ms"]);
    let mut targets = Targets::new();
    for &key @ (job, investors) in results.keys() {
        table.row(figures(job, [investors as f64, column(key, 0), column(key, 1), column(key, 2)]));
        if investors == CROWDS[0] {
            targets.at_most(format!("{job}: seconds for 10,000"), column(key, 0), 1.0);
        } else {
            targets.at_most(format!("{job}: seconds for 100,000"), column(key, 0), 10.0);
            targets.at_most(format!("{job}: others' slowest ms"), column(key, 2), 250.0);
        }
    }
    targets.at_most("A bare statement that pays 100,000 wallets: ms", median(bare), 250.0);
    table.print("One listing with many investors");
    targets.print();
    Ok(())
}

/// The least time for which any such job holds a wallet's lock: one statement that changes every
/// wallet and writes its transfer, with nothing to read, decide or commit.
async fn time_bare_posting(database: &Database) -> Result<f64> {
    let mut tx = database.pool.begin().await?;
    let began = Instant::now();
    sqlx::query(
        "WITH moved AS (UPDATE wallets SET available = available + 1 RETURNING *)
         INSERT INTO transfers (posted_at, amount, party_id, available_after, held_after, kind, debit, credit, currency)
         SELECT now(), 1, party_id, available, held, 'principal', 'loan', 'available', currency FROM moved",
    )
    .execute(&mut *tx)
    .await?;
    let took = began.elapsed();
    tx.rollback().await?;
    Ok(took.as_secs_f64() * 1e3)
}

pub async fn autoinvest(stage: &Stage, run_options: RunOptions) -> Result<()> {
    let rule = json!({ "currency": "EUR", "amount_per_listing": "10.00" });
    let seconds = rounds_of_listings(stage, INVESTORS, &rule, 1, run_options.runs()).await?;
    let mut targets = Targets::new();
    let measure = "Seconds from approval until 10,000 rules have filled a listing";
    targets.at_most(measure, median(seconds), 2.0);

    let mut with_cap = rule.clone();
    with_cap["max_total"] = "1000000".into();
    let mut table = Table::new(["3,000 rules", "Round 1", "Round 2", "Round 3", "Round 4"]);
    for (name, rule) in [("Without max_total", rule), ("With max_total", with_cap)] {
        let seconds = rounds_of_listings(stage, 3_000, &rule, 30, 4).await?;
        targets.at_most(format!("{name}: last round ÷ first"), seconds[3] / seconds[0], 1.25);
        table.row(figures(name, seconds));
    }
    table.print("Seconds to fill 30 listings");
    targets.print();
    Ok(())
}

/// The seconds of each round, from its first approval until its listings are full. So many investors
/// have this rule, and it takes them all to fill a listing.
async fn rounds_of_listings(
    stage: &Stage,
    investors: usize,
    rule: &Value,
    listings: usize,
    rounds: usize,
) -> Result<Vec<f64>> {
    let platform = Platform::start(stage, stage.fresh_market("race").await?).await?;
    let address = platform.running.nodes[0].address;
    let with_rules = seed::investors(&platform.database).await?.into_iter().take(investors);
    load::drive(&[address], 16, with_rules, async |api, investor| {
        let path = format!("/v1/parties/{investor}/autoinvest");
        api.post(&path, &stage.token(investor), rule.clone()).await.map(drop)
    })
    .await?;

    let api = &mut Connection::open(address).await?;
    let terms = json!({
        "title": "For rules", "currency": "EUR", "amount": (10 * investors).to_string(),
        "annual_rate": "8", "term_months": 12,
    });
    let mut seconds = Vec::new();
    for _ in 0..rounds {
        let mut ids: Vec<ListingId> = Vec::new();
        for _ in 0..listings {
            let id =
                text(&api.post("/v1/listings", &platform.borrower, terms.clone()).await?, "id")?;
            api.post(&format!("/v1/listings/{id}/submit"), &platform.borrower, json!({})).await?;
            ids.push(id.parse()?);
        }
        let began = Instant::now();
        for id in &ids {
            api.post(&format!("/v1/listings/{id}/approve"), &platform.operator, json!({})).await?;
        }
        for &id in &ids {
            platform.wait_for_status(id, "funded").await?;
        }
        seconds.push(began.elapsed().as_secs_f64());
    }
    stage.reconcile(&platform.database).await?;
    Ok(seconds)
}

impl Platform {
    async fn start(stage: &Stage, database: Database) -> Result<Self> {
        Ok(Self {
            running: stage
                .enter_fullbook(&database, Workload::Lone, Workload::Lone.listings(), 1)
                .await?,
            operator: stage.key(&database, "operator").await?,
            borrower: stage.token(seed::party(&database, BORROWER).await?),
            database,
        })
    }

    async fn funded_listing(&self, number: usize, investors: usize) -> Result<ListingId> {
        let (listings, now) = (number..number + 1, Utc::now());
        seed::add_listings(&self.database, listings.clone(), Some(BORROWER)).await?;
        let bids = Bids {
            listings,
            count: investors,
            investors,
            heavy: 0,
            during: now..now,
            invested: false,
        };
        bids.add(&self.database).await?;
        self.database.execute(format!("CALL seed.fill({number}, 1)")).await?;
        seed::listing(&self.database, number).await
    }

    /// The job's seconds, and how many bids one client placed on another listing meanwhile and how
    /// long the slowest took. That client's investors are all in the job's listing too.
    async fn time_beside_a_bidder(&self, job: Job, listing: ListingId) -> Result<[f64; 3]> {
        let is_running = Cell::new(true);
        let timed = async {
            let began = Instant::now();
            self.run(job, listing).await?;
            is_running.set(false);
            Ok(began.elapsed().as_secs_f64())
        };
        let (seconds, bids) = tokio::try_join!(timed, self.running.rush(|| is_running.get()))?;
        Ok([seconds, bids.stats.succeeded as f64, bids.stats.milliseconds(1.0)])
    }

    async fn run(&self, job: Job, id: ListingId) -> Result<()> {
        let api = &mut Connection::open(self.running.nodes[0].address).await?;
        let path = |action| format!("/v1/listings/{id}/{action}");
        match job {
            Job::Payout => drop(api.post(&path("disburse"), &self.operator, json!({})).await?),
            Job::Cancellation => drop(api.post(&path("cancel"), &self.operator, json!({})).await?),
            Job::Repayment => {
                let schedule = api.get(&path("schedule"), &self.borrower).await?;
                let instalment = json!({ "amount": schedule["instalments"][0]["payment"] });
                api.post(&path("repayments"), &self.borrower, instalment).await?;
            }
            Job::Expiry => {
                let lapse = format!(
                    "UPDATE listings SET status = 'open', amount = raised + 1, min_funding = raised + 1,
                         closes_at = now() WHERE id = {}",
                    id.number()
                );
                self.database.execute(lapse).await?;
                self.wait_for_status(id, "expired").await?;
            }
        }
        Ok(())
    }

    async fn wait_for_status(&self, id: ListingId, status: &str) -> Result<()> {
        let id = id.number();
        self.database
            .wait_until(&format!("(SELECT status = '{status}' FROM listings WHERE id = {id})"))
            .await
    }
}
