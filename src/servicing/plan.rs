//! A loan's instalments with what has been paid of each, and the rules for paying them. Pure.

use chrono::NaiveDate;

use crate::{
    money::Minor,
    schedule::{self, Instalment},
};

/// One instalment of a loan that has been paid out.
#[derive(Clone, Debug, PartialEq, Eq, sqlx::FromRow)]
pub struct Due {
    /// From 1.
    pub number: i32,
    pub due_on: NaiveDate,
    pub principal: Minor,
    pub interest: Minor,
    pub principal_paid: Minor,
    pub interest_paid: Minor,
    /// Interest for the days after a payoff or a write-off.
    pub interest_waived: Minor,
    /// The day of the payment that completed it.
    pub paid_on: Option<NaiveDate>,
}

impl Due {
    pub fn owed(&self) -> Split {
        Split {
            principal: self.principal - self.principal_paid,
            interest: self.interest - self.interest_waived - self.interest_paid,
        }
    }
}

/// An amount, in its two parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Split {
    pub principal: Minor,
    pub interest: Minor,
}

impl Split {
    pub fn total(self) -> Minor {
        self.principal + self.interest
    }
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub paid_out_on: NaiveDate,
    pub instalments: Vec<Due>,
}

impl Plan {
    pub fn new(schedule: &[Instalment], paid_out_on: NaiveDate) -> Self {
        let instalments = (1..)
            .zip(schedule)
            .map(|(number, instalment)| Due {
                number,
                due_on: schedule::due_on(paid_out_on, instalment.month),
                principal: instalment.principal,
                interest: instalment.interest,
                principal_paid: 0,
                interest_paid: 0,
                interest_waived: 0,
                paid_on: None,
            })
            .collect();
        Self { paid_out_on, instalments }
    }

    /// Everything still to pay, due or not.
    pub fn owed(&self) -> Split {
        Split {
            principal: self.unpaid().iter().map(|due| due.owed().principal).sum(),
            interest: self.unpaid().iter().map(|due| due.owed().interest).sum(),
        }
    }

    /// The instalments from the oldest one that is not paid in full.
    pub fn unpaid(&self) -> &[Due] {
        let paid = self.instalments.iter().take_while(|due| due.owed().total() == 0);
        &self.instalments[paid.count()..]
    }

    /// Waives the interest of the days after `today`. An instalment's interest accrues evenly over
    /// the days of its period. What was paid in advance stays paid, and what was waived stays so.
    pub fn stop_interest(&mut self, today: NaiveDate) {
        let mut start = self.paid_out_on;
        for due in &mut self.instalments {
            let period = (due.due_on - start).num_days();
            let elapsed = (today - start).num_days().clamp(0, period);
            let accrued = schedule::prorate(due.interest, elapsed, period);
            let waived = due.interest - accrued.max(due.interest_paid);
            due.interest_waived = due.interest_waived.max(waived);
            start = due.due_on;
        }
    }

    /// Pays instalments in order, the interest of each first, and says what `amount` went to.
    /// The caller has checked that it is no more than is owed.
    pub fn pay(&mut self, amount: Minor, today: NaiveDate) -> Split {
        let mut paid = Split::default();
        for due in self.instalments.iter_mut().filter(|due| due.owed().total() > 0) {
            let (left, owed) = (amount - paid.total(), due.owed());
            let interest = owed.interest.min(left);
            let principal = owed.principal.min(left - interest);
            due.interest_paid += interest;
            due.principal_paid += principal;
            paid.interest += interest;
            paid.principal += principal;
            if due.owed().total() > 0 {
                break;
            }
            due.paid_on = Some(today);
        }
        paid
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schedule::{Repayment, Rounding, Terms};

    fn day(text: &str) -> NaiveDate {
        text.parse().unwrap()
    }

    /// 3,000.00 at 12% over three months, paid out on 1 March: interest of 30.00, 20.00 and 10.00.
    fn plan(repayment: Repayment) -> Plan {
        let terms = Terms {
            principal: 300_000,
            annual_rate: 12.into(),
            months: 3,
            repayment,
            rounding: Rounding::Nearest,
        };
        Plan::new(&schedule::instalments(&terms), day("2027-03-01"))
    }

    fn payoff_interest(mut plan: Plan, today: &str) -> Minor {
        plan.stop_interest(day(today));
        plan.owed().interest
    }

    #[test]
    fn a_payment_goes_to_each_instalment_in_turn_and_to_its_interest_first() {
        let (mut plan, today) = (plan(Repayment::EqualPrincipal), day("2027-03-02"));
        assert_eq!(plan.pay(1_000, today), Split { principal: 0, interest: 1_000 });
        assert_eq!(plan.pay(104_500, today), Split { principal: 100_500, interest: 4_000 });
        let paid_on: Vec<_> = plan.instalments.iter().map(|due| due.paid_on).collect();
        assert_eq!(paid_on, [Some(today), None, None]);
        assert_eq!(plan.owed(), Split { principal: 199_500, interest: 1_000 });
    }

    #[test]
    fn a_payoff_charges_interest_to_the_day() {
        let on = |today| payoff_interest(plan(Repayment::EqualPrincipal), today);
        assert_eq!(on("2027-03-01"), 0);
        assert_eq!(on("2027-04-01"), 3_000);
        assert_eq!(on("2027-04-16"), 4_000);
        assert_eq!(on("2030-01-01"), 6_000);
        // 46 of the bullet's 92 days.
        assert_eq!(payoff_interest(plan(Repayment::Bullet), "2027-04-16"), 4_500);
    }

    #[test]
    fn interest_paid_in_advance_is_not_charged_again() {
        let mut plan = plan(Repayment::EqualPrincipal);
        plan.pay(103_000, day("2027-03-02"));
        assert_eq!(payoff_interest(plan, "2027-03-10"), 0);
    }

    #[test]
    fn interest_that_has_stopped_does_not_start_again() {
        let mut plan = plan(Repayment::EqualPrincipal);
        plan.stop_interest(day("2027-04-16"));
        assert_eq!(payoff_interest(plan, "2030-01-01"), 4_000);
    }
}
