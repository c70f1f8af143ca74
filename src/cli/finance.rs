//! The commands of a finance team.

use std::{
    io::{IsTerminal, Write},
    process::ExitCode,
};

use clap::{Args, Subcommand};
use futures_util::TryStreamExt;
use indicatif::ProgressBar;

use super::{
    fail, open_books,
    output::{print, progress},
    statements::{self, Statements},
};
use crate::{
    access::audit::Actor,
    clock::Day,
    finance::{
        books::{self, TrialBalance},
        export::{self, Period},
        reconcile::{self, runs},
        wallet_rebuild,
    },
    ids::PartyId,
    infra::Settings,
    money::Currency,
    text::Reason,
};

#[derive(Subcommand)]
pub enum Finance {
    /// Check that the books add up. Exit 0: clean. 1: breaks found. 2: could not check
    Reconcile(Common),
    /// Set a wallet to what its transfers add up to, after a `wallet_balance` break
    RebuildWallet {
        /// Such as pty_03f6c2a1b4d5e6f7
        party: PartyId,
        /// Such as EUR
        currency: Currency,
        /// Why, for the audit log
        #[arg(long)]
        reason: Reason,
        #[command(flatten)]
        common: Common,
    },
    /// Print a finance view as CSV, or the ledger as a plain-text journal
    Export {
        /// A view, such as bids, listings, wallets or transfers; or journal
        name: String,
        #[command(flatten)]
        period: Period,
        #[command(flatten)]
        settings: Settings,
    },
    /// Import bank statements
    #[command(subcommand)]
    Statements(Box<Statements>),
    /// Print the trial balance
    TrialBalance {
        /// The end of this day in the business time zone [default: today]
        #[arg(long, value_name = "DAY")]
        as_of: Option<Day>,
        #[command(flatten)]
        common: Common,
    },
    /// Close a day that has ended, and every day before it
    Close {
        /// Such as 2030-01-31
        day: Day,
        #[command(flatten)]
        common: Common,
    },
}

#[derive(Args)]
pub struct Common {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    settings: Settings,
}

impl Finance {
    pub async fn run(self) -> ExitCode {
        let done = match self {
            Self::Reconcile(common) => {
                return reconcile(common)
                    .await
                    .unwrap_or_else(|error| fail(&error, ExitCode::from(2)));
            }
            Self::RebuildWallet { party, currency, reason, common } => {
                rebuild_wallet(party, currency, &reason, common).await
            }
            Self::Export { name, period, settings } => export(&name, period, settings).await,
            Self::Statements(command) => statements::import(*command).await,
            Self::TrialBalance { as_of, common } => trial_balance(as_of, false, common).await,
            Self::Close { day, common } => trial_balance(Some(day), true, common).await,
        };
        match done {
            Ok(()) => ExitCode::SUCCESS,
            // The reader has seen enough, as `head` does.
            Err(error)
                if error
                    .downcast_ref::<std::io::Error>()
                    .is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe) =>
            {
                ExitCode::SUCCESS
            }
            Err(error) => fail(&error, ExitCode::FAILURE),
        }
    }
}

async fn reconcile(Common { json, settings }: Common) -> anyhow::Result<ExitCode> {
    let context = open_books(settings).await?;
    let redis =
        context.settings.redis_url.is_some().then(|| context.settings.redis()).transpose()?;
    let bar = progress("Checking {msg}")?;
    let report = reconcile::run_with_progress(&context, redis.as_ref(), |kind| {
        bar.set_message(kind.to_string())
    })
    .await?;
    drop(bar);
    // On a read-only replica the verdict stands all the same.
    if let Err(error) =
        runs::keep(&context, &report, runs::Cause::AskedBy(Actor::CommandLine)).await
    {
        eprintln!("warning: the result could not be kept: {error}");
    }
    print(json, &report, ToString::to_string)?;
    Ok(ExitCode::from(match report.break_count {
        0 if report.clean => 0,
        0 => 2,
        _ => 1,
    }))
}

async fn rebuild_wallet(
    party: PartyId,
    currency: Currency,
    reason: &Reason,
    Common { json, settings }: Common,
) -> anyhow::Result<()> {
    let context = open_books(settings).await?;
    let wallet =
        wallet_rebuild::rebuild(&context, Actor::CommandLine, party, currency, reason).await?;
    print(json, &wallet, ToString::to_string)
}

async fn export(name: &str, period: Period, settings: Settings) -> anyhow::Result<()> {
    let mut pieces = export::start(&open_books(settings).await?, name, period).await?;
    // Rows on the terminal are progress enough.
    let bar = if std::io::stdout().is_terminal() {
        ProgressBar::hidden()
    } else {
        progress("Exported {bytes}")?
    };
    while let Some(piece) = pieces.try_next().await? {
        std::io::stdout().write_all(&piece)?;
        bar.inc(piece.len() as u64);
    }
    Ok(())
}

async fn trial_balance(
    day: Option<Day>,
    close: bool,
    Common { json, settings }: Common,
) -> anyhow::Result<()> {
    let context = open_books(settings).await?;
    let day = day.unwrap_or(Day::today(&context));
    let balance = if close {
        books::close(&context, Actor::CommandLine, day, None).await?
    } else {
        books::trial_balance(&context, day).await?
    };
    print(json, &balance, |TrialBalance { as_of, closed, accounts }| {
        let row = |[currency, account, debits, credits, balance]: [&str; 5]| {
            format!("\n{currency:<4}{account:<20}{debits:>20}{credits:>20}{balance:>20}")
        };
        let rows = accounts.iter().map(|total| {
            row([
                total.currency.code(),
                &total.account,
                &total.debits,
                &total.credits,
                &total.balance,
            ])
        });
        let state = if *closed { "closed" } else { "open" };
        format!(
            "Trial balance as of {as_of} ({state}){}{}",
            row(["", "account", "debits", "credits", "balance"]),
            rows.collect::<String>()
        )
    })
}
