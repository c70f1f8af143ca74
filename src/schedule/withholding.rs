//! The tax that is withheld from an investor's interest.
//!
//! Each payment's gross interest is taxed at the rate of its day, and the position's running total
//! of exact tax is rounded. So rounding never adds up, and a new rate leaves earlier interest alone.

use rust_decimal::Decimal;

use super::ratio::{MILLION, millionths, nearest};

/// A position's *remainder* is its exact tax so far less the tax withheld, in millionths of a minor unit.
#[derive(Clone, Copy, Debug, Default)]
pub struct Withholding {
    pub tax: i64,
    pub remainder_change: i64,
}

/// The tax on a share of which `interest` is left after the servicing `fee`. The fee comes first,
/// so the tax is never more than `interest`, and principal is never touched.
pub fn withhold(
    interest: i64,
    fee: i64,
    (tax_rate, fee_rate): (Decimal, Decimal),
    remainder: i64,
) -> Withholding {
    // Tax that the fee leaves no room for is not carried to later payments.
    let rate = millionths(tax_rate).min(MILLION - millionths(fee_rate)).max(0);
    let exact = i128::from(interest + fee) * i128::from(rate);
    let tax = nearest((exact + i128::from(remainder)).max(0), MILLION.into()).min(interest);
    Withholding { tax, remainder_change: (exact - i128::from(tax) * i128::from(MILLION)) as i64 }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tax on each payment, given as interest after the fee, the fee and the tax rate.
    fn taxes(fee_rate: i64, payments: &[(i64, i64, i64)]) -> Vec<i64> {
        let mut remainder = 0;
        let tax = |&(interest, fee, rate): &(i64, i64, i64)| {
            let withheld = withhold(interest, fee, (rate.into(), fee_rate.into()), remainder);
            remainder += withheld.remainder_change;
            withheld.tax
        };
        payments.iter().map(tax).collect()
    }

    #[test]
    fn payments_too_small_to_tax_are_taxed_together() {
        assert_eq!(taxes(0, &[(1, 0, 19); 1_000]).iter().sum::<i64>(), 190);
    }

    #[test]
    fn a_new_rate_applies_only_to_later_interest() {
        // Exactly 100.4, 301.2 and 50.2.
        assert_eq!(taxes(0, &[(1_004, 0, 10), (1_004, 0, 30), (1_004, 0, 5)]), [100, 302, 50]);
    }

    #[test]
    fn fee_and_tax_never_exceed_the_interest_and_the_excess_is_not_taken_later() {
        assert_eq!(taxes(10, &[(900, 100, 95), (900, 100, 100), (900, 100, 10)]), [900, 900, 100]);
    }

    #[test]
    fn tax_on_a_unit_that_went_to_the_fee_comes_with_the_next_payment() {
        assert_eq!(taxes(10, &[(0, 1, 50), (1, 0, 50)]), [0, 1]);
    }

    #[test]
    fn the_largest_interest_is_taxed_without_overflow() {
        assert_eq!(taxes(0, &[(4 * 10_i64.pow(18), 0, 25)]), [10_i64.pow(18)]);
    }
}
