//! Reads a file as a layout says, one row at a time.

use itertools::Itertools;

use super::{
    balances::{Proof, Run, Summary},
    dates::is_date,
    figures::Columns,
    layout::{BalanceRows, Layout},
    table::{Row, SEPARATORS, Table},
    words::{BALANCE, letters, mentions},
};
use crate::{
    banking::read::{ReadOptions, Refusal, Statement, limits::Allowance},
    money::{Currency, Minor},
};

/// The rows at one end of the table that can be balances or remarks.
const MAX_END_ROWS: usize = 100;

const LABELS: [(Summary, &str); 13] = [
    (Summary::Opening, "openingbalance"),
    (Summary::Opening, "startingbalance"),
    (Summary::Opening, "beginningbalance"),
    (Summary::Opening, "balancebroughtforward"),
    (Summary::Opening, "anfangssaldo"),
    (Summary::Closing, "closingbalance"),
    (Summary::Closing, "endingbalance"),
    (Summary::Closing, "balancecarriedforward"),
    (Summary::Closing, "endsaldo"),
    (Summary::Total, "total"),
    (Summary::Total, "totals"),
    (Summary::Total, "sum"),
    (Summary::Total, "summe"),
];

#[derive(Default)]
pub struct Reading {
    /// One for each currency.
    pub statements: Vec<Statement>,
    pub not_booked: usize,
    /// One for each statement.
    pub proofs: Vec<Proof>,
    /// A row that is called a balance and looks like a payment, where the file does not show which it is.
    pub unclear_row: Option<usize>,
    /// A row without a running balance, among rows that have one.
    pub row_without_balance: Option<usize>,
}

pub fn read(
    table: &Table,
    layout: &Layout,
    options: &ReadOptions,
    allowance: Allowance,
) -> Result<Reading, Refusal> {
    let own = [
        (Summary::Opening, &layout.opening_row),
        (Summary::Closing, &layout.closing_row),
        (Summary::Total, &layout.total_row),
    ];
    let mut reader = Reader {
        columns: Columns::new(table, layout, options)?,
        own_labels: own
            .iter()
            .filter_map(|(kind, text)| Some((*kind, letters(text.as_ref()?).collect())))
            .collect(),
        skipped: layout.skip_row.iter().map(|text| letters(text).collect()).collect(),
        allowance,
        runs: Vec::new(),
        last: Last::Nothing,
        last_line: 0,
        held: Vec::new(),
        summaries: Vec::new(),
        reading: Reading::default(),
    };
    table.each_row(|row| {
        reader
            .columns
            .check_shape(row, table.separator)
            .map_err(|cause| Refusal::at(row.line, cause))?;
        if table.is_header(row) { Ok(()) } else { reader.add(row) }
    })?;
    reader.finish()
}

/// What text on a row of its own would belong to.
#[derive(Clone, Copy, PartialEq)]
enum Last {
    Nothing,
    LeftOut,
    PaymentOf(usize),
}

struct Reader<'a> {
    columns: Columns<'a>,
    own_labels: Vec<(Summary, String)>,
    skipped: Vec<String>,
    allowance: Allowance,
    runs: Vec<Run>,
    last: Last,
    last_line: usize,
    /// Rows that are balances or remarks if they stand at an end of the table.
    held: Vec<Row>,
    summaries: Vec<(Summary, Row)>,
    reading: Reading,
}

impl Reader<'_> {
    fn add(&mut self, row: &Row) -> Result<(), Refusal> {
        let follows_directly = std::mem::replace(&mut self.last_line, row.line) + 1 == row.line;
        if self.skipped.iter().any(|text| has_label(row, text)) {
            self.last = Last::LeftOut;
            return Ok(());
        }
        let goes_on = follows_directly
            && self.held.is_empty()
            && self.last != Last::Nothing
            && self.is_only_text(row)
            && row.cells().skip(1).any(|cell| !cell.is_empty());
        if self.held.len() < MAX_END_ROWS
            && (self.label(row).is_some() || !goes_on && self.is_remark(row))
        {
            self.held.push(row.clone());
            return Ok(());
        }
        if !self.held.is_empty() {
            let mut held = std::mem::take(&mut self.held).into_iter().peekable();
            let balance = self.running_balance(row);
            while self.last == Last::Nothing
                && held.next_if(|row| self.take_end_row(row, balance)).is_some()
            {}
            held.try_for_each(|row| self.add_within(&row))?;
        }
        self.add_within(row)
    }

    /// A row that is no balance, total or remark.
    fn add_within(&mut self, row: &Row) -> Result<(), Refusal> {
        let at = |cause| Refusal::at(row.line, cause);
        let columns = &self.columns;
        if self.is_only_text(row) && self.last != Last::Nothing {
            if let Last::PaymentOf(run) = self.last
                && let Some(line) = self.runs[run].lines.last_mut()
            {
                self.allowance.extend(line, columns.texts(row)).map_err(at)?;
            }
        } else if columns.is_booked(row).map_err(at)? {
            let (currency, line) = columns.line(row).map_err(at)?;
            let balance = columns.figure(row, columns.balance, currency).map_err(at)?;
            let run = self.run_of(currency);
            self.runs[run].add_step(row.line, line.amount, balance);
            self.allowance.push(&mut self.runs[run].lines, line).map_err(at)?;
            self.last = Last::PaymentOf(run);
        } else {
            self.reading.not_booked += 1;
            self.last = Last::LeftOut;
            if let Some((currency, balance)) = self.running_balance(row)
                && let Ok(amount) = columns.amount(row, currency)
            {
                let run = self.run_of(currency);
                self.runs[run].add_pending_step(row.line, amount, balance);
            }
        }
        Ok(())
    }

    fn run_of(&mut self, currency: Currency) -> usize {
        self.runs.iter().position(|run| run.currency == currency).unwrap_or_else(|| {
            self.runs.push(Run::new(currency));
            self.runs.len() - 1
        })
    }

    fn running_balance(&self, row: &Row) -> Option<(Currency, Minor)> {
        let currency = self.columns.currency(row).ok()?;
        Some((currency, self.columns.figure(row, self.columns.balance, currency).ok()??))
    }

    /// The text of the payment above goes on here.
    fn is_only_text(&self, row: &Row) -> bool {
        let Columns { date, balance, .. } = self.columns;
        [date]
            .into_iter()
            .chain(self.columns.money())
            .chain(balance)
            .all(|column| row.get(column).is_empty())
    }

    /// Has no date and no amount; or only words in place of the date, and a figure; or speaks of a
    /// balance, and lacks a date or an amount.
    fn is_remark(&self, row: &Row) -> bool {
        let Columns { date, balance, currency, .. } = self.columns;
        let has_digit = |column| row.get(column).contains(|c: char| c.is_ascii_digit());
        let is_dated =
            row.get(date).starts_with(|c: char| c.is_ascii_digit()) || is_date(row.get(date));
        let has_amount = self.columns.money().any(has_digit);
        if is_dated && has_amount || self.columns.is_booked(row) == Ok(false) {
            return false;
        }
        if is_dated {
            return row.cells().any(|cell| mentions(BALANCE, cell))
                && row.get(balance).contains(|c: char| c.is_ascii_digit());
        }
        let has_other_separator =
            row.get(0).contains(SEPARATORS) && row.get(0).split(SEPARATORS).any(is_date);
        let figures =
            self.columns.money().chain(balance).chain(currency).chain([date]).collect_vec();
        let is_bare_figure = row.get(date).starts_with(char::is_alphabetic)
            && row
                .cells()
                .enumerate()
                .all(|(column, cell)| cell.is_empty() || figures.contains(&column));
        !has_other_separator && (!has_amount || is_bare_figure || mentions(BALANCE, row.get(date)))
    }

    /// What the row is called, and whether it is the layout that says so.
    fn label(&self, row: &Row) -> Option<(Summary, bool)> {
        let own = self.own_labels.iter().find(|(_, text)| has_label(row, text));
        own.map(|(kind, _)| (*kind, true)).or_else(|| {
            let (kind, _) = row.cells().find_map(|cell| {
                // This runs for every cell, and two letters rule out nearly all.
                let start =
                    letters(cell).take(2).map(|letter| letter as u8).collect_array::<2>()?;
                LABELS.iter().find(|(_, text)| {
                    text.as_bytes()[..2] == start && letters(cell).eq(text.chars())
                })
            })?;
            (*kind != Summary::Total || !is_date(row.get(self.columns.date)))
                .then_some((*kind, false))
        })
    }

    /// Takes a row at an end of the table for a summary or remark, unless it is a payment.
    /// `neighbour` is the running balance of the nearest payment.
    fn take_end_row(&mut self, row: &Row, neighbour: Option<(Currency, Minor)>) -> bool {
        let Some((kind, is_own)) = self.label(row) else { return true };
        // A payer can write "Opening balance" too. A copy tries the row, so that its sign is not remembered.
        let as_payment =
            self.columns.clone().line(row).ok().filter(|(_, line)| line.amount != 0 && !is_own);
        let is_summary =
            match (as_payment, self.columns.layout.balance_rows, self.running_balance(row)) {
                (None, ..) | (_, Some(BalanceRows::Balances), _) => true,
                (_, Some(BalanceRows::Payments), _) => false,
                // A bank's own row repeats the balance as its amount, or leaves the balance as it was.
                (Some((_, line)), _, Some(balance))
                    if balance.1.abs() != line.amount.abs() && Some(balance) != neighbour =>
                {
                    false
                }
                // After a balance of zero, a payment's amount is its balance too.
                (_, _, Some(_))
                    if kind == Summary::Closing
                        && neighbour.is_some_and(|(_, balance)| balance == 0) =>
                {
                    false
                }
                (_, _, balance) => {
                    if balance.is_none() {
                        self.reading.unclear_row.get_or_insert(row.line);
                    }
                    self.summaries.iter().all(|(taken, _)| *taken != kind)
                }
            };
        if is_summary {
            self.summaries.push((kind, row.clone()));
        }
        is_summary
    }

    fn finish(mut self) -> Result<Reading, Refusal> {
        let mut held = std::mem::take(&mut self.held);
        let balance = match self.last {
            Last::PaymentOf(run) => self.runs[run].last_balance(),
            _ => None,
        };
        if self.last == Last::Nothing {
            let taken = held.iter().take_while(|row| self.take_end_row(row, None)).count();
            held.drain(..taken);
        }
        while held.pop_if(|row| self.take_end_row(row, balance)).is_some() {}
        held.iter().try_for_each(|row| self.add_within(row))?;

        self.runs.retain(|run| !run.lines.is_empty());
        if self.runs.is_empty() {
            let currencies =
                self.summaries.iter().filter_map(|(_, row)| self.columns.currency(row).ok());
            self.runs.extend(currencies.unique().exactly_one().ok().map(Run::new));
        }
        // A summary of several currencies together says nothing that could be checked.
        let summaries = if self.runs.len() == 1 { &self.summaries[..] } else { &[] };
        for run in self.runs {
            let mut stated = Vec::new();
            for (kind, row) in summaries {
                let figure = stated_figure(&self.columns, *kind, row, run.currency);
                stated.extend(
                    figure
                        .map_err(|cause| Refusal::at(row.line, cause))?
                        .map(|figure| (*kind, row.line, figure)),
                );
            }
            self.reading.row_without_balance =
                self.reading.row_without_balance.or(run.row_without_balance());
            let (statement, proof) =
                run.check(&stated).map_err(|refusal| match self.reading.unclear_row {
                    Some(line) => Refusal::new(format!(
                        "{refusal}; if line {line} is a payment, pass --balance-rows payments"
                    )),
                    None => refusal,
                })?;
            if proof == Proof::Whole || stated.iter().any(|(kind, ..)| *kind == Summary::Total) {
                self.reading.unclear_row = None;
            }
            if !statement.lines.is_empty() {
                self.reading.statements.push(statement);
                self.reading.proofs.push(proof);
            }
        }
        Ok(self.reading)
    }
}

fn has_label(row: &Row, label: &str) -> bool {
    !label.is_empty() && row.cells().any(|cell| letters(cell).eq(label.chars()))
}

/// The figure of a row that states a balance or a total.
fn stated_figure(
    columns: &Columns,
    kind: Summary,
    row: &Row,
    currency: Currency,
) -> Result<Option<Minor>, String> {
    let figure = |column| columns.figure(row, column, currency);
    if let Some(balance) = figure(columns.balance)?.filter(|_| kind != Summary::Total) {
        return Ok(Some(balance));
    }
    let is_debit = columns.is_money_out(row) == Some(true);
    Ok(match (figure(columns.debit)?, figure(columns.credit)?) {
        (None, None) => {
            figure(columns.amount)?.map(|amount| if is_debit { -amount.abs() } else { amount })
        }
        (debit, credit) => Some(credit.unwrap_or(0) - debit.unwrap_or(0).abs()),
    })
}
