//! SWIFT MT940, as banks write it: with text around the messages, accents, and fields of any length.
//! Each statement's balances must bear out its lines, so the reading can be lenient.

use chrono::NaiveDate;

use super::{
    Balances, Format, Line, Refusal, Statement, StatementFile, bank_references, currency_code,
    label,
    limits::{Allowance, MAX_LINE_BYTES, push_statement},
    mt940_text::Narrative,
    plain_amount, quoted, words,
};
use crate::money::{Currency, Minor};

const TAGS: [&str; 15] = [
    "20", "21", "25", "25P", "28", "28C", "60F", "60M", "61", "62F", "62M", "64", "65", "86", "NS",
];

pub fn recognises(text: &str) -> bool {
    text.lines().filter_map(tagged).any(|(tag, _)| matches!(tag, "20" | "60F" | "61"))
}

pub fn read(text: &str, allowance: Allowance) -> Result<StatementFile, Refusal> {
    let mut reader = Reader {
        allowance,
        statements: Vec::new(),
        account: None,
        page: Page::default(),
        entry: None,
    };
    let mut rows = text.lines().zip(1..).filter(|(row, _)| !row.trim().is_empty()).peekable();
    let mut current = "";
    while let Some((row, line)) = rows.next() {
        let next = rows.peek().map(|(next, _)| *next);
        match tagged(row)
            .filter(|(tag, text)| current != "86" || reader.page.ends_text(tag, text, next))
        {
            Some((tag, text)) => {
                current = tag;
                reader.field(line, tag, text)?;
            }
            None => reader.add_text(current, row)?,
        }
    }
    reader.end_entry()?;
    reader.end_page()?;
    Ok(StatementFile {
        format: Format::Mt940,
        statements: reader.statements,
        not_booked: 0,
        layout: None,
        read_with: None,
    })
}

/// Splits `:61:text` into its tag and its text.
fn tagged(row: &str) -> Option<(&str, &str)> {
    let row =
        row.trim_start_matches(|c: char| c.is_whitespace() || c.is_control() || c == '\u{feff}');
    let row = if row.starts_with(['{', '-']) { row.split_once("{4:")?.1 } else { row };
    let (tag, text) = row.strip_prefix(':')?.split_once(':')?;
    TAGS.contains(&tag).then_some((tag, text))
}

struct Reader<'a> {
    allowance: Allowance,
    statements: Vec<Statement>,
    /// A further page does not repeat the account.
    account: Option<String>,
    page: Page<'a>,
    entry: Option<Entry<'a>>,
}

/// The fields from one opening balance to its closing balance, and those that head them.
#[derive(Default)]
struct Page<'a> {
    first_line: Option<usize>,
    reference: Option<&'a str>,
    number: Option<&'a str>,
    opening: Option<(Currency, Minor)>,
    closing: Option<Balances>,
    lines: Vec<Line>,
}

/// A `:61:` field and the `:86:` fields after it.
struct Entry<'a> {
    line: usize,
    head: &'a str,
    supplement: Vec<&'a str>,
    narrative: Vec<&'a str>,
    bytes: usize,
}

impl Page<'_> {
    /// Whether a row after `:86:` that looks like a tag is one. A time such as `09:21:07` can be
    /// wrapped after its hour.
    fn ends_text(&self, tag: &str, text: &str, next_row: Option<&str>) -> bool {
        let is_among_lines = self.opening.is_some() && self.closing.is_none();
        match tag {
            "61" => text.trim_start().bytes().take_while(u8::is_ascii_digit).count() >= 4,
            "20" | "21" => !is_among_lines && next_row.is_none_or(|row| tagged(row).is_some()),
            "25" | "28" | "64" | "65" => !is_among_lines,
            _ => true,
        }
    }
}

impl<'a> Reader<'a> {
    fn field(&mut self, line: usize, tag: &str, text: &'a str) -> Result<(), Refusal> {
        if matches!(tag, "86" | "NS") {
            return self.add_text(tag, text);
        }
        self.end_entry()?;
        let heads_a_page = matches!(&tag[..2], "20" | "25" | "28" | "60");
        if tag == "20" && self.page.reference.is_some()
            || heads_a_page && self.page.opening.is_some()
        {
            self.end_page()?;
        }
        let (page, text) = (&mut self.page, text.trim());
        page.first_line.get_or_insert(line);
        let at = |cause| Refusal::at(line, cause);
        match (&tag[..2], page.opening) {
            ("20", _) => page.reference = Some(text),
            ("25", _) if !text.is_empty() => self.account = Some(label(text)),
            ("28", _) => page.number = page.number.or(Some(text)),
            ("60", _) => {
                let (_, currency, opening) = balance(text, None).map_err(at)?;
                page.opening = Some((currency, opening));
            }
            ("61", Some(_)) => {
                self.entry = Some(Entry {
                    line,
                    head: text,
                    supplement: Vec::new(),
                    narrative: Vec::new(),
                    bytes: 0,
                });
                self.add_text("", text)?;
            }
            ("61" | "62", None) => return Err(page.lacks("opening balance (:60F:)")),
            ("62", Some((currency, opening))) if page.closing.is_none() => {
                let (closed_on, own_currency, closing) =
                    balance(text, Some(currency)).map_err(at)?;
                if own_currency != currency {
                    return Err(at(
                        "the opening and closing balances are in different currencies".into()
                    ));
                }
                page.closing =
                    Some(Balances { opening, closing, closed_on, is_interim: tag == "62M" });
            }
            _ => {}
        }
        Ok(())
    }

    fn add_text(&mut self, tag: &str, row: &'a str) -> Result<(), Refusal> {
        let Some(entry) = &mut self.entry else { return Ok(()) };
        entry.bytes += row.len() + 1;
        if entry.bytes > MAX_LINE_BYTES {
            return Err(Refusal::at(
                entry.line,
                format!("a payment's text is longer than {MAX_LINE_BYTES} bytes"),
            ));
        }
        match tag {
            "61" => entry.supplement.push(row),
            "86" => entry.narrative.push(row),
            _ => {}
        }
        Ok(())
    }

    fn end_entry(&mut self) -> Result<(), Refusal> {
        let Some((entry, (currency, _))) = self.entry.take().zip(self.page.opening) else {
            return Ok(());
        };
        let added =
            line(&entry, currency).and_then(|line| self.allowance.push(&mut self.page.lines, line));
        added.map_err(|cause| Refusal::at(entry.line, cause))
    }

    fn end_page(&mut self) -> Result<(), Refusal> {
        let page = std::mem::take(&mut self.page);
        let (currency, _) = page.opening.ok_or_else(|| page.lacks("opening balance (:60F:)"))?;
        let balances = page.closing.ok_or_else(|| page.lacks("closing balance (:62F:)"))?;
        let number = page.number.or(page.reference).unwrap_or_default().chars().take(200).collect();
        let statement = Statement {
            account: self.account.clone(),
            number,
            currency,
            balances: Some(balances),
            lines: page.lines,
        };
        push_statement(&mut self.statements, statement)
    }
}

impl Page<'_> {
    fn lacks(&self, field: &str) -> Refusal {
        let cause =
            format!("the statement that starts here has no {field}; is the file cut short?");
        Refusal::at(self.first_line.unwrap_or(1), cause)
    }
}

/// `C260313EUR1234,56`. Some banks leave the currency out of a closing balance.
fn balance(text: &str, usual: Option<Currency>) -> Result<(NaiveDate, Currency, Minor), String> {
    let refused = || format!("{} is not a balance such as C260313EUR1234,56", quoted(text));
    let parts = || {
        let sign = match text.get(..1)? {
            "C" => 1,
            "D" => -1,
            _ => return None,
        };
        let rest = text.get(7..)?;
        Some((
            sign,
            booking_date(text.get(1..7)?)?,
            rest.split_at(rest.find(|c: char| !c.is_ascii_alphabetic())?),
        ))
    };
    let (sign, date, (code, digits)) = parts().ok_or_else(refused)?;
    let currency = if code.is_empty() { usual.ok_or_else(refused)? } else { currency_code(code)? };
    Ok((date, currency, sign * amount(digits, currency)?))
}

/// `2603130313C1234,56NTRFcustomer's reference//bank's reference`, and the text after it.
fn line(entry: &Entry, currency: Currency) -> Result<Line, String> {
    let parts = || {
        let (dates, rest) =
            entry.head.split_at(entry.head.find(|c: char| c.is_ascii_alphabetic())?);
        // The reversal of a credit is money out, and that of a debit money in.
        let (mark, sign, rest) = [("RC", -1), ("RD", 1), ("C", 1), ("D", -1)]
            .into_iter()
            .find_map(|(mark, sign)| Some((mark, sign, rest.strip_prefix(mark)?)))?;
        let rest = rest.strip_prefix(|c: char| c.is_ascii_alphabetic()).unwrap_or(rest);
        let end = rest.find(|c: char| c.is_ascii_alphabetic() || c == '/').unwrap_or(rest.len());
        Some((booking_date(dates.trim_end())?, mark, sign, rest.split_at(end)))
    };
    let (booked_on, mark, sign, (digits, rest)) = parts().ok_or_else(|| {
        format!(
            "{} is not a statement line such as 2603130313C1234,56NTRFNONREF",
            quoted(entry.head)
        )
    })?;
    // Some banks break the field after the amount, and some leave out all that follows it.
    let (rest, supplement) = match entry.supplement.split_first() {
        Some((next, supplement)) if rest.is_empty() && starts_with_type(next) => {
            (*next, supplement)
        }
        _ => (rest, &entry.supplement[..]),
    };
    let (kind, references) =
        rest.split_at_checked(4).filter(|_| !rest.starts_with('/')).unwrap_or(("", rest));
    let (customer, bank) = references.split_once("//").unwrap_or((references, ""));
    let customer = if customer.trim() == "NONREF" { "" } else { customer.trim() };

    let text = Narrative::of(&entry.narrative);
    let (reference, other) =
        if text.written.is_empty() { (customer, "") } else { (text.written.as_str(), customer) };
    Ok(Line {
        position: entry.line,
        booked_on,
        amount: sign * amount(digits, currency)?,
        reference: words([reference]),
        details: words([text.rest.as_str(), other].into_iter().chain(supplement.iter().copied())),
        bank_references: bank_references([bank, customer]),
        is_batch: false,
        is_reversal: mark.starts_with('R'),
        is_return: text.is_return
            || kind.ends_with("RTI")
            || supplement.iter().any(|row| row.contains("/RTRN/")),
        counterparty_name: words([text.name.as_str()]),
        counterparty_account: words([text.account.as_str()]),
    })
}

/// Such as `NTRF` or `S103`.
fn starts_with_type(row: &str) -> bool {
    let is_code =
        |code: &str| code.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    row.starts_with(['N', 'S', 'F']) && row.get(..4).is_some_and(is_code)
}

/// `YYMMDD`, or a value date followed by the booking date's `MMDD`, which may lie across New Year.
fn booking_date(digits: &str) -> Option<NaiveDate> {
    let pair = |at: usize| digits.get(at..at + 2)?.parse::<u8>().ok().map(u32::from);
    let (year, month) = (2000 + pair(0)? as i32, pair(2)?);
    match digits.len() {
        6 => NaiveDate::from_ymd_opt(year, month, pair(4)?),
        10 => {
            let booked_month = pair(6)?;
            let year =
                year + i32::from(month > booked_month + 6) - i32::from(booked_month > month + 6);
            NaiveDate::from_ymd_opt(year, booked_month, pair(8)?)
        }
        _ => None,
    }
}

/// The standard has a decimal comma. A point is taken for one unless it could mark thousands.
fn amount(text: &str, currency: Currency) -> Result<Minor, String> {
    let text = text.trim();
    if text.split_once('.').is_some_and(|(_, decimals)| {
        decimals.len() > currency.decimals() as usize || text.contains(',')
    }) {
        return Err(format!("{} is not an MT940 amount such as 1234,56", quoted(text)));
    }
    plain_amount(text.replace(',', ".").trim_end_matches('.'), currency)
}
