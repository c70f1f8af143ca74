//! CSV as banks and spreadsheets save it. What could be read in two ways is refused.

mod amounts;
mod balances;
mod columns;
mod dates;
mod doubts;
mod figures;
mod status;

use itertools::Itertools;

pub use self::amounts::DecimalMark;
use self::balances::Summary;
use self::columns::{Row, Table};
pub use self::dates::DateOrder;
pub use self::doubts::BalanceRows;
use self::doubts::{Doubt, Reading};
use self::figures::{Figures, Reader};
use super::{Format, Line, ReadOptions, Refusal, Statement, StatementFile, bank_references, words};
use crate::money::{Currency, Minor};

type Payment = (Figures, Line);

pub fn read(text: &str, options: &ReadOptions) -> Result<StatementFile, Refusal> {
    let Table { columns, rows } = columns::table(text, options)?;
    let all_rows = rows.len();
    let mut rows = status::keep_booked(rows, &columns)?;
    let not_booked = all_rows - rows.len();
    let reader = Reader::new(columns, &rows, options)?;

    let (mut summaries, mut doubts) = (Vec::new(), Vec::new());
    for (summary, row) in balances::take_summaries(&mut rows, &reader.columns) {
        match Doubt::about(summary, &row, &reader) {
            Some(doubt) if options.balance_rows != Some(BalanceRows::Balances) => {
                doubts.extend(options.balance_rows.is_none().then_some(doubt));
                rows.push(row);
            }
            _ => summaries.push((summary, row)),
        }
    }
    rows.sort_by_key(|row| row.line);
    let payments = payments(&rows, &reader, options)?;

    let Reading { statements, total, .. } = if doubts.is_empty() {
        statements(payments, &summaries, &reader)?
    } else {
        doubts::settle(&doubts, |balances| {
            let is_payment = |line: &Line| balances.iter().all(|it| it.row.line != line.position);
            let payments = payments.iter().filter(|(_, line)| is_payment(line)).cloned();
            let balances = balances.iter().map(|doubt| (doubt.summary, doubt.row.clone()));
            statements(payments, &summaries.iter().cloned().chain(balances).collect_vec(), &reader)
        })?
    };
    total.transpose()?;
    Ok(StatementFile { format: Format::Csv, statements, not_booked })
}

fn payments(rows: &[Row], reader: &Reader, options: &ReadOptions) -> Result<Vec<Payment>, Refusal> {
    let columns = &reader.columns;
    let date_cells = rows.iter().map(|row| (row.line, row.get(columns.date))).collect_vec();
    let dates = dates::read_all(&date_cells, options.date_order)?;
    let payments = rows.iter().zip(dates).map(|(row, booked_on)| {
        let figures = reader.payment(row).map_err(|cause| Refusal::at(row.line, cause))?;
        let line = Line {
            position: row.line,
            booked_on,
            amount: figures.amount,
            reference: words([row.get(columns.reference)]),
            details: words(columns.details.iter().map(|column| row.get(*column))),
            bank_references: bank_references([row.get(columns.bank_reference)]),
            ..Line::default()
        };
        Ok((figures, line))
    });
    payments.collect()
}

/// One for each currency.
fn statements(
    payments: impl IntoIterator<Item = Payment>,
    summaries: &[(Summary, Row)],
    reader: &Reader,
) -> Result<Reading, Refusal> {
    let by_currency = payments.into_iter().into_group_map_by(|(figures, _)| figures.currency);
    let currencies =
        summaries.iter().filter_map(|(_, row)| Some(reader.payment(row).ok()?.currency));
    if by_currency.is_empty()
        && let Ok(currency) = currencies.unique().exactly_one()
    {
        let stated = stated(summaries, reader, currency)?;
        balances::must_agree(&stated, &[Summary::Opening, Summary::Closing], currency)?;
    }
    // A summary of several currencies together says nothing that could be checked.
    let summaries = if by_currency.len() == 1 { summaries } else { &[] };
    let mut reading = Reading { statements: Vec::new(), is_checked: true, total: None };
    for (currency, payments) in by_currency.into_iter().sorted_by_key(|(_, its)| its[0].1.position)
    {
        let (running, lines): (Vec<_>, _) =
            payments.into_iter().map(|(figures, line)| (figures.balance, line)).unzip();
        let stated = stated(summaries, reader, currency)?;
        balances::must_agree(&stated, &[Summary::Opening], currency)?;
        balances::must_agree(&stated, &[Summary::Closing], currency)?;
        let states = |wanted| stated.iter().any(|(summary, ..)| *summary == wanted);
        reading.is_checked &= running.iter().all(Option::is_some)
            || states(Summary::Opening) && states(Summary::Closing);

        let mut statement =
            Statement { account: None, number: String::new(), currency, balances: None, lines };
        statement.balances = balances::of(&statement, &running, &stated)?;
        statement.check_balances()?;
        reading.total = balances::check_total(&statement, &stated);
        reading.statements.push(statement);
    }
    Ok(reading)
}

/// The kind, line and figure of each summary that has a figure.
fn stated(
    summaries: &[(Summary, Row)],
    reader: &Reader,
    currency: Currency,
) -> Result<Vec<(Summary, usize, Minor)>, Refusal> {
    let mut stated = Vec::new();
    for (summary, row) in summaries {
        let figure = reader.summary(*summary, row, currency);
        let figure = figure.map_err(|cause| Refusal::at(row.line, cause))?;
        stated.extend(figure.map(|figure| (*summary, row.line, figure)));
    }
    Ok(stated)
}
