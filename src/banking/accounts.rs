//! The platform's bank accounts. A file's account is looked up among them and never guessed,
//! because the lines of one account under two names would be credited twice.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, PgExecutor};
use utoipa::{PartialSchema, ToSchema, openapi};

use super::{lock, references::squeezed};
use crate::{
    access::audit::{self, Actor},
    ids::short_id,
    infra::Context,
    money::Currency,
    text::{Label, Text},
    web::{Changes, Code, CreateKey, Problem},
};

short_id!(AccountId, "bnk");

const MAX_ALIASES: usize = 100;
const MAX_ACCOUNTS: usize = 1000;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct BankAccount {
    pub id: AccountId,
    pub currency: Currency,
    /// Null while no file has named the account.
    #[schema(required)]
    pub number: Option<String>,
    #[schema(required)]
    pub holder: Option<String>,
    #[schema(required)]
    pub bic: Option<String>,
    /// The other ways in which files spell the number.
    pub aliases: Vec<String>,
}

#[derive(Deserialize, ToSchema, clap::Args)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"currency": "EUR", "number": "NL91ABNA0417164300", "aliases": ["417164300/001"]})))]
pub struct NewBankAccount {
    /// The account's currency. An account with several currencies is added once for each
    #[arg(long, value_name = "CODE")]
    pub currency: Currency,
    /// An IBAN or a domestic number
    #[arg(long)]
    #[schema(inline)]
    pub number: Label,
    /// Whose name the account is in
    #[arg(long)]
    #[schema(inline)]
    pub holder: Option<Label>,
    /// The bank's BIC
    #[arg(long)]
    #[schema(inline)]
    pub bic: Option<Text<11>>,
    /// Other ways in which files spell the number
    #[arg(long = "alias", value_name = "SPELLING")]
    #[schema(value_type = Option<Vec<String>>, max_items = 100)]
    pub aliases: Option<Vec<Label>>,
}

/// Any fields of a new account but its currency. `aliases` replaces the whole list.
#[derive(Deserialize)]
pub struct BankAccountChanges(pub Changes);

impl PartialSchema for BankAccountChanges {
    fn schema() -> openapi::RefOr<openapi::Schema> {
        Changes::schema_of::<NewBankAccount>()
    }
}

impl ToSchema for BankAccountChanges {}

impl BankAccount {
    fn new(id: AccountId, new: NewBankAccount) -> Self {
        let owned = |text: &Label| text.as_str().to_owned();
        Self {
            id,
            currency: new.currency,
            number: Some(owned(&new.number)),
            holder: new.holder.as_ref().map(owned),
            bic: new.bic.map(|bic| bic.as_str().to_uppercase()),
            aliases: new.aliases.iter().flatten().map(owned).unique().collect(),
        }
    }

    /// As a request would give them.
    fn fields(&self) -> serde_json::Value {
        let Self { currency, number, holder, bic, aliases, .. } = self;
        serde_json::json!({"currency": currency, "number": number, "holder": holder, "bic": bic, "aliases": aliases})
    }

    pub fn spellings(&self) -> impl Iterator<Item = &String> {
        self.number.iter().chain(&self.aliases)
    }

    pub fn is_called(&self, name: &str) -> bool {
        name == self.id.to_string()
            || self.spellings().any(|known| is_same_number(known, name, self.currency))
    }
}

impl std::fmt::Display for BankAccount {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} ({})", self.number.as_deref().unwrap_or("one without a number"), self.id)
    }
}

/// Spacing, letter case and a trailing currency code do not matter. And an IBAN is the same number
/// as the `bank code/number` that it consists of.
fn is_same_number(one: &str, other: &str, currency: Currency) -> bool {
    let bare = |name: &str| squeezed(name).trim_end_matches(currency.code()).to_owned();
    let is_iban_of = |iban: &str, domestic: &str| {
        let (iban, (bank, number)) = (bare(iban), domestic.split_once('/')?);
        let has_country = iban.starts_with(|c: char| c.is_ascii_alphabetic());
        let rest = iban.get(4..).filter(|_| has_country)?.strip_prefix(&squeezed(bank))?;
        (rest.trim_start_matches('0') == bare(number).trim_start_matches('0')).then_some(())
    };
    bare(one) == bare(other) || is_iban_of(one, other).or(is_iban_of(other, one)).is_some()
}

/// By id.
pub async fn all(db: impl PgExecutor<'_>) -> sqlx::Result<Vec<BankAccount>> {
    sqlx::query_as!(
        BankAccount,
        "SELECT id, currency, nullif(name, '') AS number, holder, bic, aliases FROM bank_accounts ORDER BY id"
    )
    .fetch_all(db)
    .await
}

pub async fn get(db: impl PgExecutor<'_>, id: AccountId) -> Result<BankAccount, Problem> {
    let found = all(db).await?.into_iter().find(|account| account.id == id);
    found.ok_or_else(|| Problem::not_found("bank account"))
}

pub async fn add(
    context: &Context,
    actor: Actor<'_>,
    new: NewBankAccount,
    key: CreateKey,
) -> Result<BankAccount, Problem> {
    let account = BankAccount::new(AccountId::random(), new);
    let mut tx = lock::exclusive(context).await?;
    if let Some(earlier) = key.claim(&mut tx, account.id, account.fields()).await? {
        return get(&mut *tx, earlier).await;
    }
    save(&mut tx, &account, true).await?;
    audit::record(&mut tx, actor, "bank_account.add", account.id, None, context.clock.now())
        .await?;
    tx.commit().await?;
    Ok(account)
}

pub async fn edit(
    context: &Context,
    actor: Actor<'_>,
    id: AccountId,
    BankAccountChanges(changes): BankAccountChanges,
) -> Result<BankAccount, Problem> {
    let mut tx = lock::exclusive(context).await?;
    let old = get(&mut *tx, id).await?;
    let account = BankAccount::new(id, changes.over(old.fields())?);
    if account.currency != old.currency {
        return Err(Problem::invalid("currency", "cannot change: add another account"));
    }
    save(&mut tx, &account, true).await?;
    audit::record(&mut tx, actor, "bank_account.edit", id, None, context.clock.now()).await?;
    tx.commit().await?;
    Ok(account)
}

/// Only an account without statements can be removed.
pub async fn remove(context: &Context, actor: Actor<'_>, id: AccountId) -> Result<(), Problem> {
    let mut tx = lock::exclusive(context).await?;
    get(&mut *tx, id).await?;
    if !delete_if_unused(&mut tx, id, true).await? {
        let detail = "The account has statements. Discard them, or merge it into another account.";
        return Err(Problem::new(Code::InvalidState, detail));
    }
    audit::record(&mut tx, actor, "bank_account.remove", id, None, context.clock.now()).await?;
    Ok(tx.commit().await?)
}

pub(super) async fn delete_if_unused(
    tx: &mut PgConnection,
    id: AccountId,
    even_if_registered: bool,
) -> sqlx::Result<bool> {
    let deleted = sqlx::query!(
        "DELETE FROM bank_accounts WHERE id = $1 AND ($2 OR NOT is_registered)
             AND NOT EXISTS (SELECT FROM statements WHERE account_id = $1)",
        id as _,
        even_if_registered
    );
    Ok(deleted.execute(tx).await?.rows_affected() > 0)
}

/// Inserts or updates it, unless another account could be the same one.
pub(super) async fn save(
    tx: &mut PgConnection,
    account: &BankAccount,
    is_registered: bool,
) -> Result<(), Problem> {
    if account.aliases.len() > MAX_ALIASES {
        return Err(Problem::invalid("aliases", format!("must be at most {MAX_ALIASES}")));
    }
    if let Some(name) = account.spellings().find(|name| squeezed(name).is_empty()) {
        let field = if account.number.as_ref() == Some(name) { "number" } else { "aliases" };
        return Err(Problem::invalid(field, "must hold letters or digits"));
    }
    let others = all(&mut *tx).await?.into_iter().filter(|other| other.id != account.id);
    for (count, other) in (1..).zip(others) {
        let shared = account.spellings().find(|name| other.is_called(name));
        let (code, detail) = match shared {
            _ if count >= MAX_ACCOUNTS => {
                (Code::InvalidState, format!("There can be at most {MAX_ACCOUNTS} bank accounts."))
            }
            _ if other.currency != account.currency => continue,
            Some(name) => (
                Code::AlreadyExists,
                format!(
                    "`{name}` already names the account {other}. If both are one account, merge them."
                ),
            ),
            None if other.number.is_none() => (
                Code::InvalidState,
                format!(
                    "The account {0} has no number yet, so it may be this one. Set its number first: `fullbook bank-accounts edit {0} --number …`, or PATCH /v1/bank-accounts/{0}.",
                    other.id
                ),
            ),
            None => continue,
        };
        return Err(Problem::new(code, detail));
    }
    sqlx::query!(
        "INSERT INTO bank_accounts (id, currency, name, holder, bic, aliases, is_registered)
         VALUES ($1, $2, coalesce($3, ''), $4, $5, $6, $7)
         ON CONFLICT (id) DO UPDATE SET name = excluded.name, holder = $4, bic = $5, aliases = $6, is_registered = $7",
        account.id as _,
        account.currency as _,
        account.number,
        account.holder,
        account.bic,
        &account.aliases,
        is_registered,
    )
    .execute(tx)
    .await?;
    Ok(())
}

/// Which of the registered accounts a statement is about.
pub enum Lookup<'a> {
    Known(&'a BankAccount),
    /// The currency's only account has no number yet, and takes the statement's.
    Unnumbered(&'a BankAccount),
    /// The statement names none, and its currency has several.
    Ambiguous,
    Unknown,
}

/// A statement that names no account is about its currency's only one.
pub fn look_up<'a>(
    accounts: &'a [BankAccount],
    currency: Currency,
    name: Option<&str>,
) -> Lookup<'a> {
    let known = accounts.iter().filter(|account| account.currency == currency).collect_vec();
    let name = name.filter(|name| !squeezed(name).is_empty());
    if let Some(account) = name.and_then(|name| known.iter().find(|it| it.is_called(name))) {
        return Lookup::Known(account);
    }
    match (name, known.as_slice()) {
        (None, [only]) => Lookup::Known(only),
        (None, [_, _, ..]) => Lookup::Ambiguous,
        (Some(_), [only]) if only.number.is_none() => Lookup::Unnumbered(only),
        _ => Lookup::Unknown,
    }
}

/// Finds the account of each statement of one file.
pub(super) struct Resolver {
    accounts: Vec<BankAccount>,
    /// The currencies that had an account before this file.
    established: Vec<Currency>,
}

impl Resolver {
    pub async fn load(tx: &mut PgConnection) -> sqlx::Result<Self> {
        let accounts = all(tx).await?;
        Ok(Self {
            established: accounts.iter().map(|account| account.currency).collect(),
            accounts,
        })
    }

    /// A currency's first file opens its accounts.
    pub async fn resolve(
        &mut self,
        tx: &mut PgConnection,
        currency: Currency,
        name: Option<&str>,
    ) -> Result<AccountId, Problem> {
        let name = name.filter(|name| !squeezed(name).is_empty());
        let known = self.accounts.iter().filter(|account| account.currency == currency);
        let known = known.collect_vec();
        let list = || known.iter().join(", ");
        let id = match (look_up(&self.accounts, currency, name), name, known.as_slice()) {
            (Lookup::Known(account), ..) => return Ok(account.id),
            (Lookup::Ambiguous, ..) => {
                let detail = format!(
                    "the file names no account, and there are several in {currency}: pass --account with one of {}",
                    list()
                );
                return Err(Problem::invalid("body", detail));
            }
            (Lookup::Unnumbered(only), ..) => only.id,
            (_, Some(name), [first, ..]) if self.established.contains(&currency) => {
                // Letters and digits only, so that the commands are safe to paste.
                let spelling = squeezed(name);
                let id = if known.len() == 1 { first.id.to_string() } else { "ID".into() };
                let detail = format!(
                    "the account {name:?} is not registered. The accounts in {currency} are {}. If it is one of them, run `fullbook bank-accounts edit {id} --add-alias {spelling}`, or add it to `aliases` with PATCH /v1/bank-accounts/{id}. If it is a new account, run `fullbook bank-accounts add --currency {currency} --number {spelling}`, or POST /v1/bank-accounts",
                    list()
                );
                return Err(Problem::invalid("body", detail));
            }
            _ => AccountId::random(),
        };
        let number = name.map(str::to_owned);
        let account =
            BankAccount { id, currency, number, holder: None, bic: None, aliases: vec![] };
        save(tx, &account, false).await?;
        self.accounts = all(tx).await?;
        Ok(id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_spellings_are_one_number_only_if_they_have_the_same_parts() {
        let same = |one, other| is_same_number(one, other, "EUR".parse().unwrap());
        assert!(same("10020030/1234567", "DE02 1002 0030 0001 2345 67"));
        assert!(same("DE02100200300001234567", "de02100200300001234567/EUR"));
        assert!(!same("10020030/1234567", "50010517/1234567"));
        assert!(!same("50010517/1234567", "DE02100200300001234567"));
        assert!(!same("10020030/234567", "DE02100200300001234567"));
        assert!(!same("1234567", "DE02100200300001234567"));
    }
}
