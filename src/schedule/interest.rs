//! Interest for days. `principal_days` is the principal that was out, added up over those days.

use chrono::{Datelike, Months, NaiveDate};
use rust_decimal::Decimal;

use super::ratio::{MILLION, MONTHLY, millionths, nearest};

/// The length of an interest period in months, as a fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PeriodLength {
    numerator: u32,
    denominator: u32,
}

impl PeriodLength {
    pub fn months(months: u32) -> Self {
        Self { numerator: months, denominator: 1 }
    }

    /// Whole months, counted back from `end`, and the days that are left as a part of their month.
    pub fn between(start: NaiveDate, end: NaiveDate) -> Self {
        let back = |months| end - Months::new(months);
        let month_number = |day: NaiveDate| day.year() * 12 + day.month() as i32;
        let most = month_number(end).abs_diff(month_number(start));
        let whole = if back(most) < start { most - 1 } else { most };
        let [days, month] =
            [start, back(whole + 1)].map(|day| (back(whole) - day).num_days() as u32);
        Self { numerator: whole * month + days, denominator: month }
    }
}

/// What a period of `days` days has earned. A month earns a twelfth of the annual rate.
pub fn period_interest(
    principal_days: i128,
    annual_rate: Decimal,
    length: PeriodLength,
    days: i64,
) -> i64 {
    nearest(
        principal_days * i128::from(millionths(annual_rate)) * i128::from(length.numerator),
        i128::from(MONTHLY * i64::from(length.denominator) * days),
    )
}

/// A day earns a 365th of the annual rate.
pub fn daily_interest(principal_days: i128, annual_rate: Decimal) -> i64 {
    nearest(principal_days * i128::from(millionths(annual_rate)), (365 * MILLION).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_odd_period_is_whole_months_and_a_part_of_one() {
        let length = |start: &str, end: &str| {
            let length = PeriodLength::between(start.parse().unwrap(), end.parse().unwrap());
            (length.numerator, length.denominator)
        };
        assert_eq!(length("2030-04-16", "2030-05-01"), (15, 30));
        assert_eq!(length("2030-04-16", "2030-07-01"), (75, 30));
        assert_eq!(length("2030-04-16", "2030-05-16"), (31, 31));
        assert_eq!(length("2030-04-16", "2030-04-17"), (1, 31));
    }
}
