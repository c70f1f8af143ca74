//! Reads numbers and times as people type them, and writes them as the API takes them.

use chrono::{MappedLocalTime, NaiveDateTime};

use crate::{clock::Calendar, money::Currency};

/// How a `datetime-local` input writes its value.
pub const LOCAL_TIME: &str = "%Y-%m-%dT%H:%M";

const NOT_AN_AMOUNT: &str = "must be an amount, such as 1,250.50";

/// Takes `1,250.50`, `1.250,50` and `1 250.5`, and the currency's code after them. One mark before
/// three digits may set off thousands or decimals, so it is refused unless the currency settles it.
pub fn amount(typed: &str, currency: Option<Currency>) -> Result<String, String> {
    let typed = typed.to_uppercase().replace('−', "-");
    let typed = currency.and_then(|unit| typed.strip_suffix(unit.code())).unwrap_or(&typed).trim();
    let (sign, number) = typed.strip_prefix('-').map_or(("", typed), |number| ("-", number));
    let marks: Vec<char> = number.chars().filter(|c| !c.is_ascii_digit()).collect();
    let groups: Vec<&str> = number.split(|c: char| !c.is_ascii_digit()).collect();
    if groups.contains(&"") {
        return Err(NOT_AN_AMOUNT.into());
    }
    let as_whole = join_thousands(&groups, &marks);
    let as_decimal = match (marks.split_last(), groups.split_last()) {
        (Some((point @ ('.' | ','), marks)), Some((decimals, groups)))
            if !marks.contains(point) =>
        {
            join_thousands(groups, marks).map(|whole| format!("{whole}.{decimals}"))
        }
        _ => None,
    };
    let plain = match (as_whole, as_decimal, currency.map(Currency::decimals)) {
        (None, None, _) => return Err(NOT_AN_AMOUNT.into()),
        (Some(plain), None, _) | (None, Some(plain), _) | (Some(plain), _, Some(0)) => plain,
        (_, Some(plain), Some(3)) if marks == ['.'] => plain,
        (Some(whole), Some(decimal), _) => {
            let decimal = decimal.trim_end_matches('0').trim_end_matches('.');
            return Err(format!(
                "could mean {whole} or {decimal}. Type {whole} without a mark, or the decimals as the currency has them"
            ));
        }
    };
    Ok(format!("{sign}{plain}"))
}

/// The digits, if the marks between the groups can set off thousands.
fn join_thousands(groups: &[&str], marks: &[char]) -> Option<String> {
    let (first, others) = groups.split_first()?;
    let is_mark = |mark: char| mark.is_whitespace() || ",.'’".contains(mark);
    let is_grouped = first.len() <= 3
        && !first.starts_with('0')
        && others.iter().all(|group| group.len() == 3)
        && marks.iter().all(|mark| is_mark(*mark) && *mark == marks[0]);
    (others.is_empty() || is_grouped).then(|| groups.concat())
}

/// No percentage has thousands, so a comma is a decimal point.
pub fn percent(typed: &str) -> Result<String, String> {
    let plain = typed.trim_end_matches('%').trim_end().replace(',', ".");
    let is_number = plain.strip_prefix('-').unwrap_or(&plain).splitn(2, '.').all(is_digits);
    is_number.then_some(plain).ok_or("must be a percentage, such as 2.5".into())
}

pub fn whole_number(typed: &str) -> Result<String, String> {
    let is_number = is_digits(typed) && typed.len() <= 9;
    is_number.then(|| typed.into()).ok_or("must be a whole number of at most 9 digits".into())
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// A time in the business time zone. Of an hour that the clocks repeat, it takes the first.
pub fn time(typed: &str, calendar: &Calendar) -> Result<String, String> {
    let local = NaiveDateTime::parse_from_str(typed, LOCAL_TIME)
        .map_err(|_| "must be a date and a time, such as 2030-01-31T09:00")?;
    let zone = calendar.zone_at(local.and_utc());
    match local.and_local_timezone(zone) {
        MappedLocalTime::Single(time) | MappedLocalTime::Ambiguous(time, _) => {
            Ok(time.to_utc().to_rfc3339())
        }
        MappedLocalTime::None => Err(format!("does not exist in {zone}: the clocks skip it")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_amount_is_read_only_if_it_has_one_meaning() {
        for (typed, currency, expected) in [
            ("1,250.50", "EUR", "1250.50"),
            ("1.250,50 eur", "EUR", "1250.50"),
            ("1 250", "EUR", "1250"),
            ("1,250,000", "EUR", "1250000"),
            ("−12,5", "EUR", "-12.5"),
            ("0.500", "EUR", "0.500"),
            ("1,250", "JPY", "1250"),
            ("2.500", "KWD", "2.500"),
        ] {
            assert_eq!(amount(typed, currency.parse().ok()).as_deref(), Ok(expected));
        }
        for (typed, currency) in [("1,250", "EUR"), ("2.500", "EUR"), ("2,500", "KWD")] {
            assert!(amount(typed, currency.parse().ok()).unwrap_err().starts_with("could mean"));
        }
        for typed in ["1,25,0", "12,50.00", "1.250.50", "1e3", "5 USD", "1 25", ".5", "-"] {
            assert_eq!(amount(typed, "EUR".parse().ok()).unwrap_err(), NOT_AN_AMOUNT, "{typed}");
        }
    }
}
