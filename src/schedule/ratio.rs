//! Exact fractions of an amount, rounded once.

use rust_decimal::Decimal;

/// `amount × numerator / denominator` to the nearest minor unit; halves go up.
/// Nothing may be negative, and the denominator must be positive.
pub fn prorate(amount: i64, numerator: i64, denominator: i64) -> i64 {
    let (product, denominator) =
        (i128::from(amount) * i128::from(numerator), i128::from(denominator));
    i64::try_from((product + denominator / 2) / denominator).expect("the terms' limits fit in i64")
}

/// A fee: `percent` of `amount`, to the nearest minor unit.
pub fn percent_of(amount: i64, percent: Decimal) -> i64 {
    prorate(amount, millionths(percent), MILLION)
}

pub(super) const MILLION: i64 = 1_000_000;

/// A percentage has at most four decimals, so it is a whole number of millionths.
pub(super) fn millionths(mut percent: Decimal) -> i64 {
    percent.rescale(4);
    i64::try_from(percent.mantissa()).expect("a percentage is at most 1,000")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halves_go_up() {
        assert_eq!([4, 5, 15, 25].map(|amount| percent_of(amount, Decimal::TEN)), [0, 1, 2, 3]);
        assert_eq!([1, 2].map(|amount| prorate(amount, 1, 3)), [0, 1]);
    }
}
