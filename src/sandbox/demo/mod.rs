//! `fullbook demo`: one loan, from the rush on its listing to its last repayment, through the real
//! API on private servers.

mod bank;
mod directions;
mod keep;
mod loan;
mod platform;
mod rush;
mod samples;

use std::{net::SocketAddr, time::Duration};

use anyhow::{Result, ensure};
use chrono::{TimeDelta, Utc};
use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::json;
use tokio::signal::unix::{SignalKind, signal};

use self::{keep::Market, platform::Platform, rush::Rush};
use super::{Folder, Servers, random_password};
use crate::{
    app::{self, Node},
    clock::Clock,
    finance::reconcile,
    infra::{NodeSettings, Settings, schema},
};

/// The demo's clock starts this long ago, so that the loan's year is over by today.
const BEGINS_AGO: TimeDelta = TimeDelta::days(380);

#[derive(clap::Args)]
pub struct Demo {
    /// How many investors rush the listing
    #[arg(long, default_value_t = 5000, value_parser = clap::value_parser!(u32).range(10..=100_000))]
    investors: u32,
    /// Go on serving afterwards, until Ctrl-C
    #[arg(long)]
    keep: bool,
    /// Address to serve HTTP on; port 0 is any free port
    #[arg(long, default_value = "127.0.0.1:0")]
    listen: SocketAddr,
}

impl Demo {
    /// The servers' watchdogs clean up however this process ends.
    pub async fn run(self) -> Result<()> {
        // A script's background job begins with this signal ignored.
        let mut interrupt = signal(SignalKind::interrupt())?;
        tokio::spawn(async move {
            interrupt.recv().await;
            std::process::exit(130)
        });
        let servers = start_servers()?;
        let clock = Clock::default();
        clock.advance(-BEGINS_AGO);
        let node = self.start_node(&servers, &clock).await?;
        let platform = Platform::of(&node).await?;

        let deposits = (0..self.investors).map(rush::deposit);
        let bar = progress("Funding investors", deposits.len());
        let investors = platform.fund_investors(deposits, bar).await?;
        let visitors =
            if self.keep { Some(samples::pay_out(&platform, &investors).await?) } else { None };
        let api = &mut platform.connect().await?;
        let borrower = platform.sign_up(api, "Harbour Bakery").await?;
        let euros = self.investors * rush::LISTING_EUROS_PER_INVESTOR;
        let terms = json!({
            "title": "A second oven hall", "currency": "EUR", "amount": euros.to_string(),
            "annual_rate": "9.5", "term_months": 12,
            "min_bid": rush::STEP_EUROS.to_string(), "bid_step": rush::STEP_EUROS.to_string(),
        });
        let listing = platform.submit(api, &borrower, terms).await?;
        platform.approve(api, &listing, "B").await?;

        let [crowd, amount] = [self.investors, euros].map(|number| HumanCount(number.into()));
        println!("{crowd} investors rush a listing of {amount} EUR");
        Rush::run(&platform, &listing, &investors).await?.print();
        let funded = rush::sell_what_remains(api, &listing, &investors).await?;
        println!("  It is funded: {funded} EUR raised.\n");

        loan::disburse_and_repay(&platform, &node.services.context, &listing, &borrower).await?;
        clock.advance(Utc::now() - clock.now());
        let report = reconcile::run(&node.services.context, &node.services.redis).await?;
        println!("{report}");
        ensure!(report.clean, "the books do not add up");

        let (Some(visitors), Some(users)) = (visitors, &node.services.settings.example_users)
        else {
            return node.stop().await;
        };
        let downloads = Folder::create("bank")?;
        bank::prepare(&platform, &node.services.context, downloads.path()).await?;
        let visitors = visitors.sign_in_again(&platform).await?;
        let market = Market::open(&platform, &visitors, &investors).await?;
        let (investor, borrower) = (visitors.investor.id.parse()?, visitors.borrower.id.parse()?);
        users.investor.get_or_init(|| investor);
        users.borrower.get_or_init(|| borrower);
        directions::print(&platform, &servers, &visitors, &market.listings[0]);
        tokio::select! {
            stopped = node.run_until(std::future::pending()) => stopped,
            Err(error) = market.let_others_bid(&platform) => Err(error),
        }
    }

    async fn start_node(&self, servers: &Servers, clock: &Clock) -> Result<Node> {
        let settings: Settings = only_from([
            format!("--database-url={}", servers.postgres.url()),
            format!("--redis-url={}", servers.redis.url()),
            format!("--amqp-url={}", servers.rabbitmq.url()),
        ])?;
        let mut node_settings: NodeSettings = only_from([
            format!("--listen={}", self.listen),
            format!("--token-secret={}", random_password()),
        ])?;
        node_settings.example_users = self.keep.then(Default::default);
        if self.keep {
            app::migrate_as_sandbox(&settings).await?;
        } else {
            schema::migrate(&settings).await?;
        }
        Node::start(settings, node_settings, clock.clone()).await
    }
}

fn start_servers() -> Result<Servers> {
    let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    spinner.set_message("Starting a private Postgres, Redis and RabbitMQ");
    spinner.enable_steady_tick(Duration::from_millis(100));
    Servers::start()
}

/// Reads no environment variable: one of them might name a real server.
fn only_from<T: clap::Parser>(flags: impl IntoIterator<Item = String>) -> Result<T> {
    let command = T::command().no_binary_name(true).mut_args(|setting| setting.env(None));
    Ok(T::from_arg_matches(&command.try_get_matches_from(flags)?)?)
}

/// Shown on a terminal only, and gone once it is dropped.
fn progress(doing: &'static str, steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("  {msg} {bar:40.green} {human_pos}/{human_len}");
    ProgressBar::new(steps as u64)
        .with_style(style.expect("the template is valid"))
        .with_message(doing)
}
