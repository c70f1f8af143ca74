//! Starting a loan, showing where it stands, and writing it off.

use std::collections::BTreeMap;

use chrono::{Days, NaiveDate};
use serde::Serialize;
use sqlx::{FromRow, PgConnection, PgExecutor, Row, postgres::PgRow};
use utoipa::ToSchema;

use super::{
    plan::Plan,
    portfolios,
    preview::Cost,
    store::{self, Investment},
};
use crate::{
    access::{Caller, Staff, audit},
    clock::DateTime,
    events,
    ids::{ListingId, PartyId},
    infra::Context,
    listings::{self, Listing, Status},
    money::{Currency, Minor, Money},
    schedule,
    text::Reason,
    web::{Code, Limit, Page, Problem},
};

/// Where a loan stands today. It names no party.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Loan {
    pub listing_id: ListingId,
    /// `repaying`, `repaid` or `written_off`.
    pub status: Status,
    pub currency: Currency,
    /// What the listing raised, and the borrower owes.
    pub principal: Money,
    #[serde(flatten)]
    pub cost: Cost,
    pub paid_out_at: DateTime,
    pub principal_paid: Money,
    /// Before the servicing fee.
    pub interest_paid: Money,
    pub principal_outstanding: Money,
    /// Everything still to pay by the schedule, due or not.
    pub owed: Money,
    /// Of the oldest instalment that is not paid in full. Null once repaid or written off.
    #[schema(required)]
    pub next_due_on: Option<NaiveDate>,
    /// What is still to pay of that instalment.
    #[schema(required)]
    pub next_payment: Option<Money>,
    /// What was due before today and is still unpaid.
    pub arrears: Money,
    pub days_past_due: i32,
    #[schema(required)]
    pub written_off_at: Option<DateTime>,
    /// The principal that was outstanding at the write-off.
    #[schema(required)]
    pub written_off_principal: Option<Money>,
}

/// Selects what a [`Loan`] is read from. `$1` is today.
macro_rules! select_loans {
    ($rest:literal) => {
        concat!(
            "SELECT l.*, expected[1] AS next_payment, greatest($1 - next_due_on, 0) AS days_past_due,
                 (SELECT status FROM listings WHERE id = l.listing_id),
                 (SELECT coalesce(sum(principal + interest - principal_paid - interest_paid), 0)::bigint
                  FROM instalments WHERE listing_id = l.listing_id AND due_on >= l.next_due_on AND due_on < $1
                 ) AS arrears
             FROM loans l ",
            $rest
        )
    };
}

impl FromRow<'_, PgRow> for Loan {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let currency: Currency = row.try_get("currency")?;
        let minor = |column: &str| row.try_get::<Minor, _>(column);
        let money = |column: &str| minor(column).map(|minor| currency.money(minor));
        let optional = |column: &str| {
            row.try_get::<Option<Minor>, _>(column).map(|minor| Some(currency.money(minor?)))
        };
        let outstanding = minor("principal")? - minor("principal_paid")?;
        Ok(Self {
            listing_id: row.try_get("listing_id")?,
            status: row.try_get("status")?,
            currency,
            principal: money("principal")?,
            cost: Cost {
                origination_fee: money("origination_fee")?,
                payout: currency.money(minor("principal")? - minor("origination_fee")?),
                total_interest: money("interest")?,
                apr: row.try_get("apr")?,
                nominal_apr: row.try_get("nominal_apr")?,
            },
            paid_out_at: row.try_get("paid_out_at")?,
            principal_paid: money("principal_paid")?,
            interest_paid: money("interest_paid")?,
            principal_outstanding: currency.money(outstanding),
            owed: currency.money(outstanding + minor("interest")? - minor("interest_paid")?),
            next_due_on: row.try_get("next_due_on")?,
            next_payment: optional("next_payment")?,
            arrears: money("arrears")?,
            days_past_due: row.try_get("days_past_due")?,
            written_off_at: row.try_get("written_off_at")?,
            written_off_principal: optional("written_off_principal")?,
        })
    }
}

/// Makes a loan of a locked listing and of what each investor lends. The caller moves the money.
pub async fn start(
    tx: &mut PgConnection,
    listing: &Listing,
    lent: &BTreeMap<PartyId, Minor>,
    now: DateTime,
    today: NaiveDate,
) -> sqlx::Result<Cost> {
    let terms = &listing.terms;
    let instalments = schedule::instalments(&schedule::Terms {
        principal: listing.raised,
        annual_rate: terms.annual_rate.value(),
        months: terms.term_months.unsigned_abs(),
        repayment: terms.repayment,
        rounding: terms.rounding,
    });
    let cost =
        Cost::of(terms.currency.money(listing.raised), listing.origination_fee, &instalments);
    sqlx::query(
        "INSERT INTO loans (listing_id, borrower_id, currency, principal, origination_fee, servicing_fee, apr,
             nominal_apr, paid_out_at, paid_out_on)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
    )
    .bind(listing.id)
    .bind(listing.borrower_id)
    .bind(terms.currency)
    .bind(listing.raised)
    .bind(cost.origination_fee.minor)
    .bind(listing.servicing_fee)
    .bind(cost.apr)
    .bind(cost.nominal_apr)
    .bind(now)
    .bind(today)
    .execute(&mut *tx)
    .await?;
    store::save_plan(tx, listing.id, &Plan::new(&instalments, today)).await?;
    let investments = lent.iter().map(|(&investor_id, &principal)| Investment {
        investor_id,
        principal,
        principal_received: 0,
        interest_received: 0,
    });
    store::save_investments(tx, listing.id, &investments.collect::<Vec<_>>()).await?;
    portfolios::follow(tx, listing.id, &[]).await?;
    Ok(cost)
}

/// The listing of a loan, for its borrower, its investors and staff.
pub(super) async fn listing_for(
    db: &mut PgConnection,
    caller: &Caller,
    id: ListingId,
) -> Result<Listing, Problem> {
    let listing = listings::store::get(&mut *db, id, caller).await?;
    if !matches!(listing.status, Status::Repaying | Status::Repaid | Status::WrittenOff) {
        let detail = format!("This listing is `{}`: it has not been paid out.", listing.status);
        return Err(Problem::new(Code::InvalidState, detail));
    }
    if let Caller::Party(party) = caller
        && party.id != listing.borrower_id
    {
        sqlx::query("SELECT FROM investments WHERE listing_id = $1 AND investor_id = $2")
            .bind(id)
            .bind(party.id)
            .fetch_optional(db)
            .await?
            .ok_or_else(|| Problem::not_found("loan of yours"))?;
    }
    Ok(listing)
}

pub async fn get(context: &Context, caller: &Caller, id: ListingId) -> Result<Loan, Problem> {
    let mut db = context.db.acquire().await?;
    listing_for(&mut db, caller, id).await?;
    Ok(find(&mut *db, id, context.today()).await?)
}

async fn find(db: impl PgExecutor<'_>, id: ListingId, today: NaiveDate) -> sqlx::Result<Loan> {
    sqlx::query_as(select_loans!("WHERE listing_id = $2")).bind(today).bind(id).fetch_one(db).await
}

/// The loans that are being repaid, the longest overdue first. `after` is the last one seen.
pub async fn by_due_date(
    context: &Context,
    min_days_past_due: u16,
    after: Option<(NaiveDate, ListingId)>,
    limit: Limit,
) -> sqlx::Result<Page<Loan>> {
    let today = context.today();
    let latest = if min_days_past_due == 0 {
        NaiveDate::MAX
    } else {
        today - Days::new(min_days_past_due.into())
    };
    let (after_date, after_id) = after.unwrap_or((NaiveDate::default(), ListingId::from_number(0)));
    let loans = sqlx::query_as(select_loans!(
        "WHERE next_due_on <= $2 AND (next_due_on, listing_id) > ($3, $4) ORDER BY next_due_on, listing_id LIMIT $5"
    ))
    .bind(today)
    .bind(latest)
    // A cursor can be forged, and Postgres holds no date as early as chrono's first.
    .bind(after_date.max(NaiveDate::default()))
    .bind(after_id)
    .bind(limit.to_fetch())
    .fetch_all(&context.db)
    .await?;
    Ok(Page::of(loans, limit, |loan: &Loan| (loan.next_due_on, loan.listing_id)))
}

/// Gives up on the schedule. No money moves and interest stops; the rest can still be recovered.
pub async fn write_off(
    context: &Context,
    staff: &Staff,
    id: ListingId,
    reason: &Reason,
) -> Result<Listing, Problem> {
    let mut tx = context.db.begin().await?;
    let listing = listings::store::lock(&mut tx, id).await?;
    match listing.status {
        Status::Repaying => {}
        Status::WrittenOff => return Ok(listing),
        _ => return Err(listing.cannot_be("written off")),
    }
    let (now, today) = (context.clock.now(), context.today());
    let holdings = portfolios::lock_large_holdings(&mut tx, id).await?;
    let investors: Vec<PartyId> = sqlx::query_scalar(
        "WITH marked AS (
             UPDATE loans SET written_off_at = $2, written_off_principal = principal - principal_paid,
                 write_off_reason = $3
             WHERE listing_id = $1
         )
         SELECT investor_id FROM investments WHERE listing_id = $1",
    )
    .bind(id)
    .bind(now)
    .bind(reason.as_str())
    .fetch_all(&mut *tx)
    .await?;
    let mut plan = store::plan(&mut tx, id).await?;
    plan.stop_interest(today);
    store::save_plan(&mut tx, id, &plan).await?;
    portfolios::follow(&mut tx, id, &holdings).await?;
    let listing = listings::store::set_status(&mut tx, id, Status::WrittenOff).await?;
    audit::record(&mut tx, staff, "listing.write_off", id, Some(reason), now).await?;
    events::record(&mut tx, &[listing.event("listing.written_off").for_parties(investors)], now)
        .await?;
    tx.commit().await?;
    Ok(listing)
}
