//! Adds up an investor's part in loans, and in what their borrowers still owe. Pure, and true on any day.

use std::collections::BTreeMap;

use chrono::{Datelike, NaiveDate};
use itertools::izip;
use rust_decimal::Decimal;

use crate::{
    ids::PartyId,
    money::{Currency, Minor},
    schedule,
};

#[derive(Clone, Copy, Debug, Default)]
pub struct Sums {
    pub invested: Minor,
    pub principal_received: Minor,
    pub interest_received: Minor,
    pub losses: Minor,
}

impl Sums {
    /// An investor's part in one loan.
    pub fn of_loan(
        invested: Minor,
        principal_received: Minor,
        interest_received: Minor,
        written_off: bool,
    ) -> Self {
        let losses = if written_off { invested - principal_received } else { 0 };
        Self { invested, principal_received, interest_received, losses }
    }

    pub fn outstanding(&self) -> Minor {
        self.invested - self.principal_received - self.losses
    }
}

/// An investment, with where its loan stands.
pub struct Holding<'a> {
    pub investor_id: PartyId,
    pub currency: Currency,
    pub sums: Sums,
    /// The investor's part of `loan_principal`, by which interest is shared.
    pub stake: Minor,
    pub loan_principal: Minor,
    pub servicing_fee: Decimal,
    pub paid_out_on: NaiveDate,
    /// From the oldest unpaid instalment on: each one's date, what it asks, and its interest.
    pub expected_on: &'a [NaiveDate],
    pub expected: &'a [Minor],
    pub expected_interest: &'a [Minor],
}

/// Loans that are added up together. Paid out on one day of the month, they fall due on few dates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub investor_id: PartyId,
    pub currency: Currency,
    pub day: i32,
}

impl Holding<'_> {
    pub fn key(&self) -> Key {
        let day = self.paid_out_on.day() as i32;
        Key { investor_id: self.investor_id, currency: self.currency, day }
    }
}

/// An investor's part of what is unpaid on one due date.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Owed {
    pub principal: Minor,
    /// After the servicing fee.
    pub interest: Minor,
    /// The principal outstanding on the loans whose oldest unpaid instalment this is.
    pub at_risk: Minor,
}

impl Owed {
    pub fn add(&mut self, other: Self) {
        add(&mut self.principal, other.principal);
        add(&mut self.interest, other.interest);
        add(&mut self.at_risk, other.at_risk);
    }
}

#[derive(Debug, Default)]
pub struct Tally {
    pub loans: i64,
    pub sums: Sums,
    /// Holds no date on which nothing is owed.
    pub owed: BTreeMap<NaiveDate, Owed>,
}

impl Tally {
    pub fn add(&mut self, holding: &Holding) {
        self.count(holding, 1);
    }

    pub fn remove(&mut self, holding: &Holding) {
        self.count(holding, -1);
    }

    pub fn merge(&mut self, other: Self) {
        self.add_sums(other.loans, other.sums, 1);
        other.owed.into_iter().for_each(|(due_on, owed)| self.add_owed(due_on, owed));
    }

    /// Shares running totals, as repayments do, so that the principal adds up to what is outstanding.
    fn count(&mut self, holding: &Holding, sign: i64) {
        self.add_sums(1, holding.sums, sign);
        let owed = || izip!(holding.expected_on, holding.expected, holding.expected_interest);
        let loan_outstanding: Minor = owed().map(|(_, payment, interest)| payment - interest).sum();
        let outstanding = holding.sums.outstanding();

        let (mut loan, mut shared) = (Owed::default(), Owed::default());
        for (due_on, payment, interest) in owed() {
            loan.principal += payment - interest;
            loan.interest += interest;
            let gross = schedule::prorate(loan.interest, holding.stake, holding.loan_principal);
            let so_far = Owed {
                principal: schedule::prorate(loan.principal, outstanding, loan_outstanding.max(1)),
                interest: schedule::less_percent(gross, holding.servicing_fee),
                at_risk: outstanding,
            };
            let step = Owed {
                principal: sign * (so_far.principal - shared.principal),
                interest: sign * (so_far.interest - shared.interest),
                at_risk: sign * (so_far.at_risk - shared.at_risk),
            };
            self.add_owed(*due_on, step);
            shared = so_far;
        }
    }

    fn add_sums(&mut self, loans: i64, sums: Sums, sign: i64) {
        self.loans += sign * loans;
        add(&mut self.sums.invested, sign * sums.invested);
        add(&mut self.sums.principal_received, sign * sums.principal_received);
        add(&mut self.sums.interest_received, sign * sums.interest_received);
        add(&mut self.sums.losses, sign * sums.losses);
    }

    fn add_owed(&mut self, due_on: NaiveDate, owed: Owed) {
        let sum = self.owed.entry(due_on).or_default();
        sum.add(owed);
        if *sum == Owed::default() {
            self.owed.remove(&due_on);
        }
    }

    /// Every amount in it, by name.
    pub fn amounts(&self) -> BTreeMap<String, Minor> {
        let Sums { invested, principal_received, interest_received, losses } = self.sums;
        let mut amounts = BTreeMap::from([
            ("invested".into(), invested),
            ("principal received".into(), principal_received),
            ("interest received".into(), interest_received),
            ("losses".into(), losses),
        ]);
        for (due_on, owed) in &self.owed {
            amounts.insert(format!("principal due on {due_on}"), owed.principal);
            amounts.insert(format!("interest due on {due_on}"), owed.interest);
            amounts.insert(format!("principal at risk after {due_on}"), owed.at_risk);
        }
        amounts
    }
}

fn add(sum: &mut Minor, amount: Minor) {
    *sum = sum.saturating_add(amount);
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A third of a loan of 300 that repays 100 and 10 of interest a month, less a fee of 10%.
    #[test]
    fn a_share_falls_due_with_each_instalment_and_its_principal_adds_up() {
        let holding = Holding {
            investor_id: PartyId::from_number(1),
            currency: "EUR".parse().unwrap(),
            sums: Sums { invested: 10_000, ..Sums::default() },
            stake: 10_000,
            loan_principal: 30_000,
            servicing_fee: "10".parse().unwrap(),
            paid_out_on: "2030-01-31".parse().unwrap(),
            expected_on: &["2030-02-28", "2030-03-31", "2030-04-30"]
                .map(|day| day.parse().unwrap()),
            expected: &[11_000; 3],
            expected_interest: &[1_000; 3],
        };
        let mut tally = Tally::default();
        tally.add(&holding);
        let dates = (tally.owed.iter()).map(|(day, owed)| {
            format!("{day} {} {} {}", owed.principal, owed.interest, owed.at_risk)
        });
        assert_eq!(
            dates.collect::<Vec<_>>(),
            ["2030-02-28 3333 300 10000", "2030-03-31 3334 300 0", "2030-04-30 3333 300 0"]
        );
        tally.remove(&holding);
        assert_eq!((tally.loans, tally.amounts()), (0, Tally::default().amounts()));
    }
}
