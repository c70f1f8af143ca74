//! Taking over a live book.

use std::path::PathBuf;

use clap::Args;

use super::{
    open_books,
    output::{print, progress},
    statements::MaybeSettings,
};
use crate::book_import::{self, FileOptions, Outcome};

#[derive(Args)]
pub struct Import {
    /// Holds parties.csv, loans.csv, positions.csv and payments.csv
    folder: PathBuf,
    /// Only check the files and print the report. Needs no server, but also checks against the database if DATABASE_URL is set
    #[arg(long)]
    dry_run: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    settings: MaybeSettings,
    #[command(flatten, next_help_heading = "The files")]
    options: FileOptions,
}

impl Import {
    pub async fn run(self) -> anyhow::Result<()> {
        let Self { folder, dry_run, json, settings, options } = self;
        anyhow::ensure!(folder.is_dir(), "{} is not a folder", folder.display());
        let bar = progress("{msg:16} {bar:40} {percent}%")?;
        let show = |step: &'static str, done: usize, total: usize| {
            if done == 0 {
                bar.set_message(step);
            }
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        };
        let report = match settings.0 {
            Some(settings) => {
                let context = open_books(settings).await?;
                book_import::import(&context, &folder, &options, dry_run, &show).await?
            }
            None if dry_run => book_import::check(&folder, &options, &show),
            None => anyhow::bail!("set DATABASE_URL or --database-url, or use --dry-run"),
        };
        bar.finish_and_clear();
        print(json, &report, ToString::to_string)?;
        anyhow::ensure!(
            report.outcome != Outcome::Refused,
            "nothing was imported; faults found: {}",
            report.faults.count
        );
        Ok(())
    }
}
