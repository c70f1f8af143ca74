//! How the coming instalments change: by a prepayment, or by a reschedule.

use chrono::NaiveDate;

use super::{Instalment, NewPlan, Reduce, Split, State, state::owed};
use crate::{
    money::Minor,
    schedule::{self, PeriodLength, Repayment},
};

impl State {
    /// Pays accrued interest and then principal, when nothing is due. Some principal is left.
    pub(super) fn prepay(&mut self, amount: Minor, reduce: Reduce) -> Split {
        let payable = Split { interest: self.accrued_interest(), ..owed(self.coming()) };
        let paid = payable.up_to(amount);
        let balance = payable.principal - paid.principal;
        self.carried_interest -= paid.interest;
        match reduce {
            Reduce::Next => self.count_towards_coming(paid),
            Reduce::Term | Reduce::Payment => self.show_as_paid_today(paid),
        }
        if reduce == Reduce::Payment {
            self.move_early_payments_to_today();
            self.plan_principal(balance);
        } else {
            self.keep_payments_with(balance);
        }
        paid
    }

    /// The coming instalments stay as large and repay `balance`, so the plan may end sooner.
    pub(super) fn keep_payments_with(&mut self, balance: Minor) {
        self.project(balance, keep_payment);
        while self.coming().last().is_some_and(|last| last.planned().total() == 0) {
            self.instalments.pop();
        }
    }

    /// Lowers what the coming instalments ask, in order. [`Self::project`] then splits the rest.
    fn count_towards_coming(&mut self, mut left: Split) {
        for instalment in &mut self.instalments[self.fallen_due..] {
            if left.total() == 0 {
                break;
            }
            let part = left.up_to(instalment.owed.total());
            instalment.paid += part;
            instalment.owed -= part;
            left -= part;
        }
    }

    /// An early payment that counts towards no coming instalment joins today's, or is a row of its
    /// own. So the schedule still adds up to the loan.
    fn show_as_paid_today(&mut self, paid: Split) {
        if self.due().last().is_none_or(|last| last.due_on < self.day || last.rescheduled) {
            let row = Instalment::new(self.day, PeriodLength::months(0), Split::default());
            self.instalments.insert(self.fallen_due, row);
            self.fallen_due += 1;
        }
        let row = &mut self.instalments[self.fallen_due - 1];
        row.paid += paid;
        row.paid_on = Some(self.day);
    }

    /// Makes the coming instalments wholly unpaid, so that they can be planned again.
    fn move_early_payments_to_today(&mut self) {
        let mut early = Split::default();
        for instalment in &mut self.instalments[self.fallen_due..] {
            early += std::mem::take(&mut instalment.paid);
            instalment.paid_on = None;
        }
        if early.total() > 0 {
            self.show_as_paid_today(early);
        }
    }

    /// Past-due principal returns to the plan. Unpaid interest, late interest included, is added
    /// to the first new instalment.
    pub(super) fn reschedule(&mut self, plan: NewPlan) {
        self.start_daily_interest();
        let late_interest = self.late_interest();
        self.late.interest_settled += late_interest;
        self.carried_interest = self.interest_balance() + owed(self.due()).interest + late_interest;
        self.begin_period();

        for instalment in &mut self.instalments[..self.fallen_due] {
            instalment.rescheduled |= instalment.is_unpaid();
            instalment.owed = Split::default();
        }
        self.move_early_payments_to_today();
        self.instalments.truncate(self.fallen_due);
        let dates = new_dates(self.day, plan, self.terms.schedule.repayment);
        (self.instalments).extend(
            dates.map(|(due_on, period)| Instalment::new(due_on, period, Split::default())),
        );
        self.annual_rate = plan.annual_rate.unwrap_or(self.annual_rate);
        self.rescheduled_on = Some(self.day);
        self.plan_principal(self.principal_outstanding());
    }

    /// Gives each coming instalment the principal that a new loan of `balance` would repay in it.
    fn plan_principal(&mut self, balance: Minor) {
        let planned = schedule::instalments(&schedule::Terms {
            principal: balance,
            annual_rate: self.annual_rate,
            months: self.coming().len() as u32,
            ..self.terms.schedule
        });
        for (instalment, planned) in self.instalments[self.fallen_due..].iter_mut().zip(planned) {
            instalment.owed.principal = planned.principal;
        }
        self.project(balance, |asked, payable| Split { principal: asked.principal, ..payable });
    }

    /// Splits the coming instalments anew, and keeps each as large as it is.
    pub(super) fn keep_payments(&mut self) {
        self.project(owed(self.coming()).principal, keep_payment);
    }

    /// Works out what each coming instalment will ask, from `balance`, the principal not yet due.
    /// `ask` gets what the instalment asked so far and all that could be paid on its day, and
    /// chooses a part of that. The last instalment asks it all.
    fn project(&mut self, balance: Minor, ask: impl Fn(Split, Split) -> Split) {
        let (mut balance, mut interest) = (balance, self.carried_interest);
        let (mut start, mut from) = (self.period_start, self.day);
        let mut principal_days = self.principal_days;
        let coming = &mut self.instalments[self.fallen_due..];
        let count = coming.len();
        for (index, instalment) in coming.iter_mut().enumerate() {
            let Instalment { due_on, period, .. } = *instalment;
            principal_days += i128::from(balance) * i128::from((due_on - from).num_days());
            let days = (due_on - start).num_days();
            interest += schedule::period_interest(principal_days, self.annual_rate, period, days);

            let payable = Split { principal: balance, interest: interest.max(0) };
            instalment.owed =
                if index + 1 == count { payable } else { ask(instalment.owed, payable) };
            if instalment.is_unpaid() {
                instalment.paid_on = None;
            } else if instalment.paid.total() > 0 {
                instalment.paid_on.get_or_insert(self.day);
            }
            balance -= instalment.owed.principal;
            interest -= instalment.owed.interest;
            (start, from, principal_days) = (due_on, due_on, 0);
        }
    }
}

fn keep_payment(asked: Split, payable: Split) -> Split {
    payable.up_to(asked.total())
}

/// The due dates of a new plan, each with the length of its period. A bullet loan has one.
fn new_dates(
    today: NaiveDate,
    plan: NewPlan,
    repayment: Repayment,
) -> impl Iterator<Item = (NaiveDate, PeriodLength)> {
    let months = plan.term_months.unsigned_abs();
    let (count, first_months) =
        if repayment == Repayment::Bullet { (1, months) } else { (months, 1) };
    let (counted_from, offset, first_period) = match plan.first_due_on {
        Some(first) => (first, 0, PeriodLength::between(today, first)),
        None => (today, first_months, PeriodLength::months(first_months)),
    };
    (0..count).map(move |index| {
        let period = if index == 0 { first_period } else { PeriodLength::months(1) };
        (schedule::due_on(counted_from, offset + index), period)
    })
}
