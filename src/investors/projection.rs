//! An investor's part of what borrowers still owe, month by month, without any I/O.

use chrono::{Datelike, Months, NaiveDate};

use crate::money::{Minor, Percent};

/// A fee has four decimals, so it is a whole number of these parts.
const MILLION: i128 = 1_000_000;

/// An investment in a loan that is being repaid.
#[derive(sqlx::FromRow)]
pub struct Holding {
    pub invested: Minor,
    pub outstanding: Minor,
    pub loan_principal: Minor,
    pub servicing_fee: Percent,
    pub paid_out_on: NaiveDate,
    pub next_due_on: NaiveDate,
    /// What the borrower owes in each month from that of `next_due_on`, and the interest within it.
    pub expected: Vec<Minor>,
    pub expected_interest: Vec<Minor>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Owed {
    pub principal: Minor,
    /// After the servicing fee.
    pub interest: Minor,
}

#[derive(Debug, Default)]
pub struct Projection {
    pub overdue: Owed,
    /// From today's month on.
    months: Vec<Owed>,
}

impl Projection {
    /// Shares running totals, as repayments do, so that the principal adds up to what is outstanding.
    pub fn add(&mut self, holding: &Holding, today: NaiveDate) {
        let owed = || holding.expected.iter().zip(&holding.expected_interest);
        let loan_outstanding: Minor = owed().map(|(payment, interest)| payment - interest).sum();
        let mut fee = holding.servicing_fee.value();
        fee.rescale(4);
        let first_month = month_number(holding.next_due_on) - month_number(today);
        // Instalments fall due on the day of the month of the payout.
        let first_to_come = i32::from(holding.paid_out_on.day() < today.day());

        let (mut loan, mut shared) = (Owed::default(), Owed::default());
        for (month, (payment, interest)) in (first_month..).zip(owed()) {
            loan.principal += payment - interest;
            loan.interest += interest;
            let gross = part(loan.interest, holding.invested.into(), holding.loan_principal.into());
            let so_far = Owed {
                principal: part(
                    loan.principal,
                    holding.outstanding.into(),
                    loan_outstanding.into(),
                ),
                interest: part(gross, MILLION - fee.mantissa(), MILLION),
            };
            let sum = if month < first_to_come { &mut self.overdue } else { self.month(month) };
            sum.principal = sum.principal.saturating_add(so_far.principal - shared.principal);
            sum.interest = sum.interest.saturating_add(so_far.interest - shared.interest);
            shared = so_far;
        }
    }

    fn month(&mut self, ahead: i32) -> &mut Owed {
        let ahead = ahead as usize;
        self.months.resize(self.months.len().max(ahead + 1), Owed::default());
        &mut self.months[ahead]
    }

    /// A day in each month in which something falls due, and how much.
    pub fn months(&self, today: NaiveDate) -> impl Iterator<Item = (NaiveDate, Owed)> {
        let months = (0..).zip(&self.months).filter(|(_, owed)| **owed != Owed::default());
        months.map(move |(ahead, owed)| (today + Months::new(ahead), *owed))
    }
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
    fn projected(today: &str) -> (Owed, Vec<(u32, Minor, Minor)>) {
        let holding = Holding {
            invested: 10_000,
            outstanding: 10_000,
            loan_principal: 30_000,
            servicing_fee: "10".parse().unwrap(),
            paid_out_on: "2030-01-31".parse().unwrap(),
            next_due_on: "2030-02-28".parse().unwrap(),
            expected: vec![11_000; 3],
            expected_interest: vec![1_000; 3],
        };
        let (mut projection, today) = (Projection::default(), today.parse().unwrap());
        projection.add(&holding, today);
        let months = projection.months(today);
        let months = months.map(|(day, owed)| (day.month(), owed.principal, owed.interest));
        (projection.overdue, months.collect())
    }

    #[test]
    fn an_instalment_is_expected_until_its_day_is_over_and_the_principal_adds_up() {
        let all = vec![(2, 3_333, 300), (3, 3_334, 300), (4, 3_333, 300)];
        assert_eq!(projected("2030-01-31"), (Owed::default(), all.clone()));
        assert_eq!(projected("2030-02-28"), (Owed::default(), all.clone()));
        assert_eq!(
            projected("2030-03-01"),
            (Owed { principal: 3_333, interest: 300 }, all[1..].to_vec())
        );
        assert_eq!(projected("2031-01-01"), (Owed { principal: 10_000, interest: 900 }, vec![]));
    }
}
