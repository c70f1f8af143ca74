//! One pass over a file that notes what each column holds.

use std::hash::BuildHasher;

use itertools::Itertools;

use super::{
    amounts::{MarkSurvey, Written},
    dates::OrderSurvey,
    table::Table,
};
use crate::banking::read::{Refusal, limits::Allowance};

/// A column with more different values than this is text.
const FEW_WORDS: usize = 8;

/// What a column holds in the rows that have a date.
#[derive(Default)]
pub struct Content {
    pub filled: usize,
    pub letters: usize,
    pub order: OrderSurvey,
    pub mark: MarkSurvey,
    pub has_minus: bool,
    pub pluses: usize,
    pub has_decimals: bool,
    /// Such as an account's number.
    has_long_number: bool,
    numbers: usize,
    /// How many numbers are not zero, and the line of the last.
    pub not_zero: (usize, usize),
    words: Vec<Word>,
    is_text: bool,
}

pub struct Word {
    pub text: String,
    pub count: usize,
    pub line: usize,
}

pub struct Survey {
    pub columns: Vec<Content>,
    pub dated_rows: usize,
}

impl Survey {
    pub fn of(table: &Table, allowance: &Allowance) -> Result<Self, Refusal> {
        let mut columns = table.names.iter().map(|_| Content::default()).collect_vec();
        let (mut rows, mut dated_rows, mut repeats_header) = (0, 0, false);
        let mut are_dates = Vec::new();
        table.each_row(|row| {
            rows += 1;
            allowance.check_count(rows)?;
            repeats_header |= table.is_header(row);
            are_dates.clear();
            are_dates.extend(
                columns
                    .iter_mut()
                    .zip(row.cells())
                    .map(|(content, cell)| content.order.add(row.line, cell)),
            );
            let is_dated = are_dates.contains(&true);
            dated_rows += usize::from(is_dated);
            for ((content, cell), is_date) in columns.iter_mut().zip(row.cells()).zip(&are_dates) {
                content.add(row.line, cell, *is_date, is_dated);
            }
            Ok(())
        })?;
        if repeats_header {
            refuse_overlap(table)?;
        }
        Ok(Self { columns, dated_rows })
    }
}

impl Content {
    fn add(&mut self, line: usize, cell: &str, is_date: bool, is_dated: bool) {
        if cell.is_empty() {
            return;
        }

        let number = if is_date && cell.len() != 8 { None } else { Written::number(cell) };
        if let Some(number) = &number {
            self.mark.add(line, number);
        }
        if !is_dated {
            return;
        }
        self.filled += 1;
        let letters =
            cell.bytes().filter(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii()).count();
        match &number {
            Some(number) => {
                self.numbers += 1;
                self.pluses += usize::from(number.has_plus && !number.is_zero());
                self.has_minus |= number.is_negative && !number.is_zero();
                self.has_decimals |= number.has_mark();
                self.has_long_number |= !number.has_mark() && cell.len() > 7;
                if !number.is_zero() {
                    self.not_zero = (self.not_zero.0 + 1, line);
                }
            }
            None if !is_date => self.letters += letters,
            None => {}
        }
        if self.is_text {
            return;
        }
        // A code such as `1` or `D01` is a word too.
        let is_word = cell.len() <= 3 || cell.len() <= 40 && 2 * letters > cell.len();
        match self.words.iter().position(|word| word.text == cell) {
            Some(known) => self.words[known].count += 1,
            None if is_word && self.words.len() < FEW_WORDS => {
                self.words.push(Word { text: cell.into(), count: 1, line })
            }
            None => self.is_text = true,
        }
    }

    pub fn holds_dates(&self) -> bool {
        2 * self.order.dates > self.filled
    }

    pub fn holds_numbers(&self) -> bool {
        // Among amounts, a bank may write `-` or `n/a` for none.
        !self.holds_dates()
            && self.numbers > 0
            && (2 * self.numbers > self.filled || self.letters <= 4 * (self.filled - self.numbers))
    }

    /// Numbers that could be money. Whole numbers could only in a file whose amounts are whole.
    pub fn holds_amounts(&self, may_be_whole: bool) -> bool {
        self.holds_numbers()
            && self.not_zero.0 > 0
            && (self.has_decimals || self.has_minus || may_be_whole && !self.has_long_number)
    }

    /// Its values, if they are few and short. Otherwise none.
    pub fn words(&self) -> &[Word] {
        let is_zero = self.holds_numbers() && self.not_zero.0 == 0;
        if self.is_text || is_zero { &[] } else { &self.words }
    }
}

/// In exports that were pasted together, a row that is in two of them could be one payment or two.
fn refuse_overlap(table: &Table) -> Result<(), Refusal> {
    let hasher = foldhash::quality::RandomState::default();
    let (mut rows, mut part) = (Vec::new(), 0u32);
    table.each_row(|row| {
        if table.is_header(row) {
            part += 1;
        } else {
            rows.push((hasher.hash_one(row.cells().collect_vec()), row.line, part));
        }
        Ok(())
    })?;
    rows.sort_unstable();
    let repeats = rows.array_windows().filter(|[one, next]| one.0 == next.0 && one.2 != next.2);
    let Some((line, earlier)) = repeats.map(|[one, next]| (next.1, one.1)).min() else {
        return Ok(());
    };
    let cause = format!(
        "the row repeats line {earlier}, after a second header; import each export by itself, or remove that header if both rows count"
    );
    Err(Refusal::at(line, cause))
}
