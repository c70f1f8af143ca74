//! A spreadsheet's XIRR: the yearly rate at which dated cash flows are worth nothing together.
//!
//! The rate is found with floats. No amount is ever worked out from it.

use std::{collections::BTreeMap, iter::successors};

use chrono::NaiveDate;
use rust_decimal::Decimal;

use crate::money::Minor;

/// The search is for `ln(1 + rate)`, up to this size: a rate of 48 billion percent.
const WIDEST: f64 = 20.0;
const BISECTIONS: usize = 45;
const TOTAL_LOSS: Decimal = Decimal::from_parts(10_000, 0, 0, true, 2);

/// Percent, with two decimals. If several rates fit, it is the one nearest to zero that has the
/// sign of the gain. It is -100 if nothing came back, and `None` if no rate fits.
pub fn xirr(flows: &[(NaiveDate, Minor)]) -> Option<Decimal> {
    let mut by_day = BTreeMap::<NaiveDate, i128>::new();
    flows.iter().for_each(|&(day, amount)| *by_day.entry(day).or_default() += i128::from(amount));
    by_day.retain(|_, amount| *amount != 0);
    let ((&first_day, _), (&last_day, &last)) =
        by_day.first_key_value().zip(by_day.last_key_value())?;
    let sign = by_day.values().sum::<i128>().signum() as f64;
    if sign == 0.0 {
        return Some(Decimal::new(0, 2));
    }

    // Valued on this day, no flow grows, so nothing overflows.
    let valued_on = if sign > 0.0 { first_day } else { last_day };
    let years = |day: NaiveDate| (day - valued_on).num_days().abs() as f64 / 365.0;
    let flows: Vec<_> = by_day.iter().map(|(day, amount)| (years(*day), *amount as f64)).collect();
    let is_beyond_rate = |size: f64| {
        sign * flows.iter().map(|(years, amount)| amount * (-size * years).exp()).sum::<f64>() < 0.0
    };

    let sizes = successors(Some(0.01), |size| Some(size * 1.2));
    let Some(mut high) = sizes.take_while(|size| *size < WIDEST).find(|size| is_beyond_rate(*size))
    else {
        let nothing_came_back = by_day.values().all(|amount| *amount < 0);
        return (sign < 0.0 && (nothing_came_back || last > 0)).then_some(TOTAL_LOSS);
    };
    let mut low = 0.0_f64;
    for _ in 0..BISECTIONS {
        let middle = low.midpoint(high);
        if is_beyond_rate(middle) { high = middle } else { low = middle }
    }
    Some(Decimal::new(((sign * low).exp_m1() * 10_000.0).round() as i64, 2))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `flows` is days and amounts in turn.
    fn rate(flows: &str) -> String {
        let words: Vec<_> = flows.split_whitespace().collect();
        let flows =
            words.chunks(2).map(|flow| (flow[0].parse().unwrap(), flow[1].parse().unwrap()));
        xirr(&flows.collect::<Vec<_>>()).map_or("none".into(), |rate| rate.to_string())
    }

    /// Microsoft gives 37.3363% for it.
    #[test]
    fn it_agrees_with_the_example_in_excels_manual() {
        let flows =
            "1992-01-01 -10000 1992-03-01 2750 1992-10-30 4250 1993-02-15 3250 1993-04-01 2750";
        assert_eq!(rate(flows), "37.34");
    }

    /// The rates are those of `XIRR` in LibreOffice Calc 7.4.
    #[test]
    fn it_agrees_with_a_spreadsheet() {
        for (flows, expected) in [
            ("2030-03-01 -100000 2030-04-01 34002 2030-05-01 34002 2030-06-01 34003", "12.57"),
            ("2030-03-01 -100000 2030-04-01 34002 2031-09-15 20000", "-52.84"),
            ("2030-01-31 -5000 2030-02-28 450 2030-03-10 -90000 2032-02-29 99000", "2.35"),
            ("2030-01-01 -1000 2031-01-01 1010 2032-01-01 -100", "-10.13"),
            ("2030-01-01 -100000 2030-01-02 100033", "12.80"),
            ("2030-01-01 -1000 2030-02-01 1833", "125365.93"),
            ("2030-01-01 -1000 2070-01-01 1", "-15.85"),
        ] {
            assert_eq!(rate(flows), expected, "{flows}");
        }
    }

    #[test]
    fn flows_that_a_spreadsheet_refuses_give_a_plain_answer() {
        for (flows, expected) in [
            ("", "none"),
            ("2030-01-01 -100 2030-01-01 100", "none"),
            ("2030-01-01 -100 2030-01-01 101", "none"),
            ("2030-01-01 -100 2031-01-01 100", "0.00"),
            ("2030-01-01 -100 2031-01-01 0", "-100.00"),
            ("2030-01-01 -100 2030-01-02 1", "-100.00"),
            ("2030-01-01 -100 2031-01-01 10 2032-01-01 -100", "none"),
            ("2030-01-01 -1 2030-01-02 9000000000000000000", "none"),
        ] {
            assert_eq!(rate(flows), expected, "{flows}");
        }
    }
}
