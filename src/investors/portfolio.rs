//! An investor's part in loans that have been paid out.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use futures_util::TryStreamExt;
use serde::Serialize;
use sqlx::{FromRow, Row};
use utoipa::ToSchema;

use super::projection::{Holding, Owed, Projection};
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

#[derive(Default, FromRow)]
struct Sums {
    invested: Minor,
    principal_received: Minor,
    interest_received: Minor,
    losses: Minor,
}

impl Sums {
    fn add(&mut self, other: &Self) {
        self.invested = self.invested.saturating_add(other.invested);
        self.principal_received = self.principal_received.saturating_add(other.principal_received);
        self.interest_received = self.interest_received.saturating_add(other.interest_received);
        self.losses = self.losses.saturating_add(other.losses);
    }

    fn returns(&self, currency: Currency) -> Returns {
        let money = |minor| currency.money(minor);
        Returns {
            invested: money(self.invested),
            principal_received: money(self.principal_received),
            principal_outstanding: money(self.invested - self.principal_received - self.losses),
            interest_received: money(self.interest_received),
            losses: money(self.losses),
        }
    }
}

/// An investor's loans in one currency, as they are added up.
#[derive(Default)]
struct Tally {
    loans: i64,
    sums: Sums,
    at_risk: Minor,
    projection: Projection,
}

/// One for each currency that the investor has lent in, by currency code.
pub async fn of_investor(context: &Context, investor: PartyId) -> sqlx::Result<Vec<Portfolio>> {
    let today = context.today();
    let mut rows = sqlx::query(
        "SELECT currency, i.principal AS invested, principal_received, interest_received,
             (i.principal - principal_received) * (written_off_at IS NOT NULL)::int AS losses,
             i.principal - principal_received AS outstanding, l.principal AS loan_principal, servicing_fee,
             paid_out_on, next_due_on, expected, expected_interest
         FROM investments i JOIN loans l USING (listing_id) WHERE investor_id = $1",
    )
    .bind(investor)
    .fetch(&context.db);
    let mut tallies = BTreeMap::<Currency, Tally>::new();
    while let Some(row) = rows.try_next().await? {
        let tally = tallies.entry(row.try_get("currency")?).or_default();
        tally.loans += 1;
        tally.sums.add(&Sums::from_row(&row)?);
        if let Some(next_due_on) = row.try_get::<Option<NaiveDate>, _>("next_due_on")? {
            let holding = Holding::from_row(&row)?;
            tally.at_risk += if next_due_on < today { holding.outstanding } else { 0 };
            tally.projection.add(&holding, today);
        }
    }
    Ok(tallies.into_iter().map(|(currency, tally)| tally.portfolio(currency, today)).collect())
}

impl Tally {
    fn portfolio(self, currency: Currency, today: NaiveDate) -> Portfolio {
        let total = |owed: Owed| currency.money(owed.principal.saturating_add(owed.interest));
        let expected = self.projection.months(today).map(|(day, owed)| ExpectedPayment {
            month: day.format("%Y-%m").to_string(),
            payment: total(owed),
            principal: currency.money(owed.principal),
            interest: currency.money(owed.interest),
        });
        Portfolio {
            currency,
            loans: self.loans,
            returns: self.sums.returns(currency),
            arrears: total(self.projection.overdue),
            principal_at_risk: currency.money(self.at_risk),
            expected_payments: expected.collect(),
        }
    }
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
        let (currency, next_due_on) = (row.try_get("currency")?, row.try_get("next_due_on")?);
        Ok(Investment {
            listing_id: row.try_get("listing_id")?,
            title: row.try_get("title")?,
            status: row.try_get("status")?,
            grade: row.try_get("grade")?,
            annual_rate: row.try_get("annual_rate")?,
            currency,
            returns: Sums::from_row(row)?.returns(currency),
            paid_out_at: row.try_get("paid_out_at")?,
            next_due_on,
            days_past_due: next_due_on.map_or(0, |due: NaiveDate| (today - due).num_days().max(0)),
        })
    });
    let investments = investments.collect::<sqlx::Result<_>>()?;
    Ok(Page::of(investments, paging.limit, |each| (each.paid_out_at, each.listing_id)))
}
