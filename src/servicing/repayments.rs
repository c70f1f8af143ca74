//! Payments on a loan, all from its borrower's wallet, each once for its idempotency key.

use serde::{Deserialize, Serialize};
use sqlx::{FromRow, PgConnection, Row, postgres::PgRow};
use utoipa::ToSchema;

use super::{distribution::distribute, loans, portfolios, store};
use crate::{
    access::{Caller, Staff, audit},
    clock::DateTime,
    events::{self, Event},
    ids::{ListingId, PartyId, long_id},
    infra::Context,
    ledger,
    listings::{self, Listing, Status},
    money::{Amount, Currency, Money},
    schedule, wallets,
    web::{Code, Limit, Page, Problem, amount_field},
};

long_id!(RepaymentId, "rep");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema, sqlx::Type, strum::Display)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "repayment_kind", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RepaymentKind {
    Repayment,
    /// Ends the loan early, with interest to that day.
    Payoff,
    /// Paid after a write-off.
    Recovery,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRepayment {
    /// In the loan's currency.
    pub amount: Amount,
}

#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
#[schema(as = LoanRepayment)]
pub struct RepaymentView {
    pub id: RepaymentId,
    pub listing_id: ListingId,
    pub kind: RepaymentKind,
    pub currency: Currency,
    pub amount: Money,
    pub principal: Money,
    pub interest: Money,
    /// The part of `interest` that the platform kept.
    pub servicing_fee: Money,
    pub created_at: DateTime,
}

impl FromRow<'_, PgRow> for RepaymentView {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let currency: Currency = row.try_get("currency")?;
        let money = |column: &str| row.try_get(column).map(|minor| currency.money(minor));
        Ok(Self {
            id: row.try_get("id")?,
            listing_id: row.try_get("listing_id")?,
            kind: row.try_get("kind")?,
            currency,
            amount: money("amount")?,
            principal: money("principal")?,
            interest: money("interest")?,
            servicing_fee: money("servicing_fee")?,
            created_at: row.try_get("created_at")?,
        })
    }
}

/// Who asks for a payment, and of which sort.
#[derive(Clone, Copy)]
pub enum Order<'a> {
    /// The borrower pays instalments in order. After a write-off, that is a recovery.
    Repay(PartyId),
    /// The borrower pays exactly today's payoff quote.
    PayOff(PartyId),
    /// Staff pass on what has been collected for a written-off loan.
    Recover(&'a Staff),
}

impl Order<'_> {
    /// A key is scoped to its caller and its path.
    fn repayment_id(self, listing: ListingId, key: &str) -> RepaymentId {
        match self {
            Self::Repay(borrower) => RepaymentId::derive(borrower, listing, key),
            Self::PayOff(borrower) => {
                RepaymentId::derive(borrower, format!("{listing}/payoff"), key)
            }
            Self::Recover(staff) => RepaymentId::derive(staff.id, listing, key),
        }
    }

    fn kind_on(self, listing: &Listing) -> Result<RepaymentKind, Problem> {
        match (self, listing.status) {
            (Self::Repay(_), Status::Repaying) => Ok(RepaymentKind::Repayment),
            (Self::PayOff(_), Status::Repaying) => Ok(RepaymentKind::Payoff),
            (Self::Repay(_) | Self::Recover(_), Status::WrittenOff) => Ok(RepaymentKind::Recovery),
            (Self::Repay(_), _) => Err(listing.cannot_be("paid towards")),
            (Self::PayOff(_), _) => Err(listing.cannot_be("paid off")),
            (Self::Recover(_), _) => Err(listing.cannot_be("recovered")),
        }
    }
}

pub async fn pay(
    context: &Context,
    order: Order<'_>,
    listing_id: ListingId,
    key: &str,
    amount: Amount,
) -> Result<RepaymentView, Problem> {
    let mut tx = context.db.begin().await?;
    let listing = match order {
        Order::Repay(borrower) | Order::PayOff(borrower) => {
            listings::store::lock_own(&mut tx, listing_id, borrower).await?
        }
        Order::Recover(_) => listings::store::lock(&mut tx, listing_id).await?,
    };
    let (id, currency) = (order.repayment_id(listing_id, key), listing.terms.currency);
    let amount = currency.money(amount_field("amount", amount, currency)?);
    if let Some(earlier) = find(&mut tx, id, currency).await? {
        return if earlier.amount == amount {
            Ok(earlier)
        } else {
            Err(Code::IdempotencyKeyReused.into())
        };
    }
    let kind = order.kind_on(&listing)?;

    let (now, today) = (context.clock.now(), context.today());
    let mut plan = store::plan(&mut tx, listing_id).await?;
    if kind == RepaymentKind::Payoff {
        plan.stop_interest(today);
    }
    let owed = currency.money(plan.owed().total());
    if kind == RepaymentKind::Payoff && amount != owed {
        return Err(Problem::invalid(
            "amount",
            format!("must be today's payoff quote, {owed} {currency}"),
        ));
    } else if amount.minor > owed.minor {
        return Err(Problem::invalid(
            "amount",
            format!("must not be more than is owed, {owed} {currency}"),
        ));
    }
    // The ledger has the last word. Asking first keeps an empty wallet from locking all the others.
    let standings = wallets::standings(&mut *tx, &[(listing.borrower_id, currency)]).await?;
    if standings.iter().any(|standing| standing.available < amount.minor) {
        return Err(Code::InsufficientFunds.into());
    }

    store::allow_time_for_bids(&mut tx, listing_id).await?;
    let paid = plan.pay(amount.minor, today);
    let repayment = RepaymentView {
        id,
        listing_id,
        kind,
        currency,
        amount,
        principal: currency.money(paid.principal),
        interest: currency.money(paid.interest),
        servicing_fee: currency
            .money(schedule::percent_of(paid.interest, listing.servicing_fee.value())),
        created_at: now,
    };
    let holdings = portfolios::lock_large_holdings(&mut tx, listing_id).await?;
    insert(&mut tx, &repayment).await?;
    store::save_plan(&mut tx, listing_id, &plan).await?;
    let (transfers, credited) = distribute(&mut tx, listing.borrower_id, &repayment).await?;
    portfolios::follow(&mut tx, listing_id, &holdings).await?;
    // Last, because the investors' bids on other listings wait while their wallets are locked.
    ledger::post(&mut tx, &transfers, now).await?;

    let parties = credited.into_iter().chain([listing.borrower_id]);
    let mut news = vec![
        Event::new("repayment.received", &repayment).on_listing(listing_id).for_parties(parties),
    ];
    if amount == owed && listing.status == Status::Repaying {
        news.push(
            listings::store::set_status(&mut tx, listing_id, Status::Repaid)
                .await?
                .event("listing.repaid"),
        );
    }
    if let Order::Recover(staff) = order {
        audit::record(&mut tx, staff, "listing.recover", id, None, now).await?;
    }
    events::record(&mut tx, &news, now).await?;
    tx.commit().await?;
    Ok(repayment)
}

/// A loan's payments from the newest back, beginning after `before`.
pub async fn newest(
    context: &Context,
    caller: &Caller,
    listing_id: ListingId,
    before: Option<(DateTime, RepaymentId)>,
    limit: Limit,
) -> Result<Page<RepaymentView>, Problem> {
    let mut db = context.db.acquire().await?;
    let listing = loans::listing_for(&mut db, caller, listing_id).await?;
    let repayments = sqlx::query_as(
        "SELECT *, $2 AS currency FROM repayments
         WHERE listing_id = $1 AND (created_at, id) < (coalesce($3, 'infinity'), $4)
         ORDER BY created_at DESC, id DESC LIMIT $5",
    )
    .bind(listing_id)
    .bind(listing.terms.currency)
    .bind(before.map(|(time, _)| time))
    .bind(before.map(|(_, id)| id.0).unwrap_or_default())
    .bind(limit.to_fetch())
    .fetch_all(&mut *db)
    .await?;
    Ok(Page::of(repayments, limit, |each: &RepaymentView| (each.created_at, each.id)))
}

async fn find(
    tx: &mut PgConnection,
    id: RepaymentId,
    currency: Currency,
) -> sqlx::Result<Option<RepaymentView>> {
    sqlx::query_as("SELECT *, $2 AS currency FROM repayments WHERE id = $1")
        .bind(id)
        .bind(currency)
        .fetch_optional(tx)
        .await
}

async fn insert(tx: &mut PgConnection, repayment: &RepaymentView) -> sqlx::Result<()> {
    sqlx::query(
        "WITH counted AS (UPDATE loans SET servicing_fees_paid = servicing_fees_paid + $7 WHERE listing_id = $2)
         INSERT INTO repayments (id, listing_id, kind, amount, principal, interest, servicing_fee, created_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
    )
    .bind(repayment.id)
    .bind(repayment.listing_id)
    .bind(repayment.kind)
    .bind(repayment.amount.minor)
    .bind(repayment.principal.minor)
    .bind(repayment.interest.minor)
    .bind(repayment.servicing_fee.minor)
    .bind(repayment.created_at)
    .execute(tx)
    .await?;
    Ok(())
}
