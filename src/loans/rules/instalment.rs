//! One row of a loan's schedule.

use chrono::NaiveDate;

use super::Split;
use crate::{
    money::Minor,
    schedule::{self, PeriodLength},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instalment {
    pub due_on: NaiveDate,
    pub paid: Split,
    /// For one that is not due yet: what it will ask, if nothing more is paid early.
    pub owed: Split,
    /// Interest for the days after a payoff or a write-off.
    pub interest_waived: Minor,
    /// The value date of the payment that completed it.
    pub paid_on: Option<NaiveDate>,
    /// A reschedule moved what was unpaid of it into the new plan.
    pub rescheduled: bool,
    /// Of the period that ends on `due_on`.
    pub(super) period: PeriodLength,
}

impl Instalment {
    /// The rows of a new loan.
    pub fn all(schedule: &[schedule::Instalment], paid_out_on: NaiveDate) -> Vec<Self> {
        let mut month_before = 0;
        let row = |each: &schedule::Instalment| {
            let period = PeriodLength::months(each.month - month_before);
            month_before = each.month;
            let owed = Split { principal: each.principal, interest: each.interest };
            Self::new(schedule::due_on(paid_out_on, each.month), period, owed)
        };
        schedule.iter().map(row).collect()
    }

    pub(super) fn new(due_on: NaiveDate, period: PeriodLength, owed: Split) -> Self {
        let paid = Split::default();
        Self { due_on, paid, owed, interest_waived: 0, paid_on: None, rescheduled: false, period }
    }

    /// What is paid, owed and waived together.
    pub fn planned(&self) -> Split {
        self.paid + self.owed + Split { principal: 0, interest: self.interest_waived }
    }

    pub fn is_unpaid(&self) -> bool {
        self.owed.total() > 0
    }
}
