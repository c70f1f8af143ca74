//! SWIFT MT940, as banks write it: with text around the messages, accents, and fields of any length.

use chrono::NaiveDate;

use super::{
    Balances, Format, Line, Refusal, Statement, StatementFile, bank_references, currency_code,
    plain_amount, quoted, words,
};
use crate::money::{Currency, Minor};

/// Banks cut text at this width, also in the middle of a word.
const LINE_WIDTH: usize = 65;

struct Field<'a> {
    line: usize,
    tag: &'a str,
    rows: Vec<&'a str>,
}

pub fn recognises(text: &str) -> bool {
    text.lines().filter_map(tagged).any(|(tag, _)| matches!(tag, "20" | "60F" | "61"))
}

pub fn read(text: &str) -> Result<StatementFile, Refusal> {
    let fields = fields(text);
    let statements = fields
        .chunk_by(|_, next| next.tag != "20")
        .flat_map(pages)
        .map(statement)
        .scan(None, |account, statement| {
            // A further page of one message does not repeat the account.
            Some(statement.map(|mut statement| {
                statement.account = statement.account.or(account.take());
                account.clone_from(&statement.account);
                statement
            }))
        })
        .collect::<Result<_, _>>()?;
    Ok(StatementFile { format: Format::Mt940, statements, not_booked: 0 })
}

/// Splits a message before each opening balance but its first.
fn pages<'a, 'b>(message: &'a [Field<'b>]) -> impl Iterator<Item = &'a [Field<'b>]> {
    let mut openings = 0;
    message.chunk_by(move |_, next| {
        let opens = next.tag.starts_with("60");
        openings += usize::from(opens);
        !opens || openings == 1
    })
}

/// Splits `:61:text` into its tag and its text.
fn tagged(row: &str) -> Option<(&str, &str)> {
    let row =
        row.trim_start_matches(|c: char| c.is_whitespace() || c.is_control() || c == '\u{feff}');
    let row =
        row.split_once("{4:").filter(|_| row.starts_with(['{', '-'])).map_or(row, |(_, text)| text);
    let (tag, text) = row.strip_prefix(':')?.split_once(':')?;
    let known = [
        "20", "21", "25", "25P", "28", "28C", "60F", "60M", "61", "62F", "62M", "64", "65", "86",
        "NS",
    ];
    known.contains(&tag).then_some((tag, text))
}

fn fields(text: &str) -> Vec<Field<'_>> {
    let mut fields: Vec<Field> = Vec::new();
    for (index, row) in text.lines().enumerate() {
        if let Some((tag, text)) = tagged(row) {
            fields.push(Field { line: index + 1, tag, rows: vec![text] });
        } else if let Some(field) = fields.last_mut().filter(|_| !row.trim().is_empty()) {
            field.rows.push(row);
        }
    }
    fields
}

fn statement(fields: &[Field]) -> Result<Statement, Refusal> {
    let find = |tag: &str| fields.iter().find(|field| field.tag.starts_with(tag));
    let text = |tag| find(tag).map(|field| field.rows[0].trim().to_owned());
    let balance_of = |tag, name| {
        let field = find(tag).ok_or_else(|| {
            let cause = format!("the statement that starts here has no {name} balance (:{tag}F:); is the file cut short?");
            Refusal::at(fields[0].line, cause)
        })?;
        balance(field.rows[0].trim()).map_err(|cause| Refusal::at(field.line, cause))
    };
    let (_, currency, opening) = balance_of("60", "opening")?;
    let (closed_on, closing_currency, closing) = balance_of("62", "closing")?;
    if closing_currency != currency {
        return Err(Refusal::at(
            fields[0].line,
            "the opening and closing balances are in different currencies",
        ));
    }
    let lines = fields
        .chunk_by(|_, next| matches!(next.tag, "86" | "NS"))
        .filter(|entry| entry[0].tag == "61")
        .map(|entry| line(entry, currency).map_err(|cause| Refusal::at(entry[0].line, cause)))
        .collect::<Result<_, _>>()?;
    Ok(Statement {
        account: text("25").filter(|account| !account.is_empty()),
        number: text("28").or(text("20")).unwrap_or_default(),
        currency,
        balances: Some(Balances { opening, closing, closed_on, is_interim: find("62M").is_some() }),
        lines,
    })
}

/// `C260313EUR1234,56`
fn balance(text: &str) -> Result<(NaiveDate, Currency, Minor), String> {
    let parts = || {
        let sign = match text.get(..1)? {
            "C" => 1,
            "D" => -1,
            _ => return None,
        };
        Some((sign, booking_date(text.get(1..7)?)?, text.get(7..10)?, text.get(10..)?))
    };
    let (sign, date, currency, amount) = parts()
        .ok_or_else(|| format!("{} is not a balance such as C260313EUR1234,56", quoted(text)))?;
    let currency = currency_code(currency)?;
    Ok((date, currency, sign * comma_amount(amount, currency)?))
}

/// `2603130313C1234,56NTRFcustomer's reference//bank's reference`, and the `:86:` fields after it.
fn line(entry: &[Field], currency: Currency) -> Result<Line, String> {
    let text = entry[0].rows[0].trim();
    let parts = || {
        let (dates, rest) = text.split_at(text.find(|c: char| c.is_ascii_alphabetic())?);
        // The reversal of a credit is money out, and that of a debit money in.
        let (sign, rest) = [("RC", -1), ("RD", 1), ("C", 1), ("D", -1)]
            .into_iter()
            .find_map(|(mark, sign)| Some((sign, rest.strip_prefix(mark)?)))?;
        let rest = rest.strip_prefix(|c: char| c.is_ascii_alphabetic()).unwrap_or(rest);
        let (amount, rest) = rest.split_at(rest.find(|c: char| c.is_ascii_alphabetic())?);
        Some((booking_date(dates.trim_end())?, sign, amount, rest.get(4..)?))
    };
    let (booked_on, sign, amount, references) = parts().ok_or_else(|| {
        format!("{} is not a statement line such as 2603130313C1234,56NTRFNONREF", quoted(text))
    })?;
    let (customer, bank) = references.split_once("//").unwrap_or((references, ""));
    let customer = if customer.trim() == "NONREF" { "" } else { customer.trim() };

    let (written, rest) = narrative(&entry[1..]);
    let supplement = entry[0].rows[1..].iter().copied();
    let (reference, other) =
        if written.is_empty() { (customer, "") } else { (written.as_str(), customer) };
    Ok(Line {
        position: entry[0].line,
        booked_on,
        amount: sign * comma_amount(amount, currency)?,
        reference: words([reference]),
        details: words([rest.as_str(), other].into_iter().chain(supplement)),
        bank_references: bank_references([bank, customer]),
        is_batch: false,
        is_reversal: text.trim_start_matches(|c: char| !c.is_ascii_alphabetic()).starts_with('R'),
        ..Line::default()
    })
}

/// What the payer wrote, and the rest of the text.
fn narrative(fields: &[Field]) -> (String, String) {
    let rows = || fields.iter().filter(|field| field.tag == "86").flat_map(|field| &field.rows);
    let unbroken: String = rows().copied().collect();

    // German banks number their subfields: 166?00GUTSCHRIFT?20what the pa?21yer wrote?32NAME
    if unbroken.get(3..4) == Some("?") && unbroken.bytes().take(3).all(|byte| byte.is_ascii_digit())
    {
        let (mut written, mut rest) = (String::new(), String::new());
        for subfield in unbroken.split('?').skip(1) {
            match subfield.split_at_checked(2).map(|(code, text)| (code.parse::<u8>(), text)) {
                Some((Ok(20..=29 | 60..=63), text)) => written.push_str(text),
                Some((Ok(_), text)) => rest.extend([" ", text]),
                _ => written.extend(["?", subfield]),
            }
        }
        return match written.split_once("SVWZ+") {
            Some((ids, purpose)) => (purpose.to_owned(), format!("{rest} {ids}")),
            None => (written, rest),
        };
    }
    // Dutch banks name theirs: /NAME/A PAYER/REMI/USTD//what the payer wrote/EREF/123
    if let Some((before, after)) =
        unbroken.split_once("/REMI/").filter(|_| unbroken.starts_with('/'))
    {
        let next_codes = [
            "/EREF/", "/MARF/", "/CSID/", "/PURP/", "/ULTC/", "/ULTD/", "/ORDP/", "/BENM/",
            "/NAME/", "/IBAN/", "/ISDT/", "/RTRN/",
        ];
        let end = next_codes.iter().filter_map(|code| after.find(code)).min();
        let (written, after) = after.split_at(end.unwrap_or(after.len()));
        let written = ["USTD//", "STRD/CUR/", "STRD/ISO/"]
            .iter()
            .find_map(|kind| written.strip_prefix(kind))
            .unwrap_or(written);
        return (written.trim_end_matches('/').to_owned(), format!("{before}{after}"));
    }
    let spaced =
        rows().flat_map(|row| [*row, if row.chars().count() == LINE_WIDTH { "" } else { " " }]);
    (spaced.collect::<String>().trim().to_owned(), String::new())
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

fn comma_amount(text: &str, currency: Currency) -> Result<Minor, String> {
    if text.contains('.') {
        return Err(format!(
            "{} is not an MT940 amount, which has a decimal comma and no point",
            quoted(text)
        ));
    }
    plain_amount(text.replace(',', ".").trim_end_matches('.'), currency)
}
