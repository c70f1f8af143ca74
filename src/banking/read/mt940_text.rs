//! The text of an MT940 line (`:86:`), which each country's banks structure in their own way.

use super::{is_return_code, names_a_return};

/// Banks cut text at this width, also in the middle of a word.
const LINE_WIDTH: usize = 65;

/// The codes that can follow a named field.
const CODES: [&str; 12] = [
    "/EREF/", "/MARF/", "/CSID/", "/PURP/", "/ULTC/", "/ULTD/", "/ORDP/", "/BENM/", "/NAME/",
    "/IBAN/", "/ISDT/", "/RTRN/",
];

#[derive(Default)]
pub struct Narrative {
    /// What the payer wrote.
    pub written: String,
    pub rest: String,
    pub is_return: bool,
    /// Of the payer or payee.
    pub name: String,
    pub account: String,
}

impl Narrative {
    pub fn of(rows: &[&str]) -> Self {
        let unbroken = rows.concat();
        let unbroken = unbroken.trim_start();
        let mut narrative = Self::numbered(unbroken).unwrap_or_else(|| Self::named(unbroken, rows));
        narrative.is_return |= unbroken.contains("/RTRN/");
        narrative
    }

    /// German and Polish banks number their subfields: `166?00GUTSCHRIFT?20what the pa?21yer wrote?32NAME`.
    fn numbered(text: &str) -> Option<Self> {
        let (code, subfields) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
        let separator = subfields.chars().next()?;
        let first = subfields[separator.len_utf8()..]
            .get(..2)
            .filter(|number| number.bytes().all(|byte| byte.is_ascii_digit()));
        // `120.00 paid` and `123-45 invoice` are plain text.
        let is_numbered = match separator {
            '?' if code.len() == 3 => true,
            '.' | ',' => false,
            '-' | '/' | ':' => {
                code.len() == 3
                    && first == Some("00")
                    && subfields.contains(&format!("{separator}20"))
            }
            _ => {
                !separator.is_alphanumeric()
                    && !separator.is_whitespace()
                    && (code.len() == 3 && first.is_some()
                        || code.len() % 3 == 0 && first == Some("00"))
            }
        };
        if !is_numbered {
            return None;
        }
        let mut it = Self { is_return: is_return_code(code), ..Self::default() };
        for subfield in subfields.split(separator).skip(1) {
            match subfield.split_at_checked(2).map(|(number, text)| (number.parse::<u8>(), text)) {
                Some((Ok(20..=29 | 60..=63), text)) => it.written.push_str(text),
                Some((Ok(number), text)) => {
                    it.rest.extend([" ", text]);
                    match number {
                        0 => it.is_return |= names_a_return(text),
                        31 | 38 => it.account = text.into(),
                        32 | 33 => it.name.push_str(text),
                        _ => {}
                    }
                }
                _ => it.written.extend([&separator.to_string(), subfield]),
            }
        }
        if let Some((ids, purpose)) = it.written.split_once("SVWZ+") {
            (it.written, it.rest) = (purpose.to_owned(), format!("{} {ids}", it.rest));
        }
        Some(it)
    }

    /// Dutch banks name theirs: `/NAME/A PAYER/REMI/USTD//what the payer wrote/EREF/123`. Any other
    /// text is the payer's.
    fn named(text: &str, rows: &[&str]) -> Self {
        let is_named = text.starts_with('/');
        let part = |code, at| text.split_once(code).filter(|_| is_named)?.1.split('/').nth(at);
        // `/CNTP/account/BIC/name/city/`
        let name = part("/CNTP/", 2).or(part("/NAME/", 0)).unwrap_or_default().to_owned();
        let account = part("/CNTP/", 0).or(part("/IBAN/", 0)).unwrap_or_default().to_owned();
        let (written, rest) = match text.split_once("/REMI/").filter(|_| is_named) {
            Some((before, after)) => {
                let end = CODES.iter().filter_map(|code| after.find(code)).min();
                let (written, after) = after.split_at(end.unwrap_or(after.len()));
                let kinds = ["USTD//", "STRD/CUR/", "STRD/ISO/"];
                let written =
                    kinds.iter().find_map(|kind| written.strip_prefix(kind)).unwrap_or(written);
                (written.trim_end_matches('/').to_owned(), format!("{before}{after}"))
            }
            None => {
                let spaced = rows.iter().flat_map(|row| {
                    [*row, if row.chars().count() == LINE_WIDTH { "" } else { " " }]
                });
                (spaced.collect::<String>().trim().to_owned(), String::new())
            }
        };
        // Without subfields, German banks still begin with the code.
        let is_return = text.starts_with("159")
            && !text[3..].starts_with(|c: char| c.is_ascii_digit() || ".,-/".contains(c));
        Self { written, rest, is_return, name, account }
    }
}
