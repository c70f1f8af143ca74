//! The annual percentage rate: what a loan costs once the origination fee is counted.

use rust_decimal::{Decimal, MathematicalOps, RoundingStrategy};

use super::Instalment;

/// Each step halves the interval, so this many leave about 21 digits.
const BISECTIONS: u32 = 70;

/// A number below one, in units of 2⁻¹²⁸. Multiplying by one is far quicker than by a `Decimal`.
type Fraction = u128;
const ONE: Fraction = u128::MAX;

/// Percent a year, with two decimals. Both come from the monthly rate at which the instalments are
/// worth what the borrower received.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Apr {
    /// Compounded over twelve months.
    pub effective: Decimal,
    /// Times twelve.
    pub nominal: Decimal,
}

/// `None` when the fee leaves so little that the rate passes 1,000% a month.
pub fn apr(received: i64, schedule: &[Instalment]) -> Option<Apr> {
    // Amounts are shifted left as far as their total allows, to keep the most digits.
    let total: u128 = schedule.iter().map(payment).sum();
    let received = u128::try_from(received).ok().filter(|received| *received > 0)?;
    let shift = total.max(received).leading_zeros();
    let is_too_high = |discount| present_value(schedule, discount, shift) > received << shift;

    // Searching for the discount factor 1/(1+i) keeps every power below one, so nothing overflows.
    let (mut low, mut high) = (ONE / 11, ONE);
    if is_too_high(low) {
        return None;
    }
    for _ in 0..BISECTIONS {
        let middle = low.midpoint(high);
        if is_too_high(middle) {
            high = middle;
        } else {
            low = middle;
        }
    }
    // A `Decimal` holds 96 bits.
    let growth = Decimal::from(ONE >> 32) / Decimal::from(low >> 32);
    Some(Apr {
        effective: percent(growth.powu(12) - Decimal::ONE),
        nominal: percent((growth - Decimal::ONE) * Decimal::from(12)),
    })
}

/// By Horner's rule: from the last instalment back to the payout, one month at a time.
fn present_value(schedule: &[Instalment], discount: Fraction, shift: u32) -> u128 {
    let back =
        |value, months| (0..months).fold(value, |value: u128, _| value.carrying_mul(discount, 0).1);
    let (mut value, mut month) = (0, schedule.last().map_or(0, |last| last.month));
    for instalment in schedule.iter().rev() {
        value = back(value, month - instalment.month) + (payment(instalment) << shift);
        month = instalment.month;
    }
    back(value, month)
}

fn payment(instalment: &Instalment) -> u128 {
    instalment.payment().unsigned_abs().into()
}

fn percent(fraction: Decimal) -> Decimal {
    let mut percent = (fraction * Decimal::ONE_HUNDRED)
        .round_dp_with_strategy(2, RoundingStrategy::MidpointAwayFromZero);
    percent.rescale(2);
    percent
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::schedule::instalments::tests::{any_terms, seeded, terms};
    use crate::schedule::{Repayment, Terms, instalments};

    fn rates(received: i64, terms: Terms) -> Option<[String; 2]> {
        apr(received, &instalments(&terms))
            .map(|apr| [apr.nominal, apr.effective].map(|rate| rate.to_string()))
    }

    #[test]
    fn without_a_fee_the_nominal_rate_is_the_loans_own() {
        let loan = terms(1_000_000, "12", 36, Repayment::Annuity);
        assert_eq!(rates(1_000_000, loan).unwrap(), ["12.00", "12.68"]);
        let free = terms(1_000_000, "0", 36, Repayment::Annuity);
        assert_eq!(rates(1_000_000, free).unwrap(), ["0.00", "0.00"]);
    }

    #[test]
    fn a_fee_raises_the_rate() {
        // 1,100 after a year for 950 now: 1100 / 950 − 1.
        let bullet = terms(100_000, "10", 12, Repayment::Bullet);
        assert_eq!(rates(95_000, bullet).unwrap(), ["14.75", "15.79"]);
    }

    #[test]
    fn a_fee_that_takes_everything_has_no_rate() {
        let loan = terms(100_000, "10", 480, Repayment::Bullet);
        assert_eq!(rates(0, loan), None);
        assert_eq!(rates(1, terms(100_000, "10", 12, Repayment::Annuity)), None);
    }

    /// The same search, written plainly in decimals.
    fn in_decimals(received: i64, schedule: &[Instalment]) -> Option<Apr> {
        let is_too_high = |discount: Decimal| {
            let (mut value, mut factor, mut month) = (Decimal::ZERO, Decimal::ONE, 0);
            for instalment in schedule {
                (month..instalment.month).for_each(|_| factor *= discount);
                month = instalment.month;
                value += factor * Decimal::from(instalment.payment());
            }
            value > Decimal::from(received)
        };
        let (mut low, mut high) = (Decimal::ONE / Decimal::from(11), Decimal::ONE);
        if received == 0 || is_too_high(low) {
            return None;
        }
        for _ in 0..BISECTIONS {
            let middle = (low + high) / Decimal::TWO;
            *(if is_too_high(middle) { &mut high } else { &mut low }) = middle;
        }
        let growth = Decimal::ONE / low;
        Some(Apr {
            effective: percent(growth.powu(12) - Decimal::ONE),
            nominal: percent((growth - Decimal::ONE) * Decimal::from(12)),
        })
    }

    #[test]
    fn a_rate_that_ends_in_half_a_hundredth_is_rounded_up() {
        let loan = terms(120_000_000, "12.345", 480, Repayment::InterestOnly);
        assert_eq!(rates(120_000_000, loan).unwrap()[0], "12.35");
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn binary_fractions_give_the_same_rates_as_decimals(
            terms in any_terms(),
            kept in prop_oneof![Just(100i64), 1..=100i64],
        ) {
            let (received, schedule) = (terms.principal * kept / 100, instalments(&terms));
            prop_assert_eq!(apr(received, &schedule), in_decimals(received, &schedule));
        }

        #[test]
        fn a_fee_never_lowers_the_rate(terms in any_terms(), kept in 1..=100i64) {
            let schedule = instalments(&terms);
            let plain = apr(terms.principal, &schedule).unwrap();
            prop_assert!(plain.effective >= plain.nominal && plain.nominal >= Decimal::ZERO);
            if let Some(with_fee) = apr(terms.principal * kept / 100, &schedule) {
                prop_assert!(with_fee.effective >= plain.effective);
            }
        }
    }
}
