//! A loan's schedule as callers see it, and what paying it off would take.

use chrono::NaiveDate;
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    loans,
    plan::{Due, Plan},
    store,
};
use crate::{
    access::Caller,
    ids::ListingId,
    infra::Context,
    listings::Status,
    money::{Currency, Minor, Money},
    web::Problem,
};

#[derive(Serialize, ToSchema)]
pub struct Schedule {
    pub listing_id: ListingId,
    pub currency: Currency,
    pub instalments: Vec<InstalmentView>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Instalment)]
pub struct InstalmentView {
    /// From 1.
    pub number: i32,
    /// In the business time zone.
    pub due_on: NaiveDate,
    pub payment: Money,
    pub principal: Money,
    pub interest: Money,
    /// The principal that the later instalments repay.
    pub balance: Money,
    pub status: InstalmentStatus,
    pub paid: Money,
    pub principal_paid: Money,
    pub interest_paid: Money,
    /// Interest for the days after a payoff or a write-off.
    pub interest_waived: Money,
    /// `payment`, less what is paid and what is waived.
    pub owed: Money,
    /// The day of the payment that completed it.
    #[schema(required)]
    pub paid_on: Option<NaiveDate>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum InstalmentStatus {
    /// Due today or later.
    Upcoming,
    PastDue,
    /// Nothing of it is owed.
    Paid,
}

#[derive(Serialize, ToSchema)]
pub struct PayoffQuote {
    /// The day on which it holds, in the business time zone.
    pub valid_on: NaiveDate,
    pub currency: Currency,
    pub amount: Money,
    pub principal: Money,
    /// Accrued to that day, and unpaid.
    pub interest: Money,
}

pub async fn schedule(
    context: &Context,
    caller: &Caller,
    id: ListingId,
) -> Result<Schedule, Problem> {
    let mut db = context.db.acquire().await?;
    let currency = loans::listing_for(&mut db, caller, id).await?.terms.currency;
    let plan = store::plan(&mut db, id).await?;
    Ok(Schedule { listing_id: id, currency, instalments: views(&plan, currency, context.today()) })
}

pub async fn payoff_quote(
    context: &Context,
    caller: &Caller,
    id: ListingId,
) -> Result<PayoffQuote, Problem> {
    let mut db = context.db.acquire().await?;
    let listing = loans::listing_for(&mut db, caller, id).await?;
    if listing.status != Status::Repaying {
        return Err(listing.cannot_be("paid off"));
    }
    let (currency, today) = (listing.terms.currency, context.today());
    let mut plan = store::plan(&mut db, id).await?;
    plan.stop_interest(today);
    let owed = plan.owed();
    Ok(PayoffQuote {
        valid_on: today,
        currency,
        amount: currency.money(owed.total()),
        principal: currency.money(owed.principal),
        interest: currency.money(owed.interest),
    })
}

pub(super) fn views(plan: &Plan, currency: Currency, today: NaiveDate) -> Vec<InstalmentView> {
    let money = |minor| currency.money(minor);
    let mut balance: Minor = plan.instalments.iter().map(|due| due.principal).sum();
    let view = |due: &Due| {
        balance -= due.principal;
        let owed = due.owed().total();
        InstalmentView {
            number: due.number,
            due_on: due.due_on,
            payment: money(due.principal + due.interest),
            principal: money(due.principal),
            interest: money(due.interest),
            balance: money(balance),
            status: match owed {
                0 => InstalmentStatus::Paid,
                _ if due.due_on < today => InstalmentStatus::PastDue,
                _ => InstalmentStatus::Upcoming,
            },
            paid: money(due.principal_paid + due.interest_paid),
            principal_paid: money(due.principal_paid),
            interest_paid: money(due.interest_paid),
            interest_waived: money(due.interest_waived),
            owed: money(owed),
            paid_on: due.paid_on,
        }
    };
    plan.instalments.iter().map(view).collect()
}
