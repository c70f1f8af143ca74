//! Finds a file's separator and its header, if it has one, and goes through its rows.

use std::{cmp::Reverse, io::Read};

use csv::{ReaderBuilder, StringRecord};
use itertools::Itertools;

use super::{
    amounts::Written,
    dates::is_date,
    layout::{Layout, NONE},
    words::{self, is_among, plain},
};
use crate::{
    banking::read::{Refusal, currency_code, quoted},
    money::Currency,
};

pub const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
/// The header is looked for in this many rows.
const MAX_TITLE_ROWS: usize = 100;
const MAX_COLUMNS: usize = 1000;
const MAX_ROW_BYTES: u64 = 16 * 1024;

/// A row that is not empty.
#[derive(Clone, Default)]
pub struct Row {
    /// Where it starts in the file.
    pub line: usize,
    record: StringRecord,
}

impl Row {
    pub fn get(&self, column: impl Into<Option<usize>>) -> &str {
        column.into().and_then(|column| self.record.get(column)).unwrap_or_default().trim()
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.record.iter().map(str::trim)
    }

    pub fn width(&self) -> usize {
        self.record.len()
    }

    fn looks_like_a_payment(&self) -> bool {
        self.cells().any(is_date)
            && self.cells().filter(|cell| is_date(cell) || Written::number(cell).is_some()).count()
                > 1
    }
}

pub struct Table<'a> {
    text: &'a str,
    pub separator: char,
    pub header: Option<Row>,
    /// Each column's plain name without a currency or a remark in brackets. Empty without a header.
    pub names: Vec<String>,
    /// Those of the first rows that have a date and an amount.
    pub samples: Vec<Row>,
}

impl<'a> Table<'a> {
    pub fn find(
        text: &'a str,
        flags: &Layout,
        saved_headers: &[&[String]],
    ) -> Result<Self, Refusal> {
        let flagged = flags.columns().map(|name| plain(&name)).collect_vec();
        let tables = SEPARATORS.map(|separator| {
            let rows = first_rows(text, separator);
            let header = (0..rows.len())
                .filter_map(|at| {
                    Some((header_rank(&rows, at, &flagged, saved_headers)?, Reverse(at)))
                })
                .max();
            let below = header.map_or(0, |(_, Reverse(at))| at + 1);
            let samples = rows[below..].iter().filter(|row| row.looks_like_a_payment());
            let samples = samples.cloned().collect_vec();
            let rank = (header.map(|(rank, _)| rank), samples.len());
            let header = header.map(|(_, Reverse(at))| rows[at].clone());
            let names = match &header {
                Some(header) => header.cells().map(|cell| split_name(cell).0).collect(),
                None => vec![String::new(); samples.first().map_or(0, Row::width)],
            };
            (rank, Self { text, separator, header, names, samples })
        });
        // `13.03.2026;120,00;a,b` splits at commas too, but into fewer dates and amounts.
        let best = tables.into_iter().min_by_key(|(rank, _)| Reverse(*rank));
        best.map(|(_, table)| table).filter(|table| !table.names.is_empty()).ok_or_else(|| {
            Refusal::new(format!(
                "the file is not MT940 or camt.053, and none of its first {MAX_TITLE_ROWS} rows is a CSV header \
                 such as date,amount,currency,reference, or has a date and an amount"
            ))
        })
    }

    /// Visits the rows below the header.
    pub fn each_row(
        &self,
        mut visit: impl FnMut(&Row) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        let first = self.header.as_ref().map_or(0, |header| header.line + 1);
        each_row(self.text, self.separator, |row| {
            if row.line >= first {
                visit(row)?;
            }
            Ok(true)
        })
    }

    /// Exports that were pasted together repeat the header.
    pub fn is_header(&self, row: &Row) -> bool {
        self.header.as_ref().is_some_and(|header| header.cells().eq(row.cells()))
    }

    /// The columns that have one of these `names`, in the order of the names.
    pub fn named(&self, names: &'static str) -> impl Iterator<Item = usize> {
        names
            .split_whitespace()
            .flat_map(|name| self.names.iter().positions(move |own| own == name))
    }

    pub fn title(&self, column: usize) -> &str {
        self.header.as_ref().map_or("", |header| header.get(column))
    }

    /// From a name such as `Amount (EUR)`.
    pub fn currency_in_title(&self, column: usize) -> Option<Currency> {
        split_name(self.title(column)).1
    }

    /// The column that a layout means by `name`.
    pub fn column(&self, name: &str) -> Option<usize> {
        let columns = || (0..self.names.len()).filter(|_| name != NONE);
        let wanted = plain(name);
        (columns().find(|column| self.title(*column) == name))
            .or_else(|| {
                columns().find(|column| !wanted.is_empty() && plain(self.title(*column)) == wanted)
            })
            .or_else(|| columns().nth(name.parse::<usize>().ok()?.checked_sub(1)?))
    }

    /// What a layout calls the column: its name if that is clear, or else its position.
    pub fn name(&self, column: usize) -> String {
        match self.title(column) {
            title if !title.is_empty() && self.column(title) == Some(column) => title.to_owned(),
            _ => (column + 1).to_string(),
        }
    }

    pub fn list_columns(&self) -> String {
        let names = (0..self.names.len()).take(30).map(|column| quoted(&self.name(column)));
        format!("the columns are {}", names.format(", "))
    }
}

/// How surely `rows[at]` is the header: by the names that it has, or else by the payments below it.
fn header_rank(
    rows: &[Row],
    at: usize,
    flagged: &[String],
    saved_headers: &[&[String]],
) -> Option<(usize, usize)> {
    let row = &rows[at];
    if row.cells().any(is_date) {
        return None;
    }
    let titles = row.cells().map(plain).collect_vec();
    let names = row.cells().map(|cell| split_name(cell).0).collect_vec();
    let has = |list| names.iter().any(|name| is_among(list, name));
    let known = usize::from(has(words::DATE))
        + usize::from(has(words::AMOUNT) || has(words::DEBIT) || has(words::CREDIT))
        + usize::from(has(words::REFERENCE))
        + flagged
            .iter()
            .filter(|name| name.parse::<usize>().is_err() && titles.contains(name))
            .count();
    let is_saved = saved_headers.contains(&titles.as_slice());
    if known > 1 || is_saved {
        return Some((known + 2 * usize::from(is_saved), 0));
    }
    let filled = row.cells().filter(|cell| !cell.is_empty()).count();
    let is_as_wide = |other: &Row| other.looks_like_a_payment() && other.width() < 2 * filled;
    let heads_payments = !row.cells().any(|cell| Written::number(cell).is_some())
        && rows[at..].iter().take(4).any(is_as_wide)
        && !rows[..at].iter().any(|above| {
            above.looks_like_a_payment()
                && above.cells().filter(|cell| !cell.is_empty()).count() >= filled
        });
    heads_payments.then_some((0, filled))
}

fn split_name(title: &str) -> (String, Option<Currency>) {
    let last_word = title.split(|c: char| !c.is_alphabetic()).rfind(|word| !word.is_empty());
    let currency = last_word.and_then(|word| currency_code(word).ok());
    let name = plain(title.split(['(', '[']).next().unwrap_or(title));
    let bare = currency.and_then(|currency| name.strip_suffix(&currency.code().to_lowercase()));
    (bare.unwrap_or(&name).to_owned(), currency)
}

pub fn first_rows(text: &str, separator: char) -> Vec<Row> {
    let mut rows = Vec::new();
    // A row that is too long is refused later, if this is the file's separator.
    let _ = each_row(text, separator, |row| {
        rows.push(row.clone());
        Ok(rows.len() < MAX_TITLE_ROWS)
    });
    rows
}

/// Goes on while `visit` returns true. One row is in memory at a time.
pub fn each_row(
    text: &str,
    separator: char,
    mut visit: impl FnMut(&Row) -> Result<bool, Refusal>,
) -> Result<(), Refusal> {
    let text = text.trim_end_matches('\n').as_bytes();
    let mut reader = ReaderBuilder::new()
        .delimiter(separator as u8)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.take(0));
    let mut row = Row::default();
    while reader.position().byte() < text.len() as u64 {
        let start = reader.position().clone();
        // A record's position is that of the blank lines before it.
        let blank = text[start.byte() as usize..].iter().take_while(|byte| **byte == b'\n').count();
        row.line = start.line() as usize + blank;
        let allowed = blank as u64 + MAX_ROW_BYTES;
        reader.get_mut().set_limit(allowed + 1);
        let is_read =
            reader.read_record(&mut row.record).map_err(|error| Refusal::at(row.line, error))?;
        if !is_read
            || reader.position().byte() - start.byte() > allowed
            || row.width() > MAX_COLUMNS
        {
            let cause = format!(
                "the row is longer than {} KiB or has more than {MAX_COLUMNS} cells; is a quote left open?",
                MAX_ROW_BYTES >> 10
            );
            return Err(Refusal::at(row.line, cause));
        }
        if row.cells().any(|cell| !cell.is_empty()) && !visit(&row)? {
            break;
        }
    }
    Ok(())
}
