//! The `fullbook` command.

mod bank_accounts;
mod book_import;
mod finance;
mod keys;
mod output;
mod pause;
mod pipeline;
mod serve;
mod statements;
mod time_zone;

use std::{io::Write, process::ExitCode, time::Duration};

use clap::{CommandFactory, Parser, Subcommand, error::ContextKind};

use crate::{
    app,
    clock::Clock,
    infra::{Context, NodeSettings, Settings, postgres, schema, time},
    sandbox::{demo::Demo, shell},
};

/// A peer-to-peer lending backend that never raises a cent too much
#[derive(Parser)]
#[command(version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Rush one listing on private servers, repay its loan and reconcile
    Demo(Demo),
    /// Open a shell whose settings name private, empty servers, until it exits
    Shell,
    /// Create or upgrade the tables in Postgres
    Migrate {
        /// Make an empty database a sandbox, for good: its clock can then be moved forward
        #[arg(long)]
        sandbox: bool,
        #[command(flatten)]
        settings: Settings,
    },
    /// Show or change the time zone of due dates and accounting days
    #[command(subcommand)]
    TimeZone(time_zone::TimeZone),
    /// Run a node
    Serve {
        #[command(flatten)]
        node: Box<NodeSettings>,
        #[command(flatten)]
        settings: Settings,
    },
    /// Create, list and revoke API keys
    #[command(subcommand)]
    Keys(keys::Keys),
    /// List, replay and discard the messages that could not be settled
    #[command(subcommand)]
    Parked(pipeline::Parked),
    /// Empty the gates and queues, after Postgres has been restored from a backup
    ResetPipeline(pipeline::Reset),
    /// Stop new bids, payouts or trades on every node
    Pause(pause::Switch),
    /// Allow bids, payouts or trades again
    Resume(pause::Switch),
    /// List, add, edit and merge the platform's bank accounts
    BankAccounts(Box<bank_accounts::BankAccounts>),
    /// Take over a live book from four CSV files, whole or not at all
    Import(Box<book_import::Import>),
    /// Print the script that completes commands in a shell
    Completions { shell: clap_complete::Shell },
    #[command(flatten)]
    Finance(finance::Finance),
}

impl Cli {
    /// Exits if the arguments are wrong. Clap names a setting only by its flag, so this adds its
    /// environment variable and its help.
    pub fn from_arguments() -> Self {
        Self::try_parse().unwrap_or_else(|error| {
            let _ = error.print();
            let named =
                error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
            for setting in [Settings::command(), NodeSettings::command()]
                .iter()
                .flat_map(clap::Command::get_arguments)
            {
                if let (Some(flag), Some(variable), Some(help)) =
                    (setting.get_long(), setting.get_env(), setting.get_help())
                    && named.contains(&format!("--{flag} "))
                {
                    eprintln!("\n{} (--{flag}): {help}", variable.display());
                }
            }
            std::process::exit(error.exit_code())
        })
    }

    pub async fn run(self) -> ExitCode {
        let done = match self.command {
            Command::Demo(demo) => demo.run().await,
            Command::Shell => {
                return shell::run().unwrap_or_else(|error| fail(&error, ExitCode::FAILURE));
            }
            Command::Migrate { sandbox: false, settings } => schema::migrate(&settings).await,
            Command::Migrate { sandbox: true, settings } => {
                app::migrate_as_sandbox(&settings).await
            }
            Command::TimeZone(command) => command.run().await,
            Command::Serve { node, settings } => serve::run(settings, *node).await,
            Command::Finance(finance) => return finance.run().await,
            Command::BankAccounts(accounts) => accounts.run().await,
            Command::Import(import) => import.run().await,
            Command::Keys(keys) => keys.run().await,
            Command::Parked(parked) => parked.run().await,
            Command::ResetPipeline(reset) => reset.run().await,
            Command::Pause(switch) => switch.set(true).await,
            Command::Resume(switch) => switch.set(false).await,
            Command::Completions { shell } => print_completions(shell),
        };
        done.map_or_else(|error| fail(&error, ExitCode::FAILURE), |()| ExitCode::SUCCESS)
    }
}

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "fullbook", &mut script);
    Ok(std::io::stdout().write_all(&script)?)
}

fn fail(error: &anyhow::Error, code: ExitCode) -> ExitCode {
    eprintln!("error: {error:#}");
    code
}

/// The context of a command that works on the books. Fails early, with the fix, if it cannot.
async fn open_books(mut settings: Settings) -> anyhow::Result<Context> {
    settings.database_url.allow_standby();
    let context = Context::new(settings, Clock::default());
    // Unlike the pool, a single connection says why it failed.
    let mut db = postgres::connect(context.settings.database_url.options()).await?;
    if let Some(wrong) = schema::check(&mut db).await? {
        anyhow::bail!(wrong);
    }
    time::read(&context, Duration::ZERO).await?;
    if let Some(warning) = time::ignored_time_zone(&context) {
        eprintln!("warning: {warning}");
    }
    Ok(context)
}
