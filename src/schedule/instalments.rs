//! Turns terms into instalments.

use chrono::{Months, NaiveDate};
use num_bigint::BigInt;

use super::ratio::{MONTHLY, millionths, prorate};
use super::{Repayment, Rounding, Terms};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instalment {
    /// How many months after the payout it is due.
    pub month: u32,
    pub principal: i64,
    pub interest: i64,
}

impl Instalment {
    pub fn payment(&self) -> i64 {
        self.principal + self.interest
    }
}

/// Counts from the payout, not from the previous instalment, so that a loan paid out on the 31st
/// comes back to the 31st after a short month.
pub fn due_on(paid_out_on: NaiveDate, month: u32) -> NaiveDate {
    paid_out_on + Months::new(month)
}

/// The principals are never negative and sum to the loan's. Rounding can clear a tiny loan early;
/// the instalments after that are zero.
pub fn instalments(terms: &Terms) -> Vec<Instalment> {
    let rate = millionths(terms.annual_rate);
    let months = i64::from(terms.months);
    match terms.repayment {
        Repayment::Annuity => {
            let payment = annuity_payment(terms, rate);
            monthly(terms, rate, |interest| payment - interest)
        }
        Repayment::EqualPrincipal => monthly(terms, rate, |_| prorate(terms.principal, 1, months)),
        Repayment::InterestOnly => monthly(terms, rate, |_| 0),
        Repayment::Bullet => vec![Instalment {
            month: terms.months,
            principal: terms.principal,
            interest: prorate(terms.principal, rate * months, MONTHLY),
        }],
    }
}

/// One instalment a month, with interest on what is outstanding. The last takes the residue.
fn monthly(terms: &Terms, rate: i64, principal_beside: impl Fn(i64) -> i64) -> Vec<Instalment> {
    let mut outstanding = terms.principal;
    (1..=terms.months)
        .map(|month| {
            let interest = prorate(outstanding, rate, MONTHLY);
            let principal = if month == terms.months {
                outstanding
            } else {
                principal_beside(interest).min(outstanding)
            };
            outstanding -= principal;
            Instalment { month, principal, interest }
        })
        .collect()
}

/// `P·i·(1+i)ⁿ / ((1+i)ⁿ − 1)` as an exact fraction: with any fixed precision, rounding up would
/// add a unit to a payment that is already whole.
fn annuity_payment(terms: &Terms, rate: i64) -> i64 {
    let principal = BigInt::from(terms.principal);
    let (numerator, denominator) = if rate == 0 {
        (principal, BigInt::from(terms.months))
    } else {
        let grown = BigInt::from(MONTHLY + rate).pow(terms.months);
        let base = BigInt::from(MONTHLY).pow(terms.months);
        (principal * rate * &grown, (grown - base) * MONTHLY)
    };
    let nudge: BigInt = match terms.rounding {
        Rounding::Nearest => &denominator / 2,
        Rounding::Up => &denominator - 1,
    };
    i64::try_from((numerator + nudge) / denominator)
        .expect("a payment is under twice the principal")
}

#[cfg(test)]
pub(super) mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use rust_decimal::Decimal;

    use super::*;

    pub fn terms(principal: i64, rate: &str, months: u32, repayment: Repayment) -> Terms {
        let annual_rate = rate.parse().unwrap();
        Terms { principal, annual_rate, months, repayment, rounding: Rounding::Nearest }
    }

    pub fn seeded(cases: u32) -> ProptestConfig {
        ProptestConfig {
            cases,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        }
    }

    pub fn any_terms() -> impl Strategy<Value = Terms> {
        use Repayment::*;
        const MOST: i64 = 1_000_000_000_000_000;
        (
            prop_oneof![1..1_000i64, 1..100_000_000i64, 1..MOST, Just(MOST)],
            prop_oneof![
                Just(0i64),
                Just(1i64),
                1..400_000i64,
                1..10_000_000i64,
                Just(10_000_000i64)
            ],
            prop_oneof![1..=12u32, 1..=480u32, Just(480u32)],
            prop::sample::select(vec![Annuity, EqualPrincipal, InterestOnly, Bullet]),
            prop::sample::select(vec![Rounding::Nearest, Rounding::Up]),
        )
            .prop_map(|(principal, rate, months, repayment, rounding)| Terms {
                principal,
                annual_rate: Decimal::new(rate, 4),
                months,
                repayment,
                rounding,
            })
    }

    fn parts(terms: Terms) -> Vec<(i64, i64)> {
        instalments(&terms).iter().map(|each| (each.principal, each.interest)).collect()
    }

    fn rounded_up(terms: Terms) -> Vec<Instalment> {
        instalments(&Terms { rounding: Rounding::Up, ..terms })
    }

    #[test]
    fn an_annuity_matches_apache_fineracts_figures() {
        assert_eq!(
            parts(terms(10_000, "7", 6, Repayment::Annuity)),
            [(1643, 58), (1652, 49), (1662, 39), (1672, 29), (1681, 20), (1690, 10)]
        );
    }

    #[test]
    fn an_annuitys_payment_is_rounded_as_asked() {
        let large = terms(10_000_000, "9.99", 36, Repayment::Annuity);
        assert_eq!(instalments(&large)[0].payment(), 322_625);
        let small = terms(500_000, "12.61", 36, Repayment::Annuity);
        assert_eq!(instalments(&small)[0].payment(), 16_753);
        assert_eq!(rounded_up(small)[0].payment(), 16_754);
    }

    #[test]
    fn rounding_up_leaves_a_whole_payment_alone() {
        // 201.00 at 1% a month over two months is exactly 102.01 a month.
        assert_eq!(rounded_up(terms(20_100, "12", 2, Repayment::Annuity))[0].payment(), 10_201);
    }

    #[test]
    fn the_other_kinds_follow_their_formulas() {
        let parts = |repayment| parts(terms(100_000, "12", 3, repayment));
        assert_eq!(
            parts(Repayment::EqualPrincipal),
            [(33_333, 1000), (33_333, 667), (33_334, 333)]
        );
        assert_eq!(parts(Repayment::InterestOnly), [(0, 1000), (0, 1000), (100_000, 1000)]);
        assert_eq!(parts(Repayment::Bullet), [(100_000, 3000)]);
    }

    #[test]
    fn a_free_loan_is_split_evenly() {
        assert_eq!(parts(terms(100, "0", 3, Repayment::Annuity)), [(33, 0), (33, 0), (34, 0)]);
    }

    #[test]
    fn a_tiny_loan_rounded_up_ends_early_instead_of_going_negative() {
        let schedule = rounded_up(terms(25, "12", 24, Repayment::Annuity));
        let principals: Vec<_> = schedule.iter().map(|each| each.principal).collect();
        assert_eq!(principals, [vec![2; 12], vec![1], vec![0; 11]].concat());
    }

    #[test]
    fn a_due_date_returns_to_the_31st_after_a_short_month() {
        let due = |month| due_on("2027-01-31".parse().unwrap(), month).to_string();
        assert_eq!([1, 2, 13].map(due), ["2027-02-28", "2027-03-31", "2028-02-29"]);
    }

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn any_schedule_repays_exactly_the_principal(terms in any_terms()) {
            let schedule = instalments(&terms);
            prop_assert!(schedule.iter().all(|each| each.principal >= 0 && each.interest >= 0));
            prop_assert_eq!(schedule.iter().map(|each| each.principal).sum::<i64>(), terms.principal);
            prop_assert_eq!(schedule.last().unwrap().month, terms.months);
        }
    }
}
