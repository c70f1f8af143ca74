//! The books as of a business day: trial balances, wallets' balances, and closing the day.

pub mod closed_days;
mod http;
pub mod totals;

pub use http::routes;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    access::audit::Actor,
    clock::Day,
    ids::PartyId,
    infra::{Context, postgres::allow_long_transaction},
    ledger::days::{self, DayError},
    money::{Currency, Money},
    parties,
    text::Reason,
    web::{Code, Problem},
};

impl Day {
    pub fn today(context: &Context) -> Self {
        Self(context.today())
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct TrialBalance {
    /// It counts every transfer up to the end of this day.
    pub as_of: Day,
    /// Whether these figures are final.
    pub closed: bool,
    pub accounts: Vec<AccountTotal>,
}

/// One kind of account in one currency. Each currency's balances add up to zero.
#[derive(Debug, Serialize, ToSchema)]
pub struct AccountTotal {
    pub currency: Currency,
    pub account: String,
    pub debits: String,
    pub credits: String,
    /// Credits less debits.
    pub balance: String,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct WalletAsOf {
    pub currency: Currency,
    pub available: Money,
    pub held: Money,
    /// What the party owes the platform.
    pub debt: Money,
}

pub async fn trial_balance(context: &Context, as_of: Day) -> sqlx::Result<TrialBalance> {
    let mut tx = context.db.begin().await?;
    allow_long_transaction(&mut tx).await?;
    let closed = days::is_closed(&mut *tx, as_of).await?;
    let accounts = sqlx::query_as!(
        AccountTotal,
        r#"WITH kept AS (SELECT currency, account, debits, credits FROM closed_balances WHERE day = $1)
           SELECT currency AS "currency!: _", finance.account_kind(account::text) AS "account!",
               finance.major(debits, decimals)::text AS "debits!", finance.major(credits, decimals)::text AS "credits!",
               finance.major(credits - debits, decimals)::text AS "balance!"
           FROM (TABLE kept UNION ALL SELECT * FROM account_totals($1) WHERE NOT EXISTS (TABLE kept)) totals
           JOIN currencies ON code = currency ORDER BY code, 2"#,
        as_of.0,
    )
    .fetch_all(&mut *tx)
    .await?;
    Ok(TrialBalance { as_of, closed, accounts })
}

/// Closes `day` and every day before it, and keeps its trial balance. Safe to repeat.
pub async fn close(
    context: &Context,
    actor: Actor<'_>,
    day: Day,
    reason: Option<&Reason>,
) -> Result<TrialBalance, Problem> {
    days::close(context, actor, day, reason).await.map_err(|error| match error {
        DayError::Database(error) => error.into(),
        refusal => Problem::new(Code::InvalidState, refusal.to_string()),
    })?;
    // A transaction that began before the day was closed may still post into it.
    totals::wait_for_writers(&context.db).await?;
    let mut tx = context.db.begin().await?;
    allow_long_transaction(&mut tx).await?;
    sqlx::query!(
        "INSERT INTO closed_balances SELECT $1, * FROM account_totals($1)
         WHERE NOT EXISTS (SELECT FROM closed_balances WHERE day = $1) ON CONFLICT DO NOTHING",
        day.0,
    )
    .execute(&mut *tx)
    .await?;
    tx.commit().await?;
    Ok(trial_balance(context, day).await?)
}

/// A party's wallets at the end of a day.
pub async fn wallets_as_of(
    context: &Context,
    party: PartyId,
    as_of: Day,
) -> Result<Vec<WalletAsOf>, Problem> {
    parties::get(&context.db, party).await?;
    let wallets = sqlx::query!(
        r#"SELECT w.currency, coalesce(available_after, 0) AS "available!", coalesce(held_after, 0) AS "held!", (
                   SELECT coalesce(sum(CASE debit WHEN 'debt' THEN amount ELSE -amount END), 0)::bigint FROM transfers
                   WHERE party_id = $1 AND currency = w.currency AND posted_at < $2 AND 'debt' IN (debit, credit)
               ) AS "debt!"
           FROM wallets w LEFT JOIN last_transfer_before($1, w.currency, $2) ON true
           WHERE w.party_id = $1 ORDER BY 1"#,
        party as _,
        context.clock.calendar().end_of(as_of.0),
    )
    .map(|row| WalletAsOf {
        currency: row.currency,
        available: row.currency.money(row.available),
        held: row.currency.money(row.held),
        debt: row.currency.money(row.debt),
    });
    Ok(wallets.fetch_all(&context.db).await?)
}
