//! The platform's bank accounts.

use anyhow::bail;
use clap::Subcommand;
use itertools::Itertools;
use serde_json::json;

use super::{open_books, output::print};
use crate::{
    access::audit::Actor,
    banking::{
        accounts::{self, BankAccount, NewBankAccount},
        merge::{self, Merge, MergeRequest},
    },
    infra::{Context, Settings},
    text::Reason,
    web::CreateKey,
};

#[derive(clap::Args)]
pub struct BankAccounts {
    #[command(subcommand)]
    action: Action,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Action {
    /// List the accounts with their aliases
    List(Settings),
    /// Register a further account
    Add {
        #[command(flatten)]
        new: NewBankAccount,
        #[command(flatten)]
        settings: Settings,
    },
    /// Change an account, or add a way in which files spell its number
    Edit {
        /// The account's id, number or alias
        account: String,
        #[arg(long)]
        number: Option<String>,
        #[arg(long)]
        holder: Option<String>,
        #[arg(long)]
        bic: Option<String>,
        #[arg(long, value_name = "SPELLING")]
        add_alias: Vec<String>,
        #[arg(long, value_name = "SPELLING")]
        remove_alias: Vec<String>,
        #[command(flatten)]
        settings: Settings,
    },
    /// Remove an account that has no statements
    Remove {
        /// The account's id, number or alias
        account: String,
        #[command(flatten)]
        settings: Settings,
    },
    /// Merge two names of one account, and take back the lines that counted twice
    Merge {
        /// The id, number or alias of the account that goes
        account: String,
        /// The account that stays
        #[arg(long, value_name = "ACCOUNT")]
        into: String,
        /// Goes into the audit log
        #[arg(long, default_value = "One bank account had two names")]
        reason: Reason,
        /// Only list the doubled lines
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        settings: Settings,
    },
}

impl BankAccounts {
    pub async fn run(self) -> anyhow::Result<()> {
        let (json, actor) = (self.json, Actor::CommandLine);
        match self.action {
            Action::List(settings) => {
                let all = accounts::all(&open_books(settings).await?.db).await?;
                print(json, &all, |all| all.iter().map(describe).join("\n"))
            }
            Action::Add { new, settings } => print(
                json,
                &accounts::add(&open_books(settings).await?, actor, new, CreateKey::default())
                    .await?,
                describe,
            ),
            Action::Edit { account, number, holder, bic, add_alias, remove_alias, settings } => {
                let context = open_books(settings).await?;
                let old = find(&context, &account).await?;
                let aliases = old.aliases.iter().chain(&add_alias);
                let changes = serde_json::from_value(json!({
                    "number": number.or(old.number),
                    "holder": holder.or(old.holder),
                    "bic": bic.or(old.bic),
                    "aliases": aliases.filter(|alias| !remove_alias.contains(alias)).collect_vec(),
                }))?;
                print(json, &accounts::edit(&context, actor, old.id, changes).await?, describe)
            }
            Action::Remove { account, settings } => {
                let context = open_books(settings).await?;
                Ok(accounts::remove(&context, actor, find(&context, &account).await?.id).await?)
            }
            Action::Merge { account, into, reason, dry_run, settings } => {
                let context = open_books(settings).await?;
                let (from, into) =
                    (find(&context, &account).await?.id, find(&context, &into).await?.id);
                let request = MergeRequest { into, reason, dry_run: Some(dry_run) };
                print(json, &merge::merge(&context, actor, from, request).await?, describe_merge)
            }
        }
    }
}

async fn find(context: &Context, name: &str) -> anyhow::Result<BankAccount> {
    let all = accounts::all(&context.db).await?;
    match all.into_iter().filter(|account| account.is_called(name)).at_most_one() {
        Ok(Some(account)) => Ok(account),
        Ok(None) => bail!("no bank account is called {name:?}: see `fullbook bank-accounts list`"),
        Err(_) => bail!("{name:?} is an account in several currencies: give the id of one"),
    }
}

fn describe(account: &BankAccount) -> String {
    let number = account.number.as_deref().unwrap_or("(no number yet)");
    let aliases = account.aliases.iter().map(|alias| format!("  alias {alias}")).join("");
    format!("{}  {}  {number}{aliases}", account.id, account.currency)
}

fn describe_merge(Merge { dry_run, account, doubled_lines }: &Merge) -> String {
    let rows = doubled_lines.iter().map(|line| {
        let state = if line.credited { "credited" } else { line.status.into() };
        let party = line.party_id.map(|party| party.to_string()).unwrap_or_default();
        let amount = line.amount.to_string();
        format!(
            "{}  {amount:>15} {}  {state:<9}  {party:<20}  {}\n",
            line.booked_on, line.currency, line.reference
        )
    });
    let outcome = if *dry_run { "Nothing was changed" } else { "They were undone and deleted" };
    let count = doubled_lines.len();
    format!("{}Doubled lines: {count}. {outcome}.\n{}", rows.collect::<String>(), describe(account))
}
