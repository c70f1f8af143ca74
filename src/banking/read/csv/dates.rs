//! Dates in any usual spelling. The whole column decides the order of day and month.

use chrono::{Month, NaiveDate};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::banking::read::quoted;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, utoipa::ToSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum DateOrder {
    /// 13/03/2026
    Dmy,
    /// 03/13/2026
    Mdy,
    /// 26/03/13
    Ymd,
}

const ORDERS: [DateOrder; 3] = [DateOrder::Dmy, DateOrder::Mdy, DateOrder::Ymd];

/// What a column's dates show of their order.
#[derive(Default)]
pub struct OrderSurvey {
    pub dates: usize,
    with_points: usize,
    with_dashes: usize,
    /// For each order, the first line that does not fit it.
    misfits: [Option<usize>; 3],
    /// For each order, the first date that the other two read differently.
    differences: [Option<(usize, String)>; 3],
}

impl OrderSurvey {
    /// Returns whether `text` is a date.
    pub fn add(&mut self, line: usize, text: &str) -> bool {
        let readings = readings(text);
        if readings == [None; 3] {
            return false;
        }
        self.dates += 1;
        self.with_points += usize::from(without_time(text).contains('.'));
        self.with_dashes += usize::from(without_time(text).contains('-'));
        for order in 0..3 {
            if readings[order].is_none() {
                self.misfits[order].get_or_insert(line);
            }
            if readings[(order + 1) % 3] != readings[(order + 2) % 3] {
                self.differences[order].get_or_insert_with(|| (line, text.into()));
            }
        }
        true
    }

    pub fn fits(&self, order: DateOrder) -> bool {
        self.misfits[order as usize].is_none()
    }

    /// The likeliest order, unless it makes no difference; and the doubt, if another fits too.
    pub fn order(&self) -> (Option<DateOrder>, Option<String>) {
        if self.differences.iter().all(Option::is_none) {
            return (None, None);
        }
        // Nobody puts the month first between points, or a short year first between slashes.
        let usual = match self.dates {
            all if all == self.with_points => &ORDERS[..1],
            all if all == self.with_dashes => &ORDERS[..],
            _ => &ORDERS[..2],
        };
        let best = usual
            .iter()
            .copied()
            .max_set_by_key(|order| self.misfits[*order as usize].unwrap_or(usize::MAX));
        let doubt = best[1..].iter().find_map(|other| {
            let (line, text) = self.differences[3 - best[0] as usize - *other as usize].as_ref()?;
            Some(format!(
                "line {line}: the date {} is ambiguous: it could be {} or {}; say which with --date-order dmy, mdy or ymd",
                quoted(text),
                date(text, best[0]).ok()?,
                date(text, *other).ok()?,
            ))
        });
        (Some(best[0]), doubt)
    }
}

pub fn date(text: &str, order: DateOrder) -> Result<NaiveDate, String> {
    let readings = readings(text);
    readings[order as usize].ok_or_else(|| {
        let cause = if readings[..2] != [None; 2] {
            "has day and month in another order than the other dates or --date-order"
        } else if text.len() == 5 && text.bytes().all(|byte| byte.is_ascii_digit()) {
            "is a spreadsheet's serial number; format the column as dates and save it again"
        } else {
            "is not a date such as 2026-03-13"
        };
        format!("{} {cause}", quoted(text))
    })
}

/// In any order.
pub fn is_date(text: &str) -> bool {
    readings(text) != [None; 3]
}

/// The day is the one that the bank wrote, whatever the offset.
fn without_time(text: &str) -> &str {
    match text.split_once(':') {
        Some((before, _)) => {
            before.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches('T')
        }
        None => text,
    }
}

/// The date under each of the [`ORDERS`].
fn readings(text: &str) -> [Option<NaiveDate>; 3] {
    let text = without_time(text);
    if !(5..=24).contains(&text.len()) {
        return [None; 3];
    }
    let mut parts = text.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty());
    let is_name = |part: &str| part.starts_with(char::is_alphabetic);
    match [parts.next(), parts.next(), parts.next(), parts.next()] {
        [Some(digits), None, ..] if digits.len() == 8 && digits.is_ascii() => {
            [day(&digits[..4], &digits[4..6], &digits[6..]); 3]
        }
        [Some(a), Some(b), Some(c), None] => match () {
            () if is_name(a) => [day(c, a, b); 3],
            () if a.len() == 4 => [day(a, b, c); 3],
            () if is_name(b) => [day(c, b, a); 3],
            () => [day(c, b, a), day(c, a, b), day(a, b, c)],
        },
        _ => [None; 3],
    }
}

fn day(year: &str, month: &str, day: &str) -> Option<NaiveDate> {
    let year = match (year.len(), year.parse::<i32>().ok()?) {
        (2, year) => 2000 + year,
        (4, year @ 1900..=2199) => year,
        _ => return None,
    };
    let month = month
        .parse()
        .ok()
        .or_else(|| Some(month.get(..3)?.parse::<Month>().ok()?.number_from_month()))?;
    NaiveDate::from_ymd_opt(year, month, day.parse().ok().filter(|_| day.len() <= 2)?)
}
