//! The figures that callers read from a loan on one day.

use chrono::NaiveDate;

use super::{Instalment, Standing, State, days_past_due, state::owed};
use crate::money::Minor;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Repaying,
    Repaid,
    WrittenOff,
}

impl State {
    pub fn status(&self) -> Status {
        match (self.write_off, self.unpaid()) {
            (Some(_), _) => Status::WrittenOff,
            (None, []) => Status::Repaid,
            (None, _) => Status::Repaying,
        }
    }

    /// The instalments from the oldest one that is not paid in full.
    fn unpaid(&self) -> &[Instalment] {
        let paid = self.instalments.iter().take_while(|each| !each.is_unpaid());
        &self.instalments[paid.count()..]
    }

    /// The same, but none after a write-off.
    pub fn expected(&self) -> &[Instalment] {
        if self.write_off.is_some() { &[] } else { self.unpaid() }
    }

    pub fn next_due_on(&self) -> Option<NaiveDate> {
        self.expected().first().map(|next| next.due_on)
    }

    /// The date of the last instalment that is unpaid.
    pub fn matures_on(&self) -> Option<NaiveDate> {
        self.expected().iter().rfind(|each| each.is_unpaid()).map(|last| last.due_on)
    }

    /// What it takes to complete the oldest unpaid instalment, since late charges are paid first.
    pub fn next_payment(&self) -> Option<Minor> {
        self.expected().first().map(|next| self.late_charges() + next.owed.total())
    }

    pub fn days_past_due(&self) -> i32 {
        days_past_due(self.next_due_on(), self.day)
    }

    pub fn standing(&self) -> Standing {
        Standing::of(self.days_past_due(), self.write_off.is_some())
    }

    /// What was due before `day` and is unpaid, with the late charges.
    pub fn arrears(&self) -> Minor {
        self.unpaid_where(|due_on| due_on < self.day)
    }

    /// The arrears, and what falls due on `day`.
    pub fn amount_due(&self) -> Minor {
        self.unpaid_where(|due_on| due_on <= self.day)
    }

    fn unpaid_where(&self, is_due: impl Fn(NaiveDate) -> bool) -> Minor {
        let due = self.expected().iter().take_while(|each| is_due(each.due_on));
        match due.map(|each| each.owed.total()).sum() {
            0 => 0,
            unpaid => self.late_charges() + unpaid,
        }
    }

    pub fn principal_outstanding(&self) -> Minor {
        self.terms.schedule.principal - self.paid.principal
    }

    /// Everything still to pay, if the coming instalments are paid on their days.
    pub fn owed(&self) -> Minor {
        self.late_charges() + owed(&self.instalments).total()
    }

    /// What the loan costs in all, on the same assumption.
    pub fn total_interest(&self) -> Minor {
        self.paid.interest + self.late_interest() + owed(&self.instalments).interest
    }

    /// Unpaid interest up to `day`, late interest included.
    pub fn interest_outstanding(&self) -> Minor {
        self.late_interest() + owed(self.due()).interest + self.accrued_interest()
    }

    /// What ends the loan on `day`.
    pub fn payoff(&self) -> Minor {
        self.late_fees() + self.interest_outstanding() + self.principal_outstanding()
    }
}
