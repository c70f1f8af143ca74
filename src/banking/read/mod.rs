//! Turns a bank's file into statements. Pure: nothing here touches a server.

mod camt;
mod csv;
mod mt940;
#[cfg(test)]
mod tests;

use std::fmt::Display;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use chrono::NaiveDate;
use itertools::Itertools;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

pub use self::csv::{BalanceRows, DateOrder, DecimalMark};
use crate::money::{AmountError, Currency, MAX_AMOUNT, Minor};
use crate::text::Label;

/// The largest file that is read: several hundred thousand lines.
pub const MAX_FILE_BYTES: usize = 64 * 1024 * 1024;
const MAX_ACCOUNTS: usize = 100;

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
    /// CSV: the order of day, month and year
    #[arg(long)]
    #[param(inline)]
    pub date_order: Option<DateOrder>,
    /// CSV: what stands before the decimals
    #[arg(long)]
    #[param(inline)]
    pub decimal_mark: Option<DecimalMark>,
    /// CSV: the column of booking dates
    #[arg(long, value_name = "NAME")]
    pub date_column: Option<String>,
    /// CSV: the column of amounts, negative for money out
    #[arg(long, value_name = "NAME")]
    pub amount_column: Option<String>,
    /// CSV: the column of money out, or `none`
    #[arg(long, value_name = "NAME")]
    pub debit_column: Option<String>,
    /// CSV: the column of money in, or `none`
    #[arg(long, value_name = "NAME")]
    pub credit_column: Option<String>,
    /// CSV: the column that says whether an amount is a debit or a credit, or `none`
    #[arg(long, value_name = "NAME")]
    pub direction_column: Option<String>,
    /// CSV: the column of currency codes, or `none` to ignore it
    #[arg(long, value_name = "NAME")]
    pub currency_column: Option<String>,
    /// CSV: the column of what the payer wrote
    #[arg(long, value_name = "NAME")]
    pub reference_column: Option<String>,
    /// CSV: the column of running balances, or `none` to ignore it
    #[arg(long, value_name = "NAME")]
    pub balance_column: Option<String>,
    /// CSV: the column that says whether a row is booked, or `none` to ignore it
    #[arg(long, value_name = "NAME")]
    pub status_column: Option<String>,
    /// CSV: what first or last rows such as "Opening balance" are, if they have a date and an amount
    #[arg(long)]
    #[param(inline)]
    pub balance_rows: Option<BalanceRows>,
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    strum::IntoStaticStr,
    strum::VariantArray,
    utoipa::ToSchema,
)]
#[serde(rename_all = "lowercase")]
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
}

/// Why a file is not taken, in words for the person who sent it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub String);

impl Refusal {
    fn at(line: usize, cause: impl Display) -> Self {
        Self(format!("line {line}: {cause}"))
    }
}

/// Reads a CSV, MT940 or camt.053 file; its content tells which.
pub fn read(bytes: &[u8], options: &ReadOptions) -> Result<StatementFile, Refusal> {
    if bytes.len() > MAX_FILE_BYTES {
        let limit = MAX_FILE_BYTES >> 20;
        return Err(Refusal(format!(
            "the file is larger than {limit} MiB; export shorter periods"
        )));
    }
    let text = decode(bytes).replace("\r\n", "\n").replace('\r', "\n");
    if text.trim().is_empty() {
        return Err(Refusal("the file is empty".into()));
    }
    if text.contains('\0') || text.starts_with("%PDF") {
        return Err(Refusal(
            "the file is not text (a workbook, an archive, a PDF, or UTF-16 without a byte-order mark); save it as CSV, MT940 or camt.053".into(),
        ));
    }
    let mut file = if text.trim_start().starts_with('<') {
        camt::read(text.trim())?
    } else if mt940::recognises(&text) {
        mt940::read(&text)?
    } else {
        self::csv::read(&text, options)?
    };
    for statement in &mut file.statements {
        statement.check_balances()?;
        let account = options.account.as_ref().map(Label::as_str).or(statement.account.as_deref());
        statement.account = account.map(|name| words([name]).chars().take(200).collect());
    }
    if file.statements.iter().map(|statement| &statement.account).unique().count() > MAX_ACCOUNTS {
        return Err(Refusal(format!("the file is about more than {MAX_ACCOUNTS} accounts")));
    }
    file.statements.dedup_by(|page, statement| statement.take_next_page(page));
    Ok(file)
}

fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    // A Western European domain makes Windows-1252 the guess for text with few accents.
    detector.guess(Some(b"fr"), Utf8Detection::Allow).decode(bytes).0
}

impl StatementFile {
    /// Every line with its currency, in the file's order.
    pub fn lines(&self) -> impl Iterator<Item = (Currency, &Line)> {
        self.statements
            .iter()
            .flat_map(|statement| statement.lines.iter().map(|line| (statement.currency, line)))
            .sorted_by_key(|(_, line)| line.position)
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
        Err(Refusal(format!(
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

fn currency_code(text: &str) -> Result<Currency, String> {
    text.trim()
        .to_ascii_uppercase()
        .parse()
        .map_err(|_| format!("{} is not an ISO 4217 currency code", quoted(text)))
}

/// Joins pieces of text with single spaces, in place of any other space or control character.
fn words<'a>(pieces: impl IntoIterator<Item = &'a str>) -> String {
    let is_gap = |c: char| c.is_whitespace() || c.is_control();
    pieces
        .into_iter()
        .flat_map(|piece| piece.split(is_gap))
        .filter(|word| !word.is_empty())
        .join(" ")
}

/// Those of `ids` that say anything.
fn bank_references<'a>(ids: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let ids = ids.into_iter().map(|id| words([id]));
    ids.filter(|id| !matches!(id.as_str(), "" | "NONREF" | "NOTPROVIDED")).collect()
}

/// A piece of the file for a message: short, and with control characters escaped.
fn quoted(text: &str) -> String {
    format!("{:?}", text.chars().take(60).collect::<String>())
}
