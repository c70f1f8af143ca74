//! Exact fractions of an amount, rounded once.

use rust_decimal::Decimal;

/// `amount × numerator / denominator` to the nearest minor unit; halves go up.
/// Nothing may be negative, and the denominator must be positive.
pub fn prorate(amount: i64, numerator: i64, denominator: i64) -> i64 {
    nearest(i128::from(amount) * i128::from(numerator), denominator.into())
}

/// What `rounded` gives for a `part` that comes after `before`. Many small parts then add up to
/// what one large part would give.
pub fn on_running_total(before: i64, part: i64, rounded: impl Fn(i64) -> i64) -> i64 {
    rounded(before + part) - rounded(before)
}

/// Splits `amount` by `weights`, for a single time. The running total is rounded, so the parts sum
/// to `amount`, and none is a whole unit off. If all weights are zero, so are all parts.
pub fn apportion(amount: i64, weights: &[i64]) -> Vec<i64> {
    let total = weights.iter().sum::<i64>().max(1);
    let parts = weights.iter().scan(0, |before, weight| {
        let part = on_running_total(*before, *weight, |so_far| prorate(amount, so_far, total));
        *before += weight;
        Some(part)
    });
    parts.collect()
}

/// The one place that rounds to the nearest minor unit. It stops at half of what 64 bits hold, so
/// that sums cannot overflow. Only centuries of late interest on the largest loan get there.
pub(super) fn nearest(numerator: i128, denominator: i128) -> i64 {
    ((numerator + denominator / 2) / denominator).min((i64::MAX / 2).into()) as i64
}

/// A fee: `percent` of `amount`, to the nearest minor unit.
pub fn percent_of(amount: i64, percent: Decimal) -> i64 {
    prorate(amount, millionths(percent), MILLION)
}

/// What a fee of `percent` leaves of `amount`, to the nearest minor unit.
pub fn less_percent(amount: i64, percent: Decimal) -> i64 {
    prorate(amount, MILLION - millionths(percent), MILLION)
}

pub(super) const MILLION: i64 = 1_000_000;
/// The monthly rate is the annual rate in millionths over this.
pub(super) const MONTHLY: i64 = 12 * MILLION;

/// A percentage has at most four decimals, so it is a whole number of millionths.
pub(super) fn millionths(mut percent: Decimal) -> i64 {
    percent.rescale(4);
    i64::try_from(percent.mantissa()).expect("a percentage is at most 1,000")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_add_up_and_follow_their_weights() {
        assert_eq!(apportion(10, &[1, 0, 1, 1]), [3, 0, 4, 3]);
        assert_eq!(apportion(10, &[0, 0]), [0, 0]);
    }

    #[test]
    fn halves_go_up() {
        assert_eq!([4, 5, 15, 25].map(|amount| percent_of(amount, Decimal::TEN)), [0, 1, 2, 3]);
        assert_eq!([1, 2].map(|amount| prorate(amount, 1, 3)), [0, 1]);
    }
}
