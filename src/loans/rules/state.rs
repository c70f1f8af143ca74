//! A loan on one day, and how it changes as days pass.

use chrono::NaiveDate;
use rust_decimal::Decimal;

use super::{Action, Entry, Instalment, Paid, Split, Terms};
use crate::{money::Minor, schedule};

/// How the interest in the coming instalments comes about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Interest {
    /// From the principal that is out on each day.
    Daily,
    /// It is as first scheduled, and accrues evenly. See [`Terms::fixed_interest`].
    Fixed,
    /// It had accrued by a payoff or a write-off, and no more does.
    Stopped,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LateCharges {
    /// Past-due principal, added up over the days that it was past due.
    pub principal_days: i128,
    /// Late interest that has been paid, or carried into a new plan.
    pub interest_settled: Minor,
    /// Unpaid.
    pub fees: Minor,
}

/// How a loan stood when it was written off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WriteOff {
    pub principal: Minor,
    pub arrears: Minor,
}

#[derive(Clone, Debug)]
pub struct State {
    pub terms: Terms,
    /// Interest and late charges have been counted up to this day.
    pub day: NaiveDate,
    /// In the order of their dates.
    pub instalments: Vec<Instalment>,
    /// The contract's, or that of the latest reschedule which named one.
    pub annual_rate: Decimal,
    /// By all standing repayments.
    pub paid: Paid,
    pub defaulted_on: Option<NaiveDate>,
    pub rescheduled_on: Option<NaiveDate>,
    pub write_off: Option<WriteOff>,
    /// How many instalments are due by `day`. The rest are the *coming* ones.
    pub(super) fallen_due: usize,
    pub(super) interest: Interest,
    /// The payout, the latest due date or the latest reschedule.
    pub(super) period_start: NaiveDate,
    /// The principal not yet due, added up over the days since `period_start`.
    pub(super) principal_days: i128,
    /// The interest of finished periods, less all that has been paid or has fallen due. Paying
    /// the running period's interest takes it below zero.
    pub(super) carried_interest: Minor,
    pub(super) late: LateCharges,
    /// The running total of interest from which the servicing fee is worked out.
    pub(super) interest_under_fee: Minor,
}

impl State {
    pub fn new(terms: Terms) -> Self {
        Self {
            terms,
            day: terms.paid_out_on,
            instalments: Instalment::all(
                &schedule::instalments(&terms.schedule),
                terms.paid_out_on,
            ),
            annual_rate: terms.schedule.annual_rate,
            paid: Paid::default(),
            defaulted_on: None,
            rescheduled_on: None,
            write_off: None,
            fallen_due: 0,
            interest: if terms.fixed_interest { Interest::Fixed } else { Interest::Daily },
            period_start: terms.paid_out_on,
            principal_days: 0,
            carried_interest: 0,
            late: LateCharges::default(),
            interest_under_fee: 0,
        }
    }

    /// The loan on a later day, if nothing is paid until then. An earlier day changes nothing.
    pub fn on(&self, day: NaiveDate) -> Self {
        let mut later = self.clone();
        later.advance(day);
        later
    }

    pub(super) fn enter(&mut self, entry: &Entry) -> Paid {
        self.advance(entry.value_date);
        match entry.action {
            Action::Repayment { amount, reduce, .. } => return self.pay(amount, reduce),
            Action::Adjustment { principal, .. } => return self.adjust(principal),
            Action::Reschedule(plan) => self.reschedule(plan),
            Action::WriteOff => {
                let (principal, arrears) = (self.principal_outstanding(), self.arrears());
                self.write_off = Some(WriteOff { principal, arrears });
                self.defaulted_on.get_or_insert(self.day);
                self.stop_interest();
            }
            Action::Payout | Action::Reversal(_) => {}
        }
        Paid::default()
    }

    /// Goes from one due date to the next, because no balance changes in between.
    fn advance(&mut self, to: NaiveDate) {
        while self.day < to {
            let next_due_on = self.coming().first().map(|next| next.due_on);
            let until = next_due_on.map_or(to, |due_on| due_on.min(to));
            if self.interest != Interest::Stopped {
                self.charge_lateness(until);
                let days = (until - self.day).num_days();
                self.principal_days += i128::from(owed(self.coming()).principal) * i128::from(days);
            }
            self.day = until;
            if next_due_on == Some(until) {
                self.carried_interest += self.period_interest() - self.coming()[0].owed.interest;
                self.begin_period();
                self.fallen_due += 1;
            }
        }
    }

    pub(super) fn begin_period(&mut self) {
        (self.period_start, self.principal_days) = (self.day, 0);
    }

    pub(super) fn due(&self) -> &[Instalment] {
        &self.instalments[..self.fallen_due]
    }

    pub(super) fn coming(&self) -> &[Instalment] {
        &self.instalments[self.fallen_due..]
    }

    /// What the running period has earned so far.
    fn period_interest(&self) -> Minor {
        self.coming().first().map_or(0, |next| {
            let days = (next.due_on - self.period_start).num_days();
            schedule::period_interest(self.principal_days, self.annual_rate, next.period, days)
        })
    }

    /// Interest that has been earned, and is neither paid nor due. Below zero while interest that
    /// was paid in advance is not used up.
    pub(super) fn interest_balance(&self) -> Minor {
        match (self.interest, self.coming().first()) {
            (Interest::Daily, _) => self.carried_interest + self.period_interest(),
            (Interest::Fixed, Some(next)) => {
                let [elapsed, days] =
                    [self.day, next.due_on].map(|day| (day - self.period_start).num_days());
                schedule::prorate(next.planned().interest, elapsed, days) - next.paid.interest
            }
            _ => owed(self.coming()).interest,
        }
    }

    pub(super) fn accrued_interest(&self) -> Minor {
        self.interest_balance().max(0)
    }

    /// A loan with fixed interest goes over to daily interest. The days that have passed keep the
    /// interest of the schedule, and what was paid in advance counts against what accrues.
    pub(super) fn start_daily_interest(&mut self) {
        if self.interest != Interest::Fixed {
            return;
        }
        let planned: Split = self.coming().iter().map(Instalment::planned).sum();
        let elapsed = (self.day - self.period_start).num_days();
        self.principal_days = i128::from(planned.principal) * i128::from(elapsed);
        self.carried_interest = owed(self.coming()).interest - planned.interest;
        self.interest = Interest::Daily;
        self.keep_payments();
    }

    /// Waives the interest of the days to come.
    pub(super) fn stop_interest(&mut self) {
        let mut accrued = self.accrued_interest();
        for instalment in &mut self.instalments[self.fallen_due..] {
            let kept = instalment.owed.interest.min(accrued);
            instalment.interest_waived += instalment.owed.interest - kept;
            instalment.owed.interest = kept;
            accrued -= kept;
        }
        self.interest = Interest::Stopped;
    }
}

pub(super) fn owed(instalments: &[Instalment]) -> Split {
    instalments.iter().map(|each| each.owed).sum()
}
