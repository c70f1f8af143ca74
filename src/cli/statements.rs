//! Importing a bank's file, and the layouts that say how to read one.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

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
        layouts::{self, StatementLayouts},
        read::{self, MAX_FILE_BYTES, ReadOptions},
    },
    infra::Settings,
};

#[derive(Subcommand)]
pub enum Statements {
    /// Import a CSV, MT940 or camt.053 file, whole or not at all. No line counts twice
    Import(Box<Import>),
    /// List the CSV layouts that the bank accounts keep
    Layouts {
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        settings: Box<Settings>,
    },
    /// Remove a saved CSV layout. The lines that were imported with it stay
    RemoveLayout {
        id: i64,
        #[command(flatten)]
        settings: Box<Settings>,
    },
}

#[derive(Args)]
pub struct Import {
    file: PathBuf,
    /// Only read the file and print its lines. Needs no server, but uses the saved layouts if DATABASE_URL is set
    #[arg(long)]
    dry_run: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    settings: MaybeSettings,
    #[command(flatten, next_help_heading = "The file")]
    options: ReadOptions,
}

/// The settings, if they are complete.
pub struct MaybeSettings(pub Option<Settings>);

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

pub async fn import(command: Statements) -> anyhow::Result<()> {
    match command {
        Statements::Import(command) => import_file(*command).await,
        Statements::Layouts { json, settings } => {
            let layouts = layouts::list(&open_books(*settings).await?.db).await?;
            print(json, &layouts, describe_layouts)
        }
        Statements::RemoveLayout { id, settings } => {
            Ok(layouts::remove(&open_books(*settings).await?, Actor::CommandLine, id).await?)
        }
    }
}

async fn import_file(
    Import { file: path, dry_run, json, options, settings }: Import,
) -> anyhow::Result<()> {
    let books = match settings.0 {
        Some(settings) => open_books(settings).await.map(Some).or_else(|error| {
            if !dry_run {
                return Err(error);
            }
            eprintln!("warning: reading without the saved layouts: {error:#}");
            Ok(None)
        })?,
        None if dry_run => None,
        None => anyhow::bail!("set DATABASE_URL, or pass --dry-run to only read the file"),
    };
    let saved = match &books {
        Some(books) => layouts::for_file(&books.db, &options).await?,
        None => Vec::new(),
    };
    let bar = progress("{msg}")?.with_message("Reading");
    let bytes = read_file(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let file = read::read(bytes, &options, &saved).or_else(|refusal| {
        if let Some(proposal) = refusal.proposal.as_ref().filter(|_| json) {
            print(true, &serde_json::json!({"proposal": proposal}), |_| String::new())?;
        }
        anyhow::bail!(refusal)
    })?;
    let report = match books.filter(|_| !dry_run) {
        Some(books) => {
            bar.set_message(format!("Importing {} lines", file.lines().count()));
            import::import(&books, Actor::CommandLine, &file).await?
        }
        None => Report::dry_run(&file),
    };
    drop((bar, file));
    print(json, &report, describe_import)
}

/// One byte more than the limit is enough to refuse the file.
fn read_file(path: &Path) -> std::io::Result<Vec<u8>> {
    let (file, most) = (File::open(path)?, MAX_FILE_BYTES as u64 + 1);
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(most) as usize);
    file.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn describe_layouts(layouts: &StatementLayouts) -> String {
    let described = layouts.data.iter().map(|saved| {
        let header =
            if saved.export.has_header { "the header" } else { "no header and the columns" };
        format!(
            "{}  of {}, for files with {header} {}\n  {}",
            saved.id,
            saved.account_id,
            saved.export.columns.join(","),
            saved.layout.flags()
        )
    });
    described.reduce(|all, next| all + "\n" + &next).unwrap_or("No layout is saved.".into())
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
