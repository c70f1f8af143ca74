//! CSV as banks and spreadsheets save it.
//!
//! The [`reader`] follows a [`Layout`]. What the flags and the account's [`saved`] layout leave
//! open, [`propose`] fills in. If that leaves [`doubts`], the file is refused until finance accepts
//! the reading or changes it.

mod amounts;
mod balances;
mod dates;
mod doubts;
mod figures;
mod layout;
mod propose;
mod reader;
mod sample;
mod saved;
mod survey;
mod table;
mod words;

use itertools::Itertools;
use serde::Serialize;

pub use self::{
    amounts::{DecimalMark, MarkSurvey, Written},
    dates::{DateOrder, OrderSurvey, date},
    layout::{BalanceRows, Layout},
    sample::Sample,
    saved::{Export, SavedLayout},
    table::{Row, SEPARATORS, each_row, first_rows},
    words::plain,
};
use self::{propose::Proposer, reader::Reading, survey::Survey, table::Table};
use super::{Format, ReadOptions, Refusal, StatementFile, limits::Allowance};
use crate::{
    ids,
    money::{Currency, Money},
};

/// A proposal shows this many lines from each end of the file.
const SHOWN_LINES: usize = 5;

/// A reading of a CSV file that could be wrong.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Proposal {
    pub doubts: Vec<String>,
    pub layout: Layout,
    pub line_count: usize,
    /// The first and last lines.
    pub lines: Vec<ProposedLine>,
    /// The value of `--accept`. It is a digest of the file, so that no script accepts unseen files.
    pub accept: String,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ProposedLine {
    booked_on: chrono::NaiveDate,
    amount: Money,
    currency: Currency,
    reference: String,
}

pub fn read(
    text: &str,
    options: &ReadOptions,
    saved: &[SavedLayout],
    allowance: Allowance,
) -> Result<StatementFile, Refusal> {
    let exports = saved.iter().map(|saved| &saved.export).filter(|export| export.has_header);
    let saved_headers = exports.map(|export| export.columns.as_slice()).collect_vec();
    let table = Table::find(text, &options.layout, &saved_headers)?;
    let survey = Survey::of(&table, &allowance)?;
    let export = Export::of(&table, &survey);
    let saved = saved::find(saved, &export, &table, options);
    let mut known = saved.map(|saved| saved.layout.clone()).unwrap_or_default();
    // How dates and amounts are written changes when a spreadsheet saves the file again.
    let is_rewritten = saved.is_some_and(|saved| {
        saved.export.punctuation != export.punctuation || contradicts(&table, &survey, &known)
    });
    if is_rewritten {
        (known.date_order, known.decimal_mark) = (None, None);
    }

    let mut proposer = Proposer::new(&table, &survey, known.with(&options.layout))?;
    let reading = read_proposed(&mut proposer, options, allowance).map_err(|refusal| {
        let saved =
            saved.map(|saved| format!("the file was read with the saved layout {}", saved.id));
        let causes = [refusal.message]
            .into_iter()
            .chain(proposer.doubts.clone())
            .chain(proposer.guesses.clone())
            .chain(saved);
        Refusal::new(causes.format("\n- ").to_string())
    })?;
    let Proposer { layout, doubts, guesses, .. } = proposer;
    let mut file = StatementFile {
        format: Format::Csv,
        statements: reading.statements,
        not_booked: reading.not_booked,
        layout: None,
        read_with: Some(layout.clone()),
    };
    if !doubts.is_empty() {
        let accept = format!("{:08x}", ids::derive(&[text.as_bytes()]) as u32);
        if options.accept.as_ref() != Some(&accept) {
            return Err(Proposal::new(doubts, layout, &file, accept).into());
        }
    }

    // A proven guess is kept too. The next file might suggest another reference column, and lines
    // that are in both would look new.
    let is_worth_keeping =
        !doubts.is_empty() || !guesses.is_empty() || options.layout.lasting() != Layout::default();
    let to_save = match saved {
        _ if is_worth_keeping => Some((export, known.with(&layout.lasting()))),
        // The same export has come in two date orders or with two decimal marks, so neither is kept.
        Some(saved) if is_rewritten && saved.export == export => Some((export, known)),
        _ => None,
    };
    file.layout = to_save.filter(|(export, layout)| {
        saved.is_none_or(|saved| (&saved.export, &saved.layout) != (export, layout))
    });
    Ok(file)
}

/// Whether the file shows another date order or decimal mark than the layout has.
fn contradicts(table: &Table, survey: &Survey, layout: &Layout) -> bool {
    let content = |name: &Option<String>| Some(&survey.columns[table.column(name.as_ref()?)?]);
    let money = [&layout.amount_column, &layout.debit_column, &layout.credit_column];
    let mut marks = money.into_iter().filter_map(|name| content(name)?.mark.shown);
    content(&layout.date_column)
        .zip(layout.date_order)
        .is_some_and(|(dates, order)| !dates.order.fits(order))
        || marks.any(|(_, mark)| layout.decimal_mark.is_some_and(|saved| saved != mark))
}

/// Reads the file with the proposed layout, and leaves the proposer with the doubts that remain.
fn read_proposed(
    proposer: &mut Proposer,
    options: &ReadOptions,
    allowance: Allowance,
) -> Result<Reading, Refusal> {
    let table = proposer.table;
    let read = |layout: &Layout| reader::read(table, layout, options, allowance);
    let proven = proposer
        .layouts_to_prove()
        .into_iter()
        .find_map(|layout| Some((read(&layout).ok().filter(Reading::is_proven)?, layout)));
    let mut reading = match proven {
        Some((reading, layout)) => {
            proposer.layout = layout;
            reading
        }
        None => read(&proposer.layout)?,
    };
    if !reading.is_proven() {
        proposer.doubts.append(&mut proposer.guesses);
    }
    proposer.doubt_columns(&reading);
    proposer.doubt_rows(&reading);
    if !proposer.doubt_end_rows(&reading) {
        proposer.doubt_named_end_rows(&reading);
    }
    // What is shown and imported must be what the changed layout reads.
    if !proposer.doubts.is_empty() {
        drop(reading);
        reading = read(&proposer.layout)?;
    }
    Ok(reading)
}

impl Proposal {
    fn new(doubts: Vec<String>, layout: Layout, file: &StatementFile, accept: String) -> Self {
        let line_count = file.lines().count();
        let shown = file
            .lines()
            .enumerate()
            .filter(|(at, _)| *at < SHOWN_LINES || at + SHOWN_LINES >= line_count);
        let lines = shown.map(|(_, (currency, line))| ProposedLine {
            booked_on: line.booked_on,
            amount: currency.money(line.amount),
            currency,
            reference: line.reference.chars().take(100).collect(),
        });
        Self { doubts, layout, line_count, lines: lines.collect(), accept }
    }
}

impl From<Proposal> for Refusal {
    fn from(proposal: Proposal) -> Self {
        let Proposal { doubts, layout, line_count, lines, accept } = &proposal;
        let shown = lines.iter().map(|ProposedLine { booked_on, amount, currency, reference }| {
            format!("  {booked_on}  {:>15} {currency}  {reference}\n", amount.to_string())
        });
        let message = format!(
            "the file could be read in more than one way:\n- {}\n\n\
             The proposed layout is:\n  {}\n\n\
             It reads these lines ({} of {line_count}):\n{}\n\
             If that is right, send the file again with --accept {accept} (over HTTP, accept={accept}). \
             To change the reading, add the flags that differ. The bank account then keeps the layout.",
            doubts.join("\n- "),
            layout.flags(),
            lines.len(),
            shown.format(""),
        );
        Self { message, proposal: Some(Box::new(proposal)) }
    }
}
