//! Turns a bank's file into statements. Pure: nothing here touches a server.

mod camt;
pub mod csv;
mod limits;
mod mt940;
mod mt940_text;
#[cfg(test)]
mod tests;

use std::{borrow::Cow, fmt::Display};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use chrono::NaiveDate;
use itertools::Itertools;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use self::limits::{Allowance, MAX_ACCOUNTS};
pub use self::{
    csv::{BalanceRows, DateOrder, DecimalMark, Export, Layout, Proposal, Sample, SavedLayout},
    limits::MAX_FILE_BYTES,
};
use crate::money::{AmountError, Currency, MAX_AMOUNT, Minor};
use crate::text::Label;

/// What settles the things that a file leaves open: flags of the command, parameters of the upload.
#[derive(Debug, Clone, Default, Deserialize, clap::Args, utoipa::IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ReadOptions {
    /// The currency of a file that names none
    #[arg(long, value_name = "CODE")]
    #[param(value_type = Option<String>)]
    pub currency: Option<Currency>,
    /// The bank account that the file is about, in place of the one it names
    #[arg(long, value_name = "NAME")]
    #[param(value_type = Option<String>)]
    pub account: Option<Label>,
    /// Accept the proposed reading of a CSV file, with the code from its refusal
    #[arg(long, value_name = "CODE")]
    pub accept: Option<String>,
    #[command(flatten)]
    #[serde(skip)]
    pub layout: Layout,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::IntoStaticStr, sqlx::Type, utoipa::ToSchema,
)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "text", rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    Csv,
    Mt940,
    Camt053,
}

/// A file that was read whole and whose balances add up.
#[derive(Debug, Clone, PartialEq)]
pub struct StatementFile {
    pub format: Format,
    pub statements: Vec<Statement>,
    /// Entries that the bank has not booked (pending, declined). They are no money yet.
    pub not_booked: usize,
    /// What finance has said about this kind of CSV export, for its account to keep.
    pub layout: Option<(Export, Layout)>,
    /// The whole layout of a CSV file, with what was worked out from its content.
    pub read_with: Option<Layout>,
}

/// What one bank account did in one currency.
#[derive(Debug, Clone, PartialEq)]
pub struct Statement {
    pub account: Option<String>,
    /// The bank's own number for the statement. Banks reuse these, so alone it identifies nothing.
    pub number: String,
    pub currency: Currency,
    pub balances: Option<Balances>,
    pub lines: Vec<Line>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Balances {
    pub opening: Minor,
    pub closing: Minor,
    pub closed_on: NaiveDate,
    /// The statement goes on on another page.
    pub is_interim: bool,
}

#[derive(Debug, Clone, Default, PartialEq, sqlx::FromRow)]
pub struct Line {
    /// Orders the lines of a file, also across its statements.
    #[sqlx(skip)]
    pub position: usize,
    pub booked_on: NaiveDate,
    /// Negative for money out.
    pub amount: Minor,
    /// What the payer wrote.
    pub reference: String,
    /// Whatever else the bank says: the other side's name, a description.
    pub details: String,
    /// The ids that banks gave the payment.
    pub bank_references: Vec<String>,
    /// Several payments in one amount, so that no reference in it speaks for the whole.
    #[sqlx(skip)]
    pub is_batch: bool,
    /// The bank takes an earlier line back.
    #[sqlx(skip)]
    pub is_reversal: bool,
    /// The bank marks it as a payment that came back undelivered.
    #[sqlx(skip)]
    pub is_return: bool,
    /// The other side: the payer of money in, the payee of money out. Empty if the file does not say.
    #[sqlx(skip)]
    pub counterparty_name: String,
    #[sqlx(skip)]
    pub counterparty_account: String,
}

impl Line {
    /// Wherever a reference may stand.
    pub fn texts(&self) -> [&str; 2] {
        [&self.reference, &self.details]
    }

    fn text_bytes(&self) -> usize {
        let texts =
            [&self.reference, &self.details, &self.counterparty_name, &self.counterparty_account];
        // An id also takes its place in the list.
        let ids = self.bank_references.iter().map(|id| id.len() + size_of::<String>());
        texts.iter().map(|text| text.len()).chain(ids).sum()
    }
}

/// Why a file is not taken, in words for the person who sent it.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub message: String,
    /// The reading that finance can accept, if the file is refused only for doubt.
    pub proposal: Option<Box<Proposal>>,
}

impl Refusal {
    fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), proposal: None }
    }

    fn at(line: usize, cause: impl Display) -> Self {
        Self::new(format!("line {line}: {cause}"))
    }
}

/// Reads a CSV, MT940 or camt.053 file; its content tells which. `saved` are the layouts of the
/// accounts that the file could be about.
pub fn read(
    bytes: Vec<u8>,
    options: &ReadOptions,
    saved: &[SavedLayout],
) -> Result<StatementFile, Refusal> {
    let allowance = Allowance::for_file(bytes.len())?;
    let text = decode(bytes);
    if text.trim().is_empty() {
        return Err(Refusal::new("the file is empty"));
    }
    if text.contains('\0') || text.starts_with("%PDF") {
        return Err(Refusal::new(
            "the file is not text (a workbook, an archive, a PDF, or UTF-16 without a byte-order mark); save it as CSV, MT940 or camt.053",
        ));
    }
    let mut file = match format_of(&text) {
        Format::Camt053 => camt::read(text.trim(), allowance)?,
        Format::Mt940 => mt940::read(&text, allowance)?,
        Format::Csv => self::csv::read(&text, options, saved, allowance)?,
    };
    if let Some(account) = &options.account {
        for statement in &mut file.statements {
            statement.account = Some(label(account.as_str()));
        }
    }
    if file.statements.iter().map(|statement| &statement.account).unique().count() > MAX_ACCOUNTS {
        return Err(Refusal::new(format!("the file is about more than {MAX_ACCOUNTS} accounts")));
    }
    Ok(file)
}

/// The first rows of a CSV file, also of one that is refused.
pub fn sample(bytes: &[u8], options: &ReadOptions) -> Option<Sample> {
    let text = decode(bytes.to_vec());
    (format_of(&text) == Format::Csv).then(|| Sample::of(&text, &options.layout))?
}

fn format_of(text: &str) -> Format {
    if text.trim_start().starts_with('<') {
        Format::Camt053
    } else if mt940::recognises(text) {
        Format::Mt940
    } else {
        Format::Csv
    }
}

/// The file's text, with `\n` at the end of each line.
pub fn decode(mut bytes: Vec<u8>) -> String {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes, true);
    // A Western European domain makes Windows-1252 the guess for text with few accents.
    let text = detector.guess(Some(b"fr"), Utf8Detection::Allow).decode(&bytes).0;
    // The rest is done in place, so that a large file is not held twice.
    let mut text = match text {
        Cow::Owned(text) => text.into_bytes(),
        Cow::Borrowed(text) => {
            let byte_order_mark = bytes.len() - text.len();
            bytes.drain(..byte_order_mark);
            bytes
        }
    };
    if text.contains(&b'\r') {
        let mut follows_return = false;
        text.retain_mut(|byte| {
            let is_second_half =
                std::mem::replace(&mut follows_return, *byte == b'\r') && *byte == b'\n';
            if follows_return {
                *byte = b'\n';
            }
            !is_second_half
        });
    }
    String::from_utf8(text).unwrap_or_default()
}

impl StatementFile {
    /// Every line with its currency, in the file's order.
    pub fn lines(&self) -> impl Iterator<Item = (Currency, &Line)> {
        self.statements
            .iter()
            .map(|statement| statement.lines.iter().map(|line| (statement.currency, line)))
            .kmerge_by(|(_, one), (_, other)| one.position < other.position)
    }
}

impl Statement {
    /// Adds `page` to this statement, if it goes on from here.
    fn take_next_page(&mut self, page: &mut Self) -> bool {
        let Some((own, next)) = self.balances.zip(page.balances) else { return false };
        let goes_on = own.is_interim
            && (&self.account, self.currency, own.closing)
                == (&page.account, page.currency, next.opening);
        if goes_on {
            self.balances = Some(Balances { opening: own.opening, ..next });
            limits::reserve_for_pages(&mut self.lines);
            self.lines.append(&mut page.lines);
        }
        goes_on
    }

    fn check_balances(&self) -> Result<(), Refusal> {
        let Some(Balances { opening, closing, .. }) = self.balances else {
            return Ok(());
        };
        let major = |minor| self.currency.to_major(minor);
        let moved: Decimal = self.lines.iter().map(|line| major(line.amount)).sum();
        let (opening, closing) = (major(opening), major(closing));
        let reached = opening + moved;
        if reached == closing {
            return Ok(());
        }
        Err(Refusal::new(format!(
            "{} does not add up: the opening balance {opening} plus its lines is {reached}, but the closing balance is {closing}, a difference of {} {}",
            format!("statement {}", self.number).trim_end(),
            closing - reached,
            self.currency.code(),
        )))
    }
}

/// An amount of plain digits, with a point before any decimals.
fn plain_amount(text: &str, currency: Currency) -> Result<Minor, String> {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    let amount = Decimal::from_str_exact(text)
        .ok()
        .filter(|_| is_plain)
        .ok_or_else(|| format!("{} is not an amount", quoted(text)))?;
    let within_limit =
        |minor| if minor > MAX_AMOUNT { Err(AmountError::TooLarge(currency)) } else { Ok(minor) };
    currency
        .to_minor(amount)
        .and_then(within_limit)
        .map_err(|error| format!("the amount {} {error}", amount.normalize()))
}

pub fn currency_code(text: &str) -> Result<Currency, String> {
    text.trim()
        .to_ascii_uppercase()
        .parse()
        .map_err(|_| format!("{} is not an ISO 4217 currency code", quoted(text)))
}

/// Joins pieces of text with single spaces, in place of any other space or control character.
fn words<'a>(pieces: impl IntoIterator<Item = &'a str>) -> String {
    let is_gap = |c: char| c.is_whitespace() || c.is_control();
    let mut text = String::new();
    for piece in pieces {
        text.reserve_exact(piece.len());
        for word in piece.split(is_gap).filter(|word| !word.is_empty()) {
            if !text.is_empty() {
                text.reserve_exact(word.len() + 1);
                text.push(' ');
            }
            text.push_str(word);
        }
    }
    text
}

/// An account's name or a statement's number, cut to a length that can be stored.
fn label(text: &str) -> String {
    words([&text[..text.floor_char_boundary(1000)]]).chars().take(200).collect()
}

/// Whether a bank's own word for a kind of payment says that it came back. Never for a payer's text.
fn names_a_return(kind: &str) -> bool {
    kind.split(|c: char| !c.is_alphabetic()).any(|word| {
        [
            "return",
            "returned",
            "retour",
            "retoure",
            "rückbuchung",
            "rueckbuchung",
            "rücküberweisung",
            "rueckueberweisung",
            "rückgabe",
            "rrtn",
        ]
        .contains(&word.to_lowercase().as_str())
    })
}

/// The German banks' codes for a transfer or a direct debit that came back.
fn is_return_code(code: &str) -> bool {
    matches!(code, "159" | "160" | "059" | "108" | "109" | "009")
}

/// Those of `ids` that say anything.
fn bank_references<'a>(ids: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let ids = ids.into_iter().filter(|id| !matches!(id.trim(), "" | "NONREF" | "NOTPROVIDED"));
    let mut kept = Vec::new();
    for id in ids.map(|id| words([id])).filter(|id| !id.is_empty()) {
        // Most lines have one, and a list's usual first step is room for four.
        kept.reserve_exact(usize::from(kept.is_empty()));
        kept.push(id);
    }
    kept
}

/// A piece of the file for a message: short, and with control characters escaped.
pub fn quoted(text: &str) -> String {
    format!("{:?}", text.chars().take(60).collect::<String>())
}
