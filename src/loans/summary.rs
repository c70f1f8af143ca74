//! What is stored of a loan beside its journal, so that lists, portfolios and finance views need no
//! replay. `apply` writes it, and `verify` compares it with the journal.

use chrono::NaiveDate;
use rust_decimal::Decimal;
use serde::Serialize;

use super::rules::{Instalment, State};
use crate::{infra::postgres::column, money::Minor};

/// The columns of `loans` that change only with an entry.
#[derive(Debug, PartialEq, Eq, Serialize)]
pub(super) struct Summary {
    /// What has been paid, and what the instalments still ask.
    pub interest: Minor,
    pub principal_paid: Minor,
    pub interest_paid: Minor,
    pub late_fees_paid: Minor,
    pub servicing_fees_paid: Minor,
    pub written_off_principal: Option<Minor>,
    pub annual_rate: Decimal,
    pub rescheduled_on: Option<NaiveDate>,
    pub next_due_on: Option<NaiveDate>,
    /// From the oldest unpaid instalment on: each one's date, what it asks, and its interest.
    pub expected_on: Vec<NaiveDate>,
    pub expected: Vec<Minor>,
    pub expected_interest: Vec<Minor>,
}

impl Summary {
    pub fn of(state: &State) -> Self {
        Self {
            interest: state.total_interest() - state.late_interest(),
            principal_paid: state.paid.principal,
            interest_paid: state.paid.interest,
            late_fees_paid: state.paid.late_fees,
            servicing_fees_paid: state.paid.servicing_fee,
            written_off_principal: state.write_off.map(|write_off| write_off.principal),
            annual_rate: state.annual_rate,
            rescheduled_on: state.rescheduled_on,
            next_due_on: state.next_due_on(),
            expected_on: column(state.expected(), |each| each.due_on),
            expected: column(state.expected(), |each| each.owed.total()),
            expected_interest: column(state.expected(), |each| each.owed.interest),
        }
    }
}

/// A row of `instalments`.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct InstalmentRow {
    pub number: i32,
    pub due_on: NaiveDate,
    pub principal: Minor,
    pub interest: Minor,
    pub principal_paid: Minor,
    pub interest_paid: Minor,
    pub interest_waived: Minor,
    pub paid_on: Option<NaiveDate>,
    pub rescheduled: bool,
}

impl InstalmentRow {
    pub fn all(state: &State) -> impl Iterator<Item = Self> {
        (1..).zip(&state.instalments).map(|(number, each): (_, &Instalment)| Self {
            number,
            due_on: each.due_on,
            principal: each.planned().principal,
            interest: each.planned().interest,
            principal_paid: each.paid.principal,
            interest_paid: each.paid.interest,
            interest_waived: each.interest_waived,
            paid_on: each.paid_on,
            rescheduled: each.rescheduled,
        })
    }
}
