//! Money on its way from a wallet to its party's bank. A request sets it aside under the same wallet
//! lock that bids take, so the two can never spend the same money.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};
use sqlx::{FromRow, PgConnection, PgExecutor, QueryBuilder, Row, postgres::PgRow};
use utoipa::ToSchema;

use super::payout_accounts::{self, PayoutAccountId};
use crate::{
    access::{
        Quota,
        audit::{self, Actor},
    },
    clock::DateTime,
    events::{self, Event},
    ids::{PartyId, long_id},
    infra::{Context, postgres::column},
    ledger::{self, Posting, Transfer},
    money::{Amount, Currency, Money},
    parties, pauses,
    text::Reason,
    web::{Code, Limit, Page, Problem, amount_field},
};

const UNPAID: Quota = Quota {
    most: 100,
    of: "withdrawals that wait to be paid",
    advice: "Wait until the platform has paid one.",
};

long_id!(WithdrawalId, "wdr");

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "withdrawal_status", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum WithdrawalStatus {
    Requested,
    Paid,
    Failed,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewWithdrawal {
    pub amount: Amount,
    pub currency: Currency,
    pub payout_account_id: PayoutAccountId,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Withdrawal {
    pub id: WithdrawalId,
    pub party_id: PartyId,
    pub status: WithdrawalStatus,
    pub amount: Money,
    pub currency: Currency,
    pub payout_account_id: PayoutAccountId,
    pub holder: String,
    pub account_number: String,
    /// Do not send it: payouts are paused, its party is suspended or in debt, or its account was removed.
    pub on_hold: bool,
    /// The bank's, once paid.
    #[schema(required)]
    pub reference: Option<String>,
    /// Why it failed.
    #[schema(required)]
    pub reason: Option<String>,
    pub created_at: DateTime,
    #[schema(required)]
    pub settled_at: Option<DateTime>,
}

macro_rules! select_withdrawals {
    ($rest:literal) => {
        concat!(
            "SELECT w.*, a.holder, a.account_number, status = 'requested' AND
                 (a.removed_at IS NOT NULL OR (SELECT suspended FROM parties WHERE id = w.party_id)
                     OR EXISTS (SELECT FROM debts d WHERE (d.party_id, d.currency) = (w.party_id, w.currency) AND d.amount > 0)
                     OR EXISTS (SELECT FROM pauses WHERE activity = 'payouts')) AS on_hold
             FROM withdrawals w JOIN payout_accounts a ON a.id = w.payout_account_id ",
            $rest
        )
    };
}

impl FromRow<'_, PgRow> for Withdrawal {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let currency: Currency = row.try_get("currency")?;
        Ok(Self {
            id: row.try_get("id")?,
            party_id: row.try_get("party_id")?,
            status: row.try_get("status")?,
            amount: currency.money(row.try_get("amount")?),
            currency,
            payout_account_id: row.try_get("payout_account_id")?,
            holder: row.try_get("holder")?,
            account_number: row.try_get("account_number")?,
            on_hold: row.try_get("on_hold")?,
            reference: row.try_get("reference")?,
            reason: row.try_get("reason")?,
            created_at: row.try_get("created_at")?,
            settled_at: row.try_get("settled_at")?,
        })
    }
}

impl Withdrawal {
    /// Empties what was set aside, once it is paid or has failed.
    pub fn settlement(&self) -> Transfer {
        if self.status == WithdrawalStatus::Failed {
            Transfer::withdrawal_failed(self.party_id, self.amount, self.id.0)
        } else {
            Transfer::withdrawal_paid(self.amount, self.id.0)
        }
    }

    pub fn event(&self) -> Event {
        Event::new(&format!("withdrawal.{}", self.status), self).for_parties([self.party_id])
    }
}

/// Sets the money aside, once for each idempotency `key`.
pub async fn request(
    context: &Context,
    party: PartyId,
    key: &str,
    new: NewWithdrawal,
) -> Result<Withdrawal, Problem> {
    let (id, now) = (WithdrawalId::derive(party, party, key), context.clock.now());
    let amount = new.currency.money(amount_field("amount", new.amount, new.currency)?);
    let mut tx = context.db.begin().await?;
    // A repeat waits here for the first attempt, and then finds it.
    let mut posting = Posting::open(&mut tx, vec![(party, amount.currency)]).await?;
    if let Some(earlier) = find(&mut *tx, id).await? {
        let same = earlier.amount == amount && earlier.payout_account_id == new.payout_account_id;
        return if same { Ok(earlier) } else { Err(Code::IdempotencyKeyReused.into()) };
    }
    pauses::refuse_paused_payouts(&mut *tx).await?;
    if parties::get(&mut *tx, party).await?.suspended {
        return Err(Code::PartySuspended.into());
    }
    if !payout_accounts::of_party(&mut *tx, party)
        .await?
        .iter()
        .any(|account| account.id == new.payout_account_id)
    {
        return Err(Problem::invalid(
            "payout_account_id",
            "must be one of this party's payout accounts",
        ));
    }
    let count = sqlx::query_scalar!(
        "SELECT count(*) FROM withdrawals WHERE party_id = $1 AND settled_at IS NULL",
        party as _,
    );
    UNPAID.check(&mut tx, party, count).await?;
    let inserted = sqlx::query(
        "INSERT INTO withdrawals (id, party_id, payout_account_id, currency, amount, created_at)
         VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING",
    )
    .bind(id)
    .bind(party)
    .bind(new.payout_account_id)
    .bind(amount.currency)
    .bind(amount.minor)
    .bind(now)
    .execute(&mut *tx)
    .await?;
    if inserted.rows_affected() == 0 {
        // Only a request in another currency, and so under another lock, can have got in between.
        return Err(Code::IdempotencyKeyReused.into());
    }
    let withdrawal = get(&mut *tx, id).await?;
    posting.add(Transfer::withdrawal(party, amount, id.0))?;
    posting.write(&mut tx, now).await?;
    events::record(&mut tx, &[withdrawal.event()], now).await?;
    tx.commit().await?;
    Ok(withdrawal)
}

/// What the bank did with a withdrawal.
#[derive(Clone, Copy)]
pub enum Outcome<'a> {
    Paid {
        reference: Option<&'a str>,
    },
    /// The money returns to the wallet.
    Failed {
        reason: &'a Reason,
    },
}

/// Settles by hand. Safe to repeat. A suspended party is not paid this way: if the money has left
/// all the same, the bank's statement settles it.
pub async fn settle(
    context: &Context,
    actor: Actor<'_>,
    id: WithdrawalId,
    outcome: Outcome<'_>,
) -> Result<Withdrawal, Problem> {
    let mut tx = context.db.begin().await?;
    let Withdrawal { party_id, status, .. } = get(&mut *tx, id).await?;
    if matches!((status, outcome), (WithdrawalStatus::Requested, Outcome::Paid { .. }))
        && parties::get(&mut *tx, party_id).await?.suspended
    {
        return Err(Problem::new(Code::InvalidState, "A suspended party cannot be paid."));
    }
    let now = context.clock.now();
    let (reference, failure) = match outcome {
        Outcome::Paid { reference } => (reference, None),
        Outcome::Failed { reason } => (None, Some(reason)),
    };
    let changed = mark_settled(&mut tx, actor, &[(id, reference)], failure, now).await?;
    ledger::post(&mut tx, &column(&changed, Withdrawal::settlement), now).await?;
    let withdrawal = get(&mut *tx, id).await?;
    events::record(&mut tx, &column(&changed, Withdrawal::event), now).await?;
    tx.commit().await?;
    Ok(withdrawal)
}

/// Marks withdrawals as paid under the bank's references, or as failed for a reason. Returns those
/// that were not so already; the caller posts their settlements and records their events.
pub async fn mark_settled(
    tx: &mut PgConnection,
    actor: Actor<'_>,
    references: &[(WithdrawalId, Option<&str>)],
    failure: Option<&Reason>,
    now: DateTime,
) -> Result<Vec<Withdrawal>, Problem> {
    let (status, action) = match failure {
        None => (WithdrawalStatus::Paid, "withdrawal.pay"),
        Some(_) => (WithdrawalStatus::Failed, "withdrawal.fail"),
    };
    let ids = column(references, |each| each.0.0);
    let changed: Vec<WithdrawalId> = sqlx::query_scalar(
        "UPDATE withdrawals w SET status = $3, reference = given.reference, reason = $4, settled_at = $5
         FROM unnest($1::uuid[], $2::text[]) AS given (id, reference)
         WHERE w.id = given.id AND w.status = 'requested' RETURNING w.id",
    )
    .bind(&ids)
    .bind(column(references, |each| each.1))
    .bind(status)
    .bind(failure.map(Reason::as_str))
    .bind(now)
    .fetch_all(&mut *tx)
    .await?;
    let mut withdrawals: Vec<Withdrawal> =
        sqlx::query_as(select_withdrawals!("WHERE w.id = ANY($1)"))
            .bind(&ids)
            .fetch_all(&mut *tx)
            .await?;
    if let Some(other) = withdrawals.iter().find(|each| each.status != status) {
        let detail = format!("The withdrawal {} is already `{}`.", other.id, other.status);
        return Err(Problem::new(Code::InvalidState, detail));
    }
    let subjects = column(&changed, ToString::to_string);
    audit::record_each(tx, actor, action, subjects, failure, now).await?;
    let changed: HashSet<WithdrawalId> = changed.into_iter().collect();
    withdrawals.retain(|each| changed.contains(&each.id));
    Ok(withdrawals)
}

pub async fn get(db: impl PgExecutor<'_>, id: WithdrawalId) -> Result<Withdrawal, Problem> {
    find(db, id).await?.ok_or_else(|| Problem::not_found("withdrawal"))
}

async fn find(db: impl PgExecutor<'_>, id: WithdrawalId) -> sqlx::Result<Option<Withdrawal>> {
    sqlx::query_as(select_withdrawals!("WHERE w.id = $1")).bind(id).fetch_optional(db).await
}

/// Withdrawals from the newest back, beginning after `before`.
pub async fn newest(
    db: impl PgExecutor<'_>,
    party: Option<PartyId>,
    status: Option<WithdrawalStatus>,
    before: Option<(DateTime, WithdrawalId)>,
    limit: Limit,
) -> sqlx::Result<Page<Withdrawal>> {
    let mut query = QueryBuilder::new(select_withdrawals!("WHERE true"));
    if let Some(party) = party {
        query.push(" AND w.party_id = ").push_bind(party);
    }
    if let Some(status) = status {
        query.push(" AND status = ").push_bind(status);
    }
    if let Some((time, id)) = before {
        query
            .push(" AND (w.created_at, w.id) < (")
            .push_bind(time)
            .push(", ")
            .push_bind(id)
            .push(")");
    }
    query.push(" ORDER BY w.created_at DESC, w.id DESC LIMIT ").push_bind(limit.to_fetch());
    let withdrawals = query.build_query_as().fetch_all(db).await?;
    Ok(Page::of(withdrawals, limit, |each: &Withdrawal| (each.created_at, each.id)))
}
