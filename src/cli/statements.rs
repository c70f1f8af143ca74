//! Importing a bank's file.

use std::{fs::File, io::Read, path::PathBuf};

use anyhow::Context as _;
use clap::{Args, Subcommand};

use super::{
    open_books,
    output::{print, progress},
};
use crate::{
    access::audit::Actor,
    banking::{
        import::{self, Outcome, Report},
        read::{self, MAX_FILE_BYTES, ReadOptions},
    },
    infra::Settings,
};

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

pub async fn import(
    Statements::Import { file: path, dry_run, json, options, settings }: Statements,
) -> anyhow::Result<()> {
    let bar = progress("{msg}")?.with_message("Reading");
    let mut bytes = Vec::new();
    File::open(&path)
        .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {}", path.display()))?;
    let file = read::read(bytes, &options, &[])?;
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
