//! The rules as `docs/loans.md` words them, one day at a time, to compare the real ones with.

use std::collections::VecDeque;

use chrono::Months;
use rust_decimal::Decimal;

use super::*;

#[derive(Clone, Copy)]
enum Asks {
    Payment(Minor),
    /// And all interest that is unpaid.
    Principal(Minor),
}

#[derive(Clone)]
pub struct Model {
    terms: Terms,
    pub today: NaiveDate,
    coming: VecDeque<(NaiveDate, Asks)>,
    /// Each with its unpaid interest and principal.
    due: Vec<(NaiveDate, Minor, Minor)>,
    not_yet_due: Minor,
    period_start: NaiveDate,
    period_principal_days: i128,
    /// Of finished periods, less all that was paid or fell due.
    interest: Minor,
    late_principal_days: i128,
    late_interest_paid: Minor,
    late_fees: Minor,
}

/// `amount` at `percent`, over `divisor`. Halves go up.
fn earns(amount: i128, percent: Decimal, divisor: i64) -> Minor {
    let rate = i128::try_from(percent * Decimal::from(10_000)).unwrap();
    let divisor = i128::from(divisor) * 1_000_000;
    ((2 * amount * rate + divisor) / (2 * divisor)) as Minor
}

fn take(from: &mut Minor, left: &mut Minor) -> Minor {
    let part = (*from).min(*left);
    (*from, *left) = (*from - part, *left - part);
    part
}

impl Model {
    pub fn new(terms: Terms) -> Self {
        let coming = schedule::instalments(&terms.schedule).into_iter().map(|each| {
            (terms.paid_out_on + Months::new(each.month), Asks::Payment(each.payment()))
        });
        Self {
            terms,
            today: terms.paid_out_on,
            coming: coming.collect(),
            due: Vec::new(),
            not_yet_due: terms.schedule.principal,
            period_start: terms.paid_out_on,
            period_principal_days: 0,
            interest: 0,
            late_principal_days: 0,
            late_interest_paid: 0,
            late_fees: 0,
        }
    }

    /// Returns what falls due on the new day, if an instalment does.
    pub fn next_day(&mut self) -> Option<Minor> {
        self.today = self.today.succ_opt().unwrap();
        self.period_principal_days += i128::from(self.not_yet_due);
        for &(due_on, interest, principal) in &self.due {
            self.late_principal_days += i128::from(principal);
            let past_due = (self.today - due_on).num_days();
            if interest + principal > 0 && past_due == i64::from(self.terms.grace_days) + 1 {
                self.late_fees += self.terms.late_fee;
            }
        }
        let &(_, asks) = self.coming.front().filter(|(due_on, _)| *due_on == self.today)?;
        self.interest = self.accrued();
        (self.period_start, self.period_principal_days) = (self.today, 0);
        self.coming.pop_front();
        let mut payment = match asks {
            _ if self.coming.is_empty() => Minor::MAX,
            Asks::Payment(payment) => payment,
            Asks::Principal(principal) => principal + self.interest,
        };
        let interest = take(&mut self.interest, &mut payment);
        let principal = take(&mut self.not_yet_due, &mut payment);
        self.due.push((self.today, interest, principal));
        Some(interest + principal)
    }

    fn accrued(&self) -> Minor {
        let Some((due_on, _)) = self.coming.front() else { return 0 };
        let schedule::Terms { annual_rate, months, repayment, .. } = self.terms.schedule;
        let months = if repayment == Repayment::Bullet { months } else { 1 };
        let days = (*due_on - self.period_start).num_days();
        self.interest
            + earns(self.period_principal_days * i128::from(months), annual_rate, 12 * days)
    }

    fn late_interest(&self) -> Minor {
        earns(self.late_principal_days, self.terms.late_rate, 365) - self.late_interest_paid
    }

    fn unpaid_before(&self, day: NaiveDate) -> Minor {
        let due = self.due.iter().filter(|due| due.0 < day);
        self.late_fees + self.late_interest() + due.map(|due| due.1 + due.2).sum::<Minor>()
    }

    pub fn arrears(&self) -> Minor {
        self.unpaid_before(self.today)
    }

    pub fn payoff(&self) -> Minor {
        self.unpaid_before(NaiveDate::MAX) + self.accrued() + self.not_yet_due
    }

    /// Returns the late fees, interest and principal that it paid.
    pub fn pay(&mut self, mut left: Minor, reduce: Reduce) -> (Minor, Minor, Minor) {
        let fees = take(&mut self.late_fees, &mut left);
        let (mut interest, mut principal) = (take(&mut self.late_interest(), &mut left), 0);
        self.late_interest_paid += interest;
        for due in &mut self.due {
            interest += take(&mut due.1, &mut left);
            principal += take(&mut due.2, &mut left);
        }
        let early = left;
        let accrued = take(&mut self.accrued(), &mut left);
        self.interest -= accrued;
        principal += take(&mut self.not_yet_due, &mut left);
        if early > 0 {
            self.change_plan(early, reduce);
        }
        (fees, interest + accrued, principal)
    }

    fn change_plan(&mut self, mut early: Minor, reduce: Reduce) {
        let months = self.coming.len() as u32;
        let terms = schedule::Terms { principal: self.not_yet_due, months, ..self.terms.schedule };
        for ((_, asks), planned) in self.coming.iter_mut().zip(schedule::instalments(&terms)) {
            match (reduce, &mut *asks) {
                (Reduce::Next, Asks::Payment(payment)) => _ = take(payment, &mut early),
                (Reduce::Payment, _) => *asks = Asks::Principal(planned.principal),
                _ => {}
            }
        }
        // Lives through the new plan, to learn each instalment's payment.
        let mut ahead = self.clone();
        for (_, asks) in &mut self.coming {
            let payment = std::iter::repeat_with(|| ahead.next_day()).flatten().next().unwrap();
            *asks = Asks::Payment(payment);
        }
        while reduce != Reduce::Payment
            && self.coming.len() > 1
            && matches!(self.coming.back(), Some((_, Asks::Payment(0))))
        {
            self.coming.pop_back();
        }
    }
}
