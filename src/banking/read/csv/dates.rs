//! Dates in any usual spelling. The whole column decides the order of day and month.

use chrono::{Month, NaiveDate};
use serde::Deserialize;

use crate::banking::read::{Refusal, quoted};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, clap::ValueEnum, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum DateOrder {
    /// 13/03/2026
    Dmy,
    /// 03/13/2026
    Mdy,
    /// 26/03/13
    Ymd,
}

/// Reads each `(line, text)` in the one order that fits them all.
pub fn read_all(
    cells: &[(usize, &str)],
    chosen: Option<DateOrder>,
) -> Result<Vec<NaiveDate>, Refusal> {
    let all_have = |mark| cells.iter().all(|(_, text)| without_time(text).contains(mark));
    let orders = match chosen {
        Some(order) => vec![order],
        // Nobody puts the month first between points, or a short year first between slashes.
        None if all_have('.') => vec![DateOrder::Dmy],
        None if all_have('-') => vec![DateOrder::Dmy, DateOrder::Mdy, DateOrder::Ymd],
        None => vec![DateOrder::Dmy, DateOrder::Mdy],
    };
    let mut readings: Vec<Vec<NaiveDate>> = orders
        .iter()
        .map(|order| cells.iter().map_while(|(_, text)| date(text, *order)).collect())
        .collect();
    readings.sort_by_key(Vec::len);
    let best = readings.pop().unwrap_or_default();

    if let Some((line, text)) = cells.get(best.len()) {
        let fits_another =
            [DateOrder::Dmy, DateOrder::Mdy].iter().any(|order| date(text, *order).is_some());
        let cause = if fits_another {
            "has day and month in another order than the other dates or --date-order"
        } else if text.len() == 5 && text.bytes().all(|byte| byte.is_ascii_digit()) {
            "is a spreadsheet's serial number; format the column as dates and save it again"
        } else {
            "is not a date such as 2026-03-13"
        };
        return Err(Refusal::at(*line, format!("{} {cause}", quoted(text))));
    }
    for other in readings.iter().filter(|other| other.len() == best.len()) {
        if let Some(index) = best.iter().zip(other).position(|(one, other)| one != other) {
            let (line, text) = cells[index];
            return Err(Refusal::at(
                line,
                format!(
                    "the date {} is ambiguous: it could be {} or {}; say which with --date-order dmy, mdy or ymd",
                    quoted(text),
                    other[index],
                    best[index],
                ),
            ));
        }
    }
    Ok(best)
}

/// In any order.
pub fn is_date(text: &str) -> bool {
    [DateOrder::Dmy, DateOrder::Mdy, DateOrder::Ymd]
        .iter()
        .any(|order| date(text, *order).is_some())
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

fn date(text: &str, order: DateOrder) -> Option<NaiveDate> {
    let parts: Vec<&str> = without_time(text)
        .split(|c: char| !c.is_alphanumeric())
        .filter(|part| !part.is_empty())
        .collect();
    let is_name = |part: &str| part.starts_with(char::is_alphabetic);
    let (year, month, day) = match (parts.as_slice(), order) {
        (&[digits], _) if digits.len() == 8 => {
            (digits.get(..4)?, digits.get(4..6)?, digits.get(6..)?)
        }
        (&[year, month, day], _) if year.len() == 4 && !is_name(year) => (year, month, day),
        (&[month, day, year], _) if is_name(month) => (year, month, day),
        (&[day, month, year], _) if is_name(month) => (year, month, day),
        (&[day, month, year], DateOrder::Dmy)
        | (&[month, day, year], DateOrder::Mdy)
        | (&[year, month, day], DateOrder::Ymd) => (year, month, day),
        _ => return None,
    };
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
