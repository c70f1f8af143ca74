//! Amounts in any usual spelling. The whole file decides what a comma and a point mean.

use serde::{Deserialize, Serialize};

use super::words::is_money_out;
use crate::banking::read::{currency_code, plain_amount, quoted};
use crate::money::{Currency, Minor};

/// Besides a comma or a point, these stand between thousands.
const SPACERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];
const MINUS: [char; 3] = ['-', '−', '–'];

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, utoipa::ToSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum DecimalMark {
    /// 1,234.56
    Point,
    /// 1.234,56
    Comma,
}

/// An amount taken apart: `-€1.234,56`, `(1,234.56)`, `1 234,56 EUR`, `12.00 DR`.
pub struct Written<'a> {
    text: &'a str,
    digits: &'a str,
    pub is_negative: bool,
    pub has_plus: bool,
    /// A currency's code or symbol, or nothing.
    unit: String,
}

impl<'a> Written<'a> {
    pub fn new(text: &'a str) -> Result<Self, String> {
        let refused = || format!("{} is not an amount such as 1234.56", quoted(text));
        let start = text.find(|c: char| c.is_ascii_digit()).ok_or_else(refused)?;
        let end = text.rfind(|c: char| c.is_ascii_digit()).ok_or_else(refused)? + 1;
        // In `.50` the point belongs to the number; in `kr.50` it does not.
        let bare_decimals = text[..start]
            .strip_suffix(['.', ','])
            .filter(|before| !before.ends_with(char::is_alphabetic));
        let start = bare_decimals.map_or(start, str::len);
        let digits = &text[start..end];
        let around =
            if digits == text { String::new() } else { [&text[..start], &text[end..]].join(" ") };
        if digits.contains(['e', 'E']) {
            return Err(format!(
                "{} has an exponent, so a spreadsheet may have rounded it; save the column as plain numbers",
                quoted(text)
            ));
        }

        let mut minuses = around.matches(MINUS).count()
            + usize::from(around.contains('(') && around.contains(')'));
        let mut pluses = around.matches('+').count();
        let mut unit = String::new();
        for word in
            around.split(|c: char| c.is_whitespace() || MINUS.contains(&c) || "+()'".contains(c))
        {
            // Beside an amount, `k` could mean thousands.
            match is_money_out(word).filter(|_| !word.eq_ignore_ascii_case("k")) {
                Some(true) => minuses += 1,
                Some(false) => pluses += 1,
                None => unit.push_str(word),
            }
        }
        if minuses + pluses > 1 {
            return Err(refused());
        }
        Ok(Self { text, digits, is_negative: minuses == 1, has_plus: pluses == 1, unit })
    }

    /// An amount or any other number, but not a text or code that has digits in it.
    pub fn number(text: &'a str) -> Option<Self> {
        let is_possible = text.len() <= 40
            && text.bytes().filter(u8::is_ascii_alphabetic).nth(9).is_none()
            && text.bytes().any(|byte| byte.is_ascii_digit());
        let number = is_possible.then(|| Self::new(text).ok())??;
        let is_unit = number.unit.chars().count() <= 3
            && (number.has_mark()
                || number.currency().is_some()
                || !number.unit.contains(char::is_alphabetic));
        let is_well_formed =
            number.parts(DecimalMark::Point).or_else(|| number.parts(DecimalMark::Comma)).is_some();
        (is_unit && is_well_formed).then_some(number)
    }

    pub fn has_mark(&self) -> bool {
        self.digits.contains(['.', ','])
    }

    pub fn is_zero(&self) -> bool {
        !self.digits.contains(|c| matches!(c, '1'..='9'))
    }

    pub fn currency(&self) -> Option<Currency> {
        (self.unit.len() == 3).then(|| currency_code(&self.unit).ok())?
    }

    pub fn minor(&self, mark: DecimalMark, currency: Currency) -> Result<Minor, String> {
        let symbol = || {
            iso_currency::Currency::from_code(currency.code()).map(|known| known.symbol().symbol)
        };
        let unit = self.unit.trim_end_matches('.');
        if !(unit.is_empty()
            || self.currency() == Some(currency)
            || symbol().is_some_and(|symbol| symbol.ends_with(unit)))
        {
            return Err(format!("{} is not an amount in {}", quoted(self.text), currency.code()));
        }
        let (whole, decimals) = self.parts(mark).ok_or_else(|| {
            format!(
                "{} is not an amount written like the file's others, or as --decimal-mark says",
                quoted(self.text)
            )
        })?;
        let digits = whole.chars().filter(char::is_ascii_digit);
        let plain: String =
            ['0'].into_iter().chain(digits).chain(['.']).chain(decimals.chars()).collect();
        let amount = plain_amount(&plain, currency)?;
        Ok(if self.is_negative { -amount } else { amount })
    }

    /// What stands before and after `mark`, if the number is well formed with it.
    fn parts(&self, mark: DecimalMark) -> Option<(&'a str, &'a str)> {
        let (decimal, thousands) = match mark {
            DecimalMark::Point => ('.', ','),
            DecimalMark::Comma => (',', '.'),
        };
        let (whole, decimals) = self.digits.split_once(decimal).unwrap_or((self.digits, "0"));
        let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
        let mut groups = whole.split(|c| c == thousands || SPACERS.contains(&c));
        let first = groups.next()?;
        let is_well_grouped = groups.next_back().is_none_or(|last| {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                // India groups by two above the thousands.
                && groups.all(|group| (2..=3).contains(&group.len()) && is_digits(group))
                && last.len() == 3
                && is_digits(last)
        });
        (is_well_grouped && is_digits(first) && is_digits(decimals)).then_some((whole, decimals))
    }
}

/// What a column's amounts show of their decimal mark. Only `1,234` and `1.234` can be read both ways.
#[derive(Default)]
pub struct MarkSurvey {
    /// The first line that shows the mark.
    pub shown: Option<(usize, DecimalMark)>,
    pub ambiguous: Option<(usize, String)>,
}

impl MarkSurvey {
    pub fn add(&mut self, line: usize, number: &Written) {
        if self.shown.is_some() || !number.has_mark() {
            return;
        }
        match (number.parts(DecimalMark::Point), number.parts(DecimalMark::Comma)) {
            (Some(_), None) => self.shown = Some((line, DecimalMark::Point)),
            (None, Some(_)) => self.shown = Some((line, DecimalMark::Comma)),
            _ => _ = self.ambiguous.get_or_insert_with(|| (line, number.text.into())),
        }
    }
}
