//! Adds up an investor's part in loans, and in what their borrowers still owe. Pure, and true on any day.

use std::collections::BTreeMap;

use chrono::{Datelike, NaiveDate};

use crate::{
    ids::PartyId,
    money::{Currency, Minor, Percent},
    schedule,
};

/// A fee has four decimals, so it is a whole number of these parts.
const MILLION: i128 = 1_000_000;

#[derive(Clone, Copy, Debug, Default, sqlx::FromRow)]
pub struct Sums {
    pub invested: Minor,
    pub principal_received: Minor,
    pub interest_received: Minor,
    pub losses: Minor,
}

impl Sums {
    pub fn outstanding(&self) -> Minor {
        self.invested - self.principal_received - self.losses
    }
}

/// An investment, with where its loan stands.
#[derive(sqlx::FromRow)]
pub struct Holding {
    investor_id: PartyId,
    currency: Currency,
    #[sqlx(flatten)]
    sums: Sums,
    loan_principal: Minor,
    servicing_fee: Percent,
    paid_out_on: NaiveDate,
    next_due_on: Option<NaiveDate>,
    /// What the borrower owes in each month from that of `next_due_on`, and the interest within it.
    expected: Vec<Minor>,
    expected_interest: Vec<Minor>,
}

/// Loans that are added up together. Paid out on one day of the month, they fall due on few dates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, sqlx::FromRow)]
pub struct Key {
    pub investor_id: PartyId,
    pub currency: Currency,
    pub day: i32,
}

impl Holding {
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
        let Some(next_due_on) = holding.next_due_on else { return };
        let owed = || holding.expected.iter().zip(&holding.expected_interest);
        let loan_outstanding: Minor = owed().map(|(payment, interest)| payment - interest).sum();
        let (invested, outstanding) = (holding.sums.invested, holding.sums.outstanding());
        let mut fee = holding.servicing_fee.value();
        fee.rescale(4);
        let first = month_number(next_due_on).abs_diff(month_number(holding.paid_out_on));

        let (mut loan, mut shared) = (Owed::default(), Owed::default());
        for (month, (payment, interest)) in (first..).zip(owed()) {
            loan.principal += payment - interest;
            loan.interest += interest;
            let gross = part(loan.interest, invested.into(), holding.loan_principal.into());
            let so_far = Owed {
                principal: part(loan.principal, outstanding.into(), loan_outstanding.into()),
                interest: part(gross, MILLION - fee.mantissa(), MILLION),
                at_risk: outstanding,
            };
            let step = Owed {
                principal: sign * (so_far.principal - shared.principal),
                interest: sign * (so_far.interest - shared.interest),
                at_risk: sign * (so_far.at_risk - shared.at_risk),
            };
            self.add_owed(schedule::due_on(holding.paid_out_on, month), step);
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

fn month_number(day: NaiveDate) -> i32 {
    day.year() * 12 + day.month0() as i32
}

/// `amount` × `share` / `whole`, to the nearest minor unit.
fn part(amount: Minor, share: i128, whole: i128) -> Minor {
    (i128::from(amount) * share + whole / 2).checked_div(whole).unwrap_or(0) as Minor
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
            loan_principal: 30_000,
            servicing_fee: "10".parse().unwrap(),
            paid_out_on: "2030-01-31".parse().unwrap(),
            next_due_on: "2030-02-28".parse().ok(),
            expected: vec![11_000; 3],
            expected_interest: vec![1_000; 3],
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
