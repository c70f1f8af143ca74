//! Finds the header row, the separator, and which column holds what.

use csv::{ReaderBuilder, StringRecord, Trim};
use foldhash::HashMap;
use itertools::Itertools;

use crate::banking::read::{ReadOptions, Refusal, currency_code, quoted};
use crate::money::Currency;

/// The header is looked for in this many rows.
const MAX_TITLE_ROWS: usize = 100;
const MAX_COLUMNS: usize = 1000;

// The usual names, as `plain` spells them. Of two that a file has, the earlier one wins.
const DATE: &str = "bookedon bookingdate bookeddate booked postingdate posteddate postdate dateposted entrydate \
    completeddate buchungstag buchungsdatum buchung boekdatum dateopération datedopération datecomptable \
    date datum fecha data dato transactiondate txndate paymentdate valuedate valutadatum wertstellung";
const AMOUNT: &str =
    "amount transactionamount betrag umsatz bedrag montant importe importo belopp beløb";
const DEBIT: &str =
    "debit debits debitamount paidout moneyout out withdrawal withdrawals soll débit debet";
const CREDIT: &str =
    "credit credits creditamount paidin moneyin in deposit deposits haben crédit kredit";
const DIRECTION: &str = "debitcredit creditdebit debitorcredit creditordebit debitcreditindicator \
    creditdebitindicator cdtdbtind dc cd dk drcr crdr direction inout sign afbij sollhaben sh sollhabenkennzeichen";
const KIND: &str = "type transactiontype";
const CURRENCY: &str =
    "currency currencycode ccy cur curr währung waehrung munt devise divisa moneda";
const REFERENCE: &str = "paymentreference reference ref remittanceinformation remittanceinfo remittance \
    verwendungszweck mededelingen message memo purpose narrative description transactiondescription details \
    transactiondetails particulars omschrijving référence referenz libellé concepto causale text buchungstext note notes";
const OTHER_SIDE: &str =
    "name counterparty counterpartyname payer payername payee sender beneficiary naam auftraggeber";
const BANK_REFERENCE: &str = "bankreference bankref transactionid transactionreference";
const BALANCE: &str = "balance runningbalance balanceafter saldo solde kontostand";
const STATUS: &str = "status state";
const INFO: &str = "info";

/// A row that is not empty, with the line on which it starts.
#[derive(Clone)]
pub struct Row {
    pub line: usize,
    pub cells: StringRecord,
}

impl Row {
    pub fn get(&self, column: impl Into<Option<usize>>) -> &str {
        column.into().and_then(|column| self.cells.get(column)).unwrap_or_default()
    }
}

#[derive(Default)]
pub struct Columns {
    pub count: usize,
    pub date: usize,
    pub amount: Option<usize>,
    pub debit: Option<usize>,
    pub credit: Option<usize>,
    pub direction: Option<usize>,
    /// May hold the direction, or anything else.
    pub kind: Option<usize>,
    pub currency: Option<usize>,
    pub reference: usize,
    pub details: Vec<usize>,
    pub bank_reference: Option<usize>,
    pub balance: Option<usize>,
    pub status: Option<usize>,
    /// Where German savings banks mark a row as pending. Others write anything there.
    pub info: Option<usize>,
    /// From a name such as `Amount (EUR)`.
    pub named_currency: Option<Currency>,
}

pub struct Table {
    pub columns: Columns,
    pub rows: Vec<Row>,
}

pub fn table(text: &str, options: &ReadOptions) -> Result<Table, Refusal> {
    // The row that looks most like a header, under any separator.
    let (separator, header) = [b',', b';', b'\t', b'|']
        .into_iter()
        .flat_map(|separator| rows(text, separator).take(MAX_TITLE_ROWS).map(move |row| (separator, row)))
        .filter(|(_, row)| row.cells.len() <= MAX_COLUMNS)
        .map(|(separator, row)| (separator, Header::new(row)))
        .min_by_key(|(_, header)| (std::cmp::Reverse(header.likeness(options)), header.row.line))
        .filter(|(_, header)| header.likeness(options) > 0)
        .ok_or_else(|| {
            Refusal(format!(
                "the file is not MT940 or camt.053, and none of its first {MAX_TITLE_ROWS} rows is a CSV header; \
                 add one such as date,amount,currency,reference, or name the columns with --date-column, --amount-column and --reference-column"
            ))
        })?;
    let columns = header.columns(options).map_err(|cause| Refusal::at(header.row.line, cause))?;
    let mut rows: Vec<_> = rows(text, separator)
        .filter(|row| row.line > header.row.line)
        .map(|row| header.check_shape(&row, separator).map(|()| row))
        .try_collect()?;
    // Exports that were pasted together repeat the header.
    let is_header = |row: &Row| row.cells == header.row.cells;
    if rows.iter().any(is_header) {
        refuse_overlap(rows.split(is_header))?;
        rows.retain(|row| !is_header(row));
    }
    Ok(Table { columns, rows })
}

/// A row that is in two parts could be one payment or two.
fn refuse_overlap<'a>(parts: impl Iterator<Item = &'a [Row]>) -> Result<(), Refusal> {
    let cells = |row: &'a Row| row.cells.iter().collect_vec();
    let mut earlier = HashMap::default();
    for part in parts {
        if let Some((row, line)) =
            part.iter().find_map(|row| Some((row, earlier.get(&cells(row))?)))
        {
            let cause = format!(
                "the row repeats line {line}, after a second header; import each export by itself, or remove that header if both rows count"
            );
            return Err(Refusal::at(row.line, cause));
        }
        earlier.extend(part.iter().map(|row| (cells(row), row.line)));
    }
    Ok(())
}

fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .trim(Trim::All)
        .from_reader(text.as_bytes())
        .into_records()
        // Reading text from memory, with rows of any length, cannot fail.
        .flatten()
        .filter(|cells| cells.iter().any(|cell| !cell.is_empty()))
        .filter_map(|cells| {
            // A record's position is that of the blank lines before it.
            let start = cells.position()?;
            let blank = text
                .as_bytes()
                .get(start.byte() as usize..)?
                .iter()
                .take_while(|byte| **byte == b'\n')
                .count();
            Some(Row { line: start.line() as usize + blank, cells })
        })
}

/// Whether a flag says that the file has no such column.
pub fn says_none(chosen: &Option<String>) -> bool {
    chosen.as_deref() == Some("none")
}

/// Lower case, without spaces or punctuation.
pub fn plain(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

struct Header {
    row: Row,
    /// Each name without a currency or a remark in brackets, and that currency.
    names: Vec<(String, Option<Currency>)>,
}

impl Header {
    fn new(row: Row) -> Self {
        let name = |cell: &str| {
            let last_word = cell.split(|c: char| !c.is_alphabetic()).rfind(|word| !word.is_empty());
            let currency = last_word.and_then(|word| currency_code(word).ok());
            let name = plain(cell.split(['(', '[']).next().unwrap_or(cell));
            let bare =
                currency.and_then(|currency| name.strip_suffix(&currency.code().to_lowercase()));
            (bare.unwrap_or(&name).to_owned(), currency)
        };
        Self { names: row.cells.iter().map(name).collect(), row }
    }

    fn named(&self, names: &'static str) -> impl Iterator<Item = usize> {
        names
            .split_whitespace()
            .flat_map(|name| self.names.iter().positions(move |(own, _)| own == name))
    }

    fn chosen(&self, name: &str) -> Option<usize> {
        let exact = self.row.cells.iter().position(|cell| cell == name);
        exact.or_else(|| self.row.cells.iter().position(|cell| plain(cell) == plain(name)))
    }

    /// How many of a date, an amount and a reference the row names.
    fn likeness(&self, options: &ReadOptions) -> usize {
        let has = |chosen: &Option<String>, names| {
            chosen
                .as_ref()
                .and_then(|name| self.chosen(name))
                .or(self.named(names).next())
                .is_some()
        };
        let amount = has(&options.amount_column, AMOUNT)
            || has(&options.debit_column, DEBIT)
            || has(&options.credit_column, CREDIT);
        usize::from(has(&options.date_column, DATE))
            + usize::from(amount)
            + usize::from(has(&options.reference_column, REFERENCE))
    }

    fn find(
        &self,
        role: &str,
        chosen: &Option<String>,
        names: &'static str,
    ) -> Result<Option<usize>, String> {
        if let Some(name) = chosen {
            let missing = || {
                format!("no column is named {} (--{role}-column); {}", quoted(name), self.listed())
            };
            return self.chosen(name).map(Some).ok_or_else(missing);
        }
        let mut found = self.named(names);
        match (found.next(), found.next()) {
            (Some(first), Some(second)) if self.names[first].0 == self.names[second].0 => {
                Err(format!(
                    "both {} and {} could hold the {role}; choose with --{role}-column, or rename one",
                    quoted(self.row.get(first)),
                    quoted(self.row.get(second)),
                ))
            }
            (first, _) => Ok(first),
        }
    }

    fn find_unless_none(
        &self,
        role: &str,
        chosen: &Option<String>,
        names: &'static str,
    ) -> Result<Option<usize>, String> {
        if says_none(chosen) { Ok(None) } else { self.find(role, chosen, names) }
    }

    fn listed(&self) -> String {
        format!("the columns are {}", self.row.cells.iter().take(30).map(quoted).join(", "))
    }

    fn columns(&self, options: &ReadOptions) -> Result<Columns, String> {
        let missing = |role| {
            format!("no column holds the {role}; name it with --{role}-column ({})", self.listed())
        };
        let mut columns = Columns {
            date: self.find("date", &options.date_column, DATE)?.ok_or_else(|| missing("date"))?,
            currency: self.find_unless_none("currency", &options.currency_column, CURRENCY)?,
            count: self.names.len(),
            kind: self.named(KIND).next(),
            bank_reference: self.named(BANK_REFERENCE).next(),
            status: self.find_unless_none("status", &options.status_column, STATUS)?,
            info: self.named(INFO).next(),
            direction: self.find_unless_none("direction", &options.direction_column, DIRECTION)?,
            balance: self.find_unless_none("balance", &options.balance_column, BALANCE)?,
            ..Columns::default()
        };
        if options.amount_column.is_none() {
            columns.debit = self.find_unless_none("debit", &options.debit_column, DEBIT)?;
            columns.credit = self.find_unless_none("credit", &options.credit_column, CREDIT)?;
        }
        let chose_a_side = options.debit_column.is_some() || options.credit_column.is_some();
        if !chose_a_side && columns.debit.and(columns.credit).is_none() {
            columns.amount = self.find("amount", &options.amount_column, AMOUNT)?;
        }
        let money =
            columns.amount.or(columns.credit).or(columns.debit).ok_or_else(|| missing("amount"))?;
        columns.named_currency = self.names[money].1;
        columns.reference = self
            .find("reference", &options.reference_column, REFERENCE)?
            .ok_or_else(|| missing("reference"))?;
        columns.details = self
            .named(OTHER_SIDE)
            .chain(self.named(REFERENCE))
            .filter(|column| *column != columns.reference)
            .collect();
        Ok(columns)
    }

    /// Refuses a row whose cells have slipped, since its amount could be anything.
    fn check_shape(&self, row: &Row, separator: u8) -> Result<(), Refusal> {
        let width =
            self.names.iter().rposition(|(name, _)| !name.is_empty()).map_or(0, |last| last + 1);
        let allowed = self.names.len();
        if row.cells.iter().skip(allowed).any(|cell| !cell.is_empty()) {
            return Err(Refusal::at(
                row.line,
                format!(
                    "the row has {} cells and the header {allowed}; put quotes around a value that contains {:?}",
                    row.cells.len(),
                    char::from(separator),
                ),
            ));
        }
        let holds_a_row = |cell: &str| {
            cell.lines().skip(1).any(|line| line.split(char::from(separator)).count() >= width)
        };
        if row.cells.iter().any(holds_a_row) {
            return Err(Refusal::at(
                row.line,
                "a quote opens here and swallows the rows below; close it",
            ));
        }
        Ok(())
    }
}
