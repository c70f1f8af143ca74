//! An investor's part in loans that have been paid out.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use futures_util::TryStreamExt;
use serde::Serialize;
use sqlx::{FromRow, Row};
use utoipa::ToSchema;

use super::projection::{Holding, Projection};
use crate::{
    clock::{DateTime, GivenTime},
    ids::{ListingId, PartyId},
    infra::Context,
    listings::{Grade, Status},
    money::{Currency, Minor, Money, Percent},
    web::{Cursor, Page, Paging, Problem},
};

/// `invested` is always `principal_received`, `principal_outstanding` and `losses` together.
#[derive(Serialize, ToSchema)]
pub struct Returns {
    pub invested: Money,
    pub principal_received: Money,
    pub principal_outstanding: Money,
    /// After the servicing fee.
    pub interest_received: Money,
    /// Principal that was written off and has not been recovered.
    pub losses: Money,
}

#[derive(Serialize, ToSchema)]
pub struct Portfolio {
    pub currency: Currency,
    pub loans: i64,
    #[serde(flatten)]
    pub returns: Returns,
    /// Payments that should have come by yesterday.
    pub arrears: Money,
    /// The principal outstanding on loans that are past due.
    pub principal_at_risk: Money,
    /// What falls due from today on, if every borrower keeps to the schedule.
    pub expected_payments: Vec<ExpectedPayment>,
}

#[derive(Serialize, ToSchema)]
pub struct ExpectedPayment {
    #[schema(examples("2030-01"))]
    pub month: String,
    pub payment: Money,
    pub principal: Money,
    /// After the servicing fee.
    pub interest: Money,
}

/// All of an investor's bids on one loan.
#[derive(Serialize, ToSchema)]
pub struct Investment {
    pub listing_id: ListingId,
    pub title: String,
    pub status: Status,
    pub grade: Option<Grade>,
    pub annual_rate: Percent,
    pub currency: Currency,
    #[serde(flatten)]
    pub returns: Returns,
    pub paid_out_at: DateTime,
    /// Of the oldest instalment that is not paid in full.
    pub next_due_on: Option<NaiveDate>,
    pub days_past_due: i64,
}

#[derive(FromRow)]
struct Sums {
    currency: Currency,
    invested: Minor,
    principal_received: Minor,
    interest_received: Minor,
    losses: Minor,
}

impl Sums {
    fn returns(&self) -> Returns {
        let money = |minor| self.currency.money(minor);
        Returns {
            invested: money(self.invested),
            principal_received: money(self.principal_received),
            principal_outstanding: money(self.invested - self.principal_received - self.losses),
            interest_received: money(self.interest_received),
            losses: money(self.losses),
        }
    }
}

/// One for each currency that the investor has lent in, by currency code.
pub async fn of_investor(context: &Context, investor: PartyId) -> sqlx::Result<Vec<Portfolio>> {
    let today = context.today();
    let mut tx = context.db.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?;
    let totals = sqlx::query(
        "SELECT currency, count(*) AS loans, sum(i.principal)::bigint AS invested,
             sum(principal_received)::bigint AS principal_received,
             sum(interest_received)::bigint AS interest_received,
             sum((i.principal - principal_received) * (written_off_at IS NOT NULL)::int)::bigint AS losses,
             sum((i.principal - principal_received) * (next_due_on < $2 IS TRUE)::int)::bigint AS at_risk
         FROM investments i JOIN loans USING (listing_id) WHERE investor_id = $1
         GROUP BY currency ORDER BY currency",
    )
    .bind(investor)
    .bind(today)
    .fetch_all(&mut *tx)
    .await?;

    let mut projections = BTreeMap::<Currency, Projection>::new();
    let mut holdings = sqlx::query(
        "SELECT currency, i.principal AS stake, i.principal - principal_received AS outstanding,
             l.principal AS loan_principal, servicing_fee, paid_out_on, next_due_on, expected, expected_interest
         FROM investments i JOIN loans l USING (listing_id) WHERE investor_id = $1 AND next_due_on IS NOT NULL",
    )
    .bind(investor)
    .fetch(&mut *tx);
    while let Some(row) = holdings.try_next().await? {
        let projection = projections.entry(row.try_get("currency")?).or_default();
        projection.add(&Holding::from_row(&row)?, today);
    }

    let portfolios = totals.iter().map(|row| {
        let sums = Sums::from_row(row)?;
        let money = |minor| sums.currency.money(minor);
        let projection = projections.remove(&sums.currency).unwrap_or_default();
        let expected = projection.months(today).map(|(day, owed)| ExpectedPayment {
            month: day.format("%Y-%m").to_string(),
            payment: money(owed.principal.saturating_add(owed.interest)),
            principal: money(owed.principal),
            interest: money(owed.interest),
        });
        Ok(Portfolio {
            currency: sums.currency,
            loans: row.try_get("loans")?,
            returns: sums.returns(),
            arrears: money(
                projection.overdue.principal.saturating_add(projection.overdue.interest),
            ),
            principal_at_risk: money(row.try_get("at_risk")?),
            expected_payments: expected.collect(),
        })
    });
    portfolios.collect()
}

/// From the latest payout back.
pub async fn investments(
    context: &Context,
    investor: PartyId,
    paging: Paging,
) -> Result<Page<Investment>, Problem> {
    let before: Option<(GivenTime, ListingId)> = Cursor::key(&paging.cursor)?;
    let rows = sqlx::query(
        "SELECT page.*, title, status, grade, annual_rate FROM (
             SELECT listing_id, currency, paid_out_at, next_due_on, i.principal AS invested,
                 principal_received, interest_received,
                 (i.principal - principal_received) * (written_off_at IS NOT NULL)::int AS losses
             FROM investments i JOIN loans USING (listing_id)
             WHERE investor_id = $1 AND ($2 IS NULL OR (paid_out_at, listing_id) < ($2, $3))
             ORDER BY paid_out_at DESC, listing_id DESC LIMIT $4
         ) page JOIN listings ON id = listing_id ORDER BY paid_out_at DESC, listing_id DESC",
    )
    .bind(investor)
    .bind(before.map(|(time, _)| time.0))
    .bind(before.map(|(_, id)| id))
    .bind(paging.limit.to_fetch())
    .persistent(false)
    .fetch_all(&context.db)
    .await?;
    let today = context.today();
    let investments = rows.iter().map(|row| {
        let (sums, next_due_on) = (Sums::from_row(row)?, row.try_get("next_due_on")?);
        Ok(Investment {
            listing_id: row.try_get("listing_id")?,
            title: row.try_get("title")?,
            status: row.try_get("status")?,
            grade: row.try_get("grade")?,
            annual_rate: row.try_get("annual_rate")?,
            currency: sums.currency,
            returns: sums.returns(),
            paid_out_at: row.try_get("paid_out_at")?,
            next_due_on,
            days_past_due: next_due_on.map_or(0, |due: NaiveDate| (today - due).num_days().max(0)),
        })
    });
    let investments = investments.collect::<sqlx::Result<_>>()?;
    Ok(Page::of(investments, paging.limit, |each| (each.paid_out_at, each.listing_id)))
}
