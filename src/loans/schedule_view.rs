//! A loan's schedule as callers see it.

use chrono::NaiveDate;
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    loan::{self, Loan},
    rules::{Instalment, State},
};
use crate::{
    access::Caller,
    ids::ListingId,
    infra::Context,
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
    /// Its place in the schedule, from 1.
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
    /// The value date of the payment that completed it.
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
    Paid,
    /// All that it still asked was interest for the days after a payoff.
    Waived,
    /// What was unpaid of it has moved into a new plan. Its figures are what was paid.
    Rescheduled,
    /// It was unpaid when the loan was written off, and has not been recovered.
    WrittenOff,
}

pub async fn get(context: &Context, caller: &Caller, id: ListingId) -> Result<Schedule, Problem> {
    let loan = loan::read(&mut *context.db.acquire().await?, caller, id).await?;
    let instalments = of_loan(&loan, &loan.state.on(context.today()));
    Ok(Schedule { listing_id: id, currency: loan.currency, instalments })
}

pub(super) fn of_loan(loan: &Loan, state: &State) -> Vec<InstalmentView> {
    rows(&state.instalments, state.write_off.is_some(), loan.currency, state.day)
}

pub(super) fn rows(
    instalments: &[Instalment],
    written_off: bool,
    currency: Currency,
    today: NaiveDate,
) -> Vec<InstalmentView> {
    let money = |minor| currency.money(minor);
    let mut balance: Minor = instalments.iter().map(|each| each.planned().principal).sum();
    let view = |(number, each): (i32, &Instalment)| {
        let planned = each.planned();
        balance -= planned.principal;
        let status = match each {
            _ if each.rescheduled => InstalmentStatus::Rescheduled,
            _ if each.paid_on.is_some() || each.paid == planned => InstalmentStatus::Paid,
            _ if written_off => InstalmentStatus::WrittenOff,
            _ if !each.is_unpaid() => InstalmentStatus::Waived,
            _ if each.due_on < today => InstalmentStatus::PastDue,
            _ => InstalmentStatus::Upcoming,
        };
        InstalmentView {
            number,
            due_on: each.due_on,
            payment: money(planned.total()),
            principal: money(planned.principal),
            interest: money(planned.interest),
            balance: money(balance),
            status,
            paid: money(each.paid.total()),
            principal_paid: money(each.paid.principal),
            interest_paid: money(each.paid.interest),
            interest_waived: money(each.interest_waived),
            owed: money(each.owed.total()),
            paid_on: each.paid_on,
        }
    };
    (1..).zip(instalments).map(view).collect()
}
