//! The secondary market: browsing, purchases over many loans, and purchases in one very large loan.

use std::{
    cell::RefCell,
    net::SocketAddr,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use chrono::{TimeDelta, Utc};
use fullbook::{
    ids::PartyId,
    loans::offers::OfferId,
    sandbox::load::{AnswerStats, Connection, drive, text},
};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::json;

use crate::{
    database::Database,
    design::{INVESTORS, Workload},
    measure::RunOptions,
    report::{Table, Targets, figures, median},
    seed::{self, BIG_LISTING, BIG_LOAN, BORROWER, Bids},
    stage::Stage,
    usage,
};

/// Each has 10.00 of a loan, and offers it in ten parts.
const INVESTORS_PER_LOAN: usize = 100;
const OFFERS_PER_POSITION: usize = 10;
const BUYERS: usize = 1_000;
const CONNECTIONS: usize = 32;
const PAGES: usize = 100;
const PURCHASES_IN_LARGE_LOAN: i64 = 200;
const QUERIES: [&str; 15] = [
    "sort=newest",
    "sort=oldest",
    "sort=highest_rate",
    "sort=lowest_rate",
    "sort=shortest_term",
    "sort=longest_term",
    "sort=grade",
    "sort=standing",
    "sort=lowest_premium",
    "sort=highest_premium",
    "sort=highest_yield",
    "sort=highest_yield&grade=C&max_premium=0",
    "sort=lowest_premium&standing=late",
    "sort=highest_yield&standing=late",
    "sort=newest&min_yield=15",
];

#[derive(Clone, Copy, clap::Args)]
pub struct Size {
    /// Each has 1,000 offers
    #[arg(long, default_value_t = 1_000, value_parser = clap::value_parser!(u16).range(10..=5_000))]
    loans: u16,
    /// Of the large loan
    #[arg(long, default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(10_000..=1_000_000))]
    investors: u32,
}

pub async fn run(stage: &Stage, run_options: RunOptions, size: Size) -> Result<()> {
    let database = stage.fresh_market("race").await?;
    let offers = usize::from(size.loans) * INVESTORS_PER_LOAN * OFFERS_PER_POSITION;
    eprintln!(
        "Seeding {} loans with {offers} offers, and one with {} investors",
        size.loans, size.investors
    );
    seed_offers(&database, size).await?;
    let design =
        stage.enter_fullbook(&database, Workload::Lone, Workload::Lone.listings(), 1).await?;
    let node = design.nodes[0].address;
    let buyers: Vec<PartyId> =
        sqlx::query_scalar("SELECT seed.party($1 + generate_series(0, $2 - 1))")
            .bind(i64::from(size.investors))
            .bind(BUYERS as i64)
            .fetch_all(&database.pool)
            .await?;
    let buyers: Vec<String> = buyers.into_iter().map(|buyer| stage.token(buyer)).collect();

    let mut table = Table::new(["Query", "Median, ms", "p99, ms"]);
    let mut slowest: f64 = 0.0;
    for query in QUERIES {
        let stats = browse(node, &buyers[0], query).await?;
        slowest = slowest.max(stats.milliseconds(0.99));
        table
            .row(figures(format!("`{query}`"), [0.5, 0.99].map(|share| stats.milliseconds(share))));
    }
    table.print(format!("Browsing {offers} offers, 50 on a page"));

    let shuffled = sqlx::query_scalar("SELECT id FROM offers ORDER BY random() LIMIT 200000");
    let shuffled: Vec<OfferId> = shuffled.fetch_all(&database.pool).await?;
    let mut unsold = shuffled.into_iter().enumerate();
    buy_for(Duration::from_secs(1), node, &buyers, &mut unsold).await?;
    let servers = &stage.servers;
    let servers = [servers.postgres.pid(), servers.redis.pid(), servers.rabbitmq.pid()];
    let cpu_time = || usage::cpu_time(&[design.nodes[0].pid()], servers);
    let (cpu_before, mut runs) = (cpu_time()?, Vec::new());
    for _ in 0..run_options.runs() {
        runs.push(buy_for(run_options.duration(), node, &buyers, &mut unsold).await?);
    }
    let bought: u64 = runs.iter().map(|(_, stats)| stats.succeeded).sum();
    let cpu = cpu_time()?
        .into_iter()
        .zip(cpu_before)
        .map(|(after, before)| (after - before) / bought as f64);
    let rate = median(runs.iter().map(|(rate, _)| *rate));
    let latency = |share| median(runs.iter().map(|(_, stats)| stats.milliseconds(share)));
    let in_large_loan = buy_in_large_loan(stage, &database, node, &buyers).await?;
    stage.reconcile(&database).await?;

    let mut table = Table::new(["Purchases", "Median, ms", "p99, ms"]);
    let over_loans = format!("Over {} loans, {CONNECTIONS} at a time", size.loans);
    table.row(figures(over_loans, [0.5, 0.99].map(latency)));
    let large = format!("In a loan with {} investors, one at a time", size.investors);
    table.row(figures(large, [0.5, 0.99].map(|share| in_large_loan.milliseconds(share))));
    table.print("Buying");
    let mut table = Table::new([""].into_iter().chain(usage::CONSUMERS));
    table.row(figures("Over many loans", cpu));
    table.print("Microseconds of CPU for each purchase");
    let mut targets = Targets::new();
    targets.at_least(format!("Purchases a second over {} loans", size.loans), rate, 1_000.0);
    let measure =
        format!("Milliseconds at p99 for a purchase in a loan with {} investors", size.investors);
    targets.at_most(measure, in_large_loan.milliseconds(0.99), 50.0);
    let measure = format!("Milliseconds at p99 for the slowest way to browse {offers} offers");
    targets.at_most(measure, slowest, 50.0);
    targets.print();
    Ok(())
}

/// The buyers are the parties after the investors.
async fn seed_offers(database: &Database, size: Size) -> Result<()> {
    let (investors, now) = (size.investors as usize, Utc::now());
    let loans = BIG_LOAN + 1..BIG_LOAN + 1 + usize::from(size.loans);
    let rebuilds: Vec<String> = sqlx::query_scalar(
        "SELECT seed.drop_indexes(unnest('{transfers, bids, investments, offers}'::regclass[]))",
    )
    .fetch_all(&database.pool)
    .await?;
    seed::add_parties(database, INVESTORS..investors + BUYERS).await?;
    seed::add_listings(database, BIG_LISTING..BIG_LOAN + 1, Some(BORROWER)).await?;
    seed::add_listings(database, loans.clone(), None).await?;
    database.execute("ANALYZE wallets, listings").await?;
    let add = async |listings, count, days_ago| {
        let time = now - TimeDelta::days(days_ago);
        Bids { listings, count, investors, heavy: 0, during: time..time, invested: true }
            .add(database)
            .await
    };
    add(loans.clone(), loans.len() * INVESTORS_PER_LOAN, 47).await?;
    database.execute(format!("CALL seed.offer_all_positions({OFFERS_PER_POSITION})")).await?;
    add(BIG_LOAN..BIG_LOAN + 1, investors, 46).await?;
    database.execute("UPDATE listings SET tradable = true WHERE status = 'repaying'").await?;
    let rebuilt = stream::iter(rebuilds).map(|index| database.execute(index));
    rebuilt.buffer_unordered(2).try_collect::<()>().await?;
    database.execute("VACUUM ANALYZE").await
}

/// Follows the cursor from the first page.
async fn browse(node: SocketAddr, bearer: &str, query: &str) -> Result<AnswerStats> {
    let (mut api, mut stats) = (Connection::open(node).await?, AnswerStats::default());
    let mut path = format!("/v1/offers?{query}");
    api.get(&path, bearer).await?;
    for _ in 0..PAGES {
        let answer = api.send("GET", &path, bearer, "").await?;
        stats.record(&answer);
        let page = answer.json()?;
        let cursor = page["next_cursor"].as_str().map(|cursor| format!("&cursor={cursor}"));
        path = format!("/v1/offers?{query}{}", cursor.unwrap_or_default());
    }
    Ok(stats)
}

/// Every other purchase takes a whole offer. Returns the purchases a second.
async fn buy_for(
    duration: Duration,
    node: SocketAddr,
    buyers: &[String],
    unsold: &mut impl Iterator<Item = (usize, OfferId)>,
) -> Result<(f64, AnswerStats)> {
    let (began, stats) = (Instant::now(), RefCell::new(AnswerStats::default()));
    let offers = unsold.take_while(|_| began.elapsed() < duration);
    drive(&[node], CONNECTIONS, offers, async |api: &mut Connection, (number, offer)| {
        let body =
            [r#"{"principal":"1","max_price":"2"}"#, r#"{"principal":"0.5","max_price":"2"}"#];
        let (path, buyer) =
            (format!("/v1/offers/{offer}/purchases"), &buyers[number % buyers.len()]);
        let answer = api.send("POST", &path, buyer, body[number % 2]).await?;
        stats.borrow_mut().record(&answer);
        Ok(())
    })
    .await?;
    let stats = stats.into_inner();
    ensure!(
        stats.succeeded > 0 && stats.refused.is_empty(),
        "purchases were refused: {:?}",
        stats.refused
    );
    Ok((stats.succeeded as f64 / began.elapsed().as_secs_f64(), stats))
}

async fn buy_in_large_loan(
    stage: &Stage,
    database: &Database,
    node: SocketAddr,
    buyers: &[String],
) -> Result<AnswerStats> {
    let (mut api, mut stats) = (Connection::open(node).await?, AnswerStats::default());
    let offers = format!("/v1/listings/{}/offers", seed::listing(database, BIG_LOAN).await?);
    for (number, buyer) in (0..PURCHASES_IN_LARGE_LOAN).zip(buyers) {
        let seller = stage.token(seed::party(database, number).await?);
        let offer = api.post(&offers, &seller, json!({"principal": "10", "premium": "1"})).await?;
        let path = format!("/v1/offers/{}/purchases", text(&offer, "id")?);
        let answer = api.send("POST", &path, buyer, r#"{"principal":"5","max_price":"6"}"#).await?;
        answer.json()?;
        stats.record(&answer);
    }
    Ok(stats)
}
