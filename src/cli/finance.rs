//! The commands of a finance team.

use std::{
    fs::File,
    io::{IsTerminal, Read, Write},
    path::PathBuf,
    process::ExitCode,
    time::Duration,
};

use anyhow::Context as _;
use clap::{Args, Subcommand};
use futures_util::TryStreamExt;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use super::{fail, open_books};
use crate::{
    access::audit::Actor,
    finance::{
        books::{self, Day, TrialBalance},
        export::{self, Period},
        reconcile::{self, runs},
        statements::{
            import::{self, Outcome, Report},
            read::{self, MAX_FILE_BYTES, ReadOptions},
        },
    },
    infra::{Settings, redis::Redis},
};

#[derive(Subcommand)]
pub enum Finance {
    /// Check that the books add up. Exit 0: clean. 1: breaks found. 2: could not check
    Reconcile(Common),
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

#[derive(Subcommand)]
pub enum Statements {
    /// Import a CSV, MT940 or camt.053 file, whole or not at all. No line counts twice
    Import {
        file: PathBuf,
        /// Only read the file and print its lines. Needs no server
        #[arg(long)]
        dry_run: bool,
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        options: ReadOptions,
        #[command(flatten)]
        settings: MaybeSettings,
    },
}

/// The settings, if they are complete.
pub struct MaybeSettings(Option<Settings>);

impl clap::FromArgMatches for MaybeSettings {
    fn from_arg_matches(matches: &clap::ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(Settings::from_arg_matches(matches).ok()))
    }

    fn update_from_arg_matches(&mut self, matches: &clap::ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|settings| *self = settings)
    }
}

impl Args for MaybeSettings {
    fn augment_args(command: clap::Command) -> clap::Command {
        Settings::augment_args(command).mut_arg("database_url", |url| url.required(false))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl Finance {
    pub async fn run(self) -> ExitCode {
        let done = match self {
            Self::Reconcile(common) => {
                return reconcile(common)
                    .await
                    .unwrap_or_else(|error| fail(&error, ExitCode::from(2)));
            }
            Self::Export { name, period, settings } => export(&name, period, settings).await,
            Self::Statements(statements) => import(*statements).await,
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

/// Shown only on a terminal, and gone when dropped.
fn progress(template: &str) -> anyhow::Result<ProgressBar> {
    let style = ProgressStyle::with_template(&format!("{{spinner}} {template} ({{elapsed}})"))?;
    let bar = ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(100));
    Ok(bar)
}

fn print<T: Serialize>(
    json: bool,
    value: &T,
    text: impl FnOnce(&T) -> String,
) -> anyhow::Result<()> {
    let output = if json { serde_json::to_string_pretty(value)? } else { text(value) };
    Ok(writeln!(std::io::stdout(), "{output}")?)
}

async fn reconcile(Common { json, settings }: Common) -> anyhow::Result<ExitCode> {
    let context = open_books(settings).await?;
    let redis =
        context.settings.redis_url.is_some().then(|| Redis::new(&context.settings)).transpose()?;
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

async fn import(
    Statements::Import { file: path, dry_run, json, options, settings }: Statements,
) -> anyhow::Result<()> {
    let bar = progress("{msg}")?.with_message("Reading");
    let mut bytes = Vec::new();
    File::open(&path)
        .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {}", path.display()))?;
    let file = read::read(&bytes, &options)?;
    let report = if dry_run {
        Report::dry_run(&file)
    } else {
        bar.set_message(format!("Importing {} lines", file.lines().count()));
        let settings =
            settings.0.context("set DATABASE_URL, or pass --dry-run to only read the file")?;
        import::import(&open_books(settings).await?, Actor::CommandLine, &file).await?
    };
    drop(bar);
    print(json, &report, describe_import)
}

fn describe_import(report: &Report) -> String {
    let mut text = String::new();
    for line in
        report.lines.iter().filter(|line| matches!(line.outcome, None | Some(Outcome::Unmatched)))
    {
        let mark = if report.dry_run { "" } else { "unmatched  " };
        text += &format!(
            "{mark}{}  {:>15} {}  {}\n",
            line.booked_on,
            line.amount.to_string(),
            line.currency,
            line.reference
        );
    }
    if report.not_booked > 0 {
        text += &format!("Left out {} that the bank has not booked.\n", report.not_booked);
    }
    let (total, count) = (report.lines.len(), |outcome| report.count(outcome));
    text + &if report.dry_run {
        format!("Read {total} lines and imported nothing.")
    } else {
        let [credited, matched, unmatched, known] =
            [Outcome::Credited, Outcome::Matched, Outcome::Unmatched, Outcome::Known].map(count);
        format!(
            "{total} lines: {credited} credited, {matched} matched, {unmatched} unmatched, {known} imported before."
        )
    }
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
