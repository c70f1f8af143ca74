//! The books as of a business day: trial balances, wallets' balances, and closing the day.

mod http;
pub mod totals;

pub use http::routes;
use serde::Serialize;
use sqlx::PgConnection;
use utoipa::ToSchema;

use crate::{
    access::audit::{self, Actor},
    clock::{DateTime, Day},
    ids::PartyId,
    infra::{Context, postgres::allow_long_transaction},
    money::{Currency, Minor, Money},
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
#[derive(Debug, Serialize, ToSchema, sqlx::FromRow)]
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

/// The totals of each account at the end of day `$1` in time zone `$2`.
macro_rules! account_totals {
    () => {
        "SELECT currency, side.account, sum(side.debits) AS debits, sum(side.credits) AS credits
         FROM (
             SELECT currency, debit, credit, amount FROM daily_totals
             WHERE day <= $1 AND (SELECT time_zone = $2 FROM totals_mark)
             UNION ALL
             SELECT currency, debit, credit, sum(amount) FROM transfers
             WHERE id > (SELECT CASE time_zone WHEN $2 THEN last_transfer_id ELSE 0 END FROM totals_mark)
                 AND id <= (SELECT max(id) FROM transfers) AND posted_at < (SELECT end_of_day($1, $2))
             GROUP BY 1, 2, 3
         ) t, LATERAL (VALUES (debit, amount, 0), (credit, 0, amount)) AS side (account, debits, credits)
         GROUP BY 1, 2"
    };
}

pub async fn trial_balance(context: &Context, as_of: Day) -> sqlx::Result<TrialBalance> {
    let mut tx = context.db.begin().await?;
    allow_long_transaction(&mut tx).await?;
    let closed = is_closed(&mut tx, as_of).await?;
    let accounts = sqlx::query_as(concat!(
        "WITH kept AS (SELECT currency, account, debits, credits FROM closed_balances WHERE day = $1)
         SELECT currency, finance.account_kind(account::text) AS account, finance.major(debits, decimals)::text AS debits,
             finance.major(credits, decimals)::text AS credits, finance.major(credits - debits, decimals)::text AS balance
         FROM (TABLE kept UNION ALL SELECT * FROM (",
        account_totals!(),
        ") live WHERE NOT EXISTS (TABLE kept)) totals JOIN currencies ON code = currency ORDER BY 1, 2"
    ))
    .bind(as_of)
    .bind(context.settings.time_zone.name())
    .fetch_all(&mut *tx)
    .await?;
    Ok(TrialBalance { as_of, closed, accounts })
}

async fn is_closed(tx: &mut PgConnection, day: Day) -> sqlx::Result<bool> {
    sqlx::query_scalar("SELECT EXISTS (SELECT FROM closed_days WHERE day >= $1)")
        .bind(day)
        .fetch_one(tx)
        .await
}

/// Closes `day` and every day before it, and keeps its trial balance. Safe to repeat.
pub async fn close(
    context: &Context,
    actor: Actor<'_>,
    day: Day,
    reason: Option<&Reason>,
) -> Result<TrialBalance, Problem> {
    let (now, zone) = (context.clock.now(), context.settings.time_zone.name());
    if day >= Day::today(context) {
        return Err(Problem::new(
            Code::InvalidState,
            format!("{day} has not ended yet in {zone}."),
        ));
    }
    // From this commit on, the ledger posts nothing into the day, whatever a node's clock says.
    let mut tx = context.db.begin().await?;
    let closed = sqlx::query(
        "INSERT INTO closed_days VALUES ($1, end_of_day($1, $2), $3) ON CONFLICT DO NOTHING",
    )
    .bind(day)
    .bind(zone)
    .bind(now)
    .execute(&mut *tx)
    .await?;
    if closed.rows_affected() > 0 {
        audit::record(&mut tx, actor, "day.close", day, reason, now).await?;
    }
    tx.commit().await?;

    totals::wait_for_writers(&context.db).await?;
    let mut tx = context.db.begin().await?;
    allow_long_transaction(&mut tx).await?;
    sqlx::query(concat!(
        "INSERT INTO closed_balances SELECT $1, * FROM (",
        account_totals!(),
        ") totals WHERE NOT EXISTS (SELECT FROM closed_balances WHERE day = $1) ON CONFLICT DO NOTHING"
    ))
    .bind(day)
    .bind(zone)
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
    let end: DateTime = sqlx::query_scalar("SELECT end_of_day($1, $2)")
        .bind(as_of)
        .bind(context.settings.time_zone.name())
        .fetch_one(&context.db)
        .await?;
    let rows: Vec<(Currency, Minor, Minor, Minor)> = sqlx::query_as(
        "SELECT w.currency, coalesce(available_after, 0), coalesce(held_after, 0), CASE WHEN d.amount IS NULL THEN 0 ELSE (
                 SELECT coalesce(sum(CASE debit WHEN 'debt' THEN amount ELSE -amount END), 0)::bigint
                 FROM transfers WHERE party_id = $1 AND currency = w.currency AND posted_at < $2 AND 'debt' IN (debit, credit)
             ) END
         FROM wallets w LEFT JOIN debts d USING (party_id, currency)
             LEFT JOIN last_transfer_before($1, w.currency, $2) ON true
         WHERE w.party_id = $1 ORDER BY 1",
    )
    .bind(party)
    .bind(end)
    .fetch_all(&context.db)
    .await?;
    let wallets = rows.into_iter().map(|(currency, available, held, debt)| WalletAsOf {
        currency,
        available: currency.money(available),
        held: currency.money(held),
        debt: currency.money(debt),
    });
    Ok(wallets.collect())
}
