//! The chaos run: clients bid through three real nodes while one fault follows another. Every answer
//! is recorded, and afterwards checked against Postgres.
//!
//! `./dev chaos --help` lists its options. The seed fixes the faults and the clients' choices, but
//! not the timing.

mod bidder;
mod check;
mod faults;
mod history;
mod loans;
mod market;
mod mistakes;
mod recovery;
mod report;
mod stage;
mod trades;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use clap::{Parser, ValueEnum};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::SliceRandom};
use tokio::{task::JoinSet, time::sleep};

use self::{
    bidder::Bidder, faults::Fault, history::Episode, loans::Loans, market::Market, stage::Stage,
    trades::Trades,
};
use crate::faults::rig::BINARY;

/// It goes on until it has had the faults, the bids and the seconds.
#[derive(Parser)]
#[command(name = "./dev chaos", no_binary_name = true)]
struct Options {
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// At least this many faults [default: one of each kind]
    #[arg(long)]
    faults: Option<usize>,
    /// At least this many bids that were answered 201 or 202
    #[arg(long, default_value_t = 0)]
    bids: u64,
    /// At least this long
    #[arg(long, default_value_t = 0)]
    seconds: u64,
    /// New bids a second while nothing is broken
    #[arg(long, default_value_t = if cfg!(debug_assertions) { 250 } else { 2_500 })]
    rate: u32,
    /// Only these kinds of fault
    #[arg(long, value_delimiter = ',')]
    kinds: Vec<Fault>,
    /// The `fullbook` binary that the nodes run
    #[arg(long, default_value = BINARY)]
    node: String,
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "takes minutes"]
async fn the_promises_hold_while_every_part_fails() {
    let arguments = std::env::var("FULLBOOK_CHAOS").unwrap_or_default();
    let options = Options::parse_from(arguments.split_whitespace());
    let mut rng = StdRng::seed_from_u64(options.seed);
    let mut stage = Stage::start(&options.node).await;
    let market = Arc::new(Market::open(&stage, options.rate).await);
    let loans = Loans::pay_out(&mut stage, &market).await;

    let trades =
        tokio::spawn(Trades::run_until_closing(market.clone(), loans.ids[0], rng.random()));
    let loans = tokio::spawn(loans.run_until_closing(market.clone(), rng.random()));
    let keeper = tokio::spawn(market.clone().keep(rng.random()));
    let mut bidders = JoinSet::new();
    let clients = (options.rate / 5).clamp(1, 400);
    for _ in 0..clients {
        let pace = Duration::from_secs(clients.into()) / options.rate;
        bidders.spawn(Bidder::new(market.clone(), rng.random()).bid_until_closing(pace));
    }
    let began = Instant::now();
    let episodes = break_things(&options, &mut stage, &market, &mut rng).await;
    market.closing.cancel();
    bidders.join_all().await;
    keeper.await.unwrap();
    let loans = loans.await.unwrap();
    let trades = trades.await.unwrap();
    let took = began.elapsed();

    let breaks = check::all(&mut stage, &market, &loans, &trades, &episodes).await;
    report::print(options.seed, took, &episodes, &market, &stage.world).await;
    if !breaks.is_empty() {
        // The nodes' logs come first, so that the end of the output says what is wrong.
        stage.nodes.into_iter().for_each(|node| node.print_log());
        panic!("promises were broken:\n{breaks}");
    }
    println!("Every promise held.");
    stage.world.finish().await;
}

/// Deals faults from a shuffled deck, each after the last one's recovery. Stops at one that is not
/// recovered from.
async fn break_things(
    options: &Options,
    stage: &mut Stage,
    market: &Arc<Market>,
    rng: &mut StdRng,
) -> Vec<Episode> {
    let kinds = if options.kinds.is_empty() { Fault::value_variants() } else { &options.kinds };
    let (began, mut deck, mut episodes) = (Instant::now(), Vec::new(), Vec::new());
    while episodes.len() < options.faults.unwrap_or(kinds.len())
        || market.history.answered() < options.bids
        || began.elapsed().as_secs() < options.seconds
    {
        if deck.is_empty() {
            deck = kinds.to_vec();
            deck.shuffle(rng);
        }
        let fault = deck.pop().unwrap();
        sleep(Duration::from_millis(rng.random_range(300..1_500))).await;
        let struck = Instant::now();
        let detail = fault.strike_and_heal(stage, market, rng).await;
        let healed = Instant::now();
        let recovery = recovery::time(stage, market).await;
        let episode = Episode { fault, struck, healed, ended: Instant::now(), recovery };
        report::progress(episodes.len() + 1, &episode, &detail, market.history.answered());
        let is_stuck = episode.recovery.is_err();
        episodes.push(episode);
        if is_stuck {
            break;
        }
    }
    episodes
}
