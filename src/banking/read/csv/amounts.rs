//! Amounts in any usual spelling. The whole file decides what a comma and a point mean.

use serde::Deserialize;

use crate::banking::read::{Refusal, currency_code, plain_amount, quoted};
use crate::money::{Currency, Minor};

/// Besides a comma or a point, these stand between thousands.
const SPACERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];
const MINUS: [char; 3] = ['-', '−', '–'];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, clap::ValueEnum, utoipa::ToSchema)]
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
        let (digits, around) = (&text[start..end], format!("{} {}", &text[..start], &text[end..]));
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
        Ok(Self { text, digits, is_negative: minuses == 1, unit })
    }

    pub fn currency(&self) -> Option<Currency> {
        currency_code(&self.unit).ok()
    }

    pub fn minor(&self, mark: DecimalMark, currency: Currency) -> Result<Minor, String> {
        let symbol =
            iso_currency::Currency::from_code(currency.code()).map(|known| known.symbol().symbol);
        let unit = self.unit.trim_end_matches('.');
        if !(unit.is_empty()
            || self.currency() == Some(currency)
            || symbol.is_some_and(|symbol| symbol.ends_with(unit)))
        {
            return Err(format!("{} is not an amount in {}", quoted(self.text), currency.code()));
        }
        let plain = self.plain(mark).ok_or_else(|| {
            format!(
                "{} is not an amount written like the file's others, or as --decimal-mark says",
                quoted(self.text)
            )
        })?;
        let amount = plain_amount(&plain, currency)?;
        Ok(if self.is_negative { -amount } else { amount })
    }

    /// The number without separators, if it is well formed under `mark`.
    fn plain(&self, mark: DecimalMark) -> Option<String> {
        let (decimal, thousands) = match mark {
            DecimalMark::Point => ('.', ','),
            DecimalMark::Comma => (',', '.'),
        };
        let (whole, decimals) = self.digits.split_once(decimal).unwrap_or((self.digits, "0"));
        let groups: Vec<&str> = whole.split(|c| c == thousands || SPACERS.contains(&c)).collect();
        let well_grouped = match groups.as_slice() {
            // India groups by two above the thousands.
            [first, middle @ .., last] => {
                (1..=3).contains(&first.len())
                    && !first.starts_with('0')
                    && middle.iter().all(|group| (2..=3).contains(&group.len()))
                    && last.len() == 3
            }
            _ => true,
        };
        let all_digits = groups
            .iter()
            .chain([&decimals])
            .all(|group| group.bytes().all(|byte| byte.is_ascii_digit()));
        (well_grouped && all_digits).then(|| format!("{:0>1}.{decimals}", groups.concat()))
    }
}

/// The mark that the first telling amount shows. Only `1,234` and `1.234` can be read both ways.
pub fn decimal_mark<'a>(
    cells: impl Iterator<Item = (usize, &'a str)>,
) -> Result<DecimalMark, Refusal> {
    let mut ambiguous = None;
    for (line, text) in cells {
        let Ok(written) = Written::new(text) else { continue };
        match (written.plain(DecimalMark::Point), written.plain(DecimalMark::Comma)) {
            (Some(_), None) => return Ok(DecimalMark::Point),
            (None, Some(_)) => return Ok(DecimalMark::Comma),
            (point, comma) if point != comma => ambiguous = ambiguous.or(Some((line, text))),
            _ => {}
        }
    }
    match ambiguous {
        None => Ok(DecimalMark::Point),
        Some((line, text)) => Err(Refusal::at(
            line,
            format!(
                "the amount {} is ambiguous: its separator could mark thousands or decimals; say which with --decimal-mark point or comma",
                quoted(text),
            ),
        )),
    }
}

/// What a word such as `DR` or `Credit` says of the direction.
pub fn is_money_out(word: &str) -> Option<bool> {
    match word.to_lowercase().as_str() {
        "d" | "dr" | "db" | "debit" | "dbit" | "out" | "outgoing" | "withdrawal" | "s" | "soll"
        | "debet" | "débit" | "af" | "-" => Some(true),
        "c" | "cr" | "credit" | "crdt" | "in" | "incoming" | "deposit" | "h" | "haben" | "bij"
        | "k" | "kredit" | "crédit" | "+" => Some(false),
        _ => None,
    }
}
