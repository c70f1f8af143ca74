//! The balances that a CSV file states, in a column or in rows of their own.

use std::collections::HashMap;

use super::columns::{Columns, Row, plain};
use crate::banking::read::{Balances, Refusal, Statement};
use crate::money::{Currency, Minor};

#[derive(Clone, Copy, PartialEq)]
pub enum Summary {
    Opening,
    Closing,
    Total,
}

/// Removes the rows at either end of the table that say that they sum it up.
pub fn take_summaries(rows: &mut Vec<Row>, columns: &Columns) -> Vec<(Summary, Row)> {
    let summary = |row: &Row| {
        let is_dated = row.get(columns.date).contains(|c: char| c.is_ascii_digit());
        let kind = row.cells.iter().find_map(|cell| match plain(cell).as_str() {
            "openingbalance"
            | "startingbalance"
            | "beginningbalance"
            | "balancebroughtforward"
            | "anfangssaldo" => Some(Summary::Opening),
            "closingbalance" | "endingbalance" | "balancecarriedforward" | "endsaldo" => {
                Some(Summary::Closing)
            }
            "total" | "totals" | "sum" | "summe" if !is_dated => Some(Summary::Total),
            _ => None,
        });
        // A remark below the table has one cell, and no date in it. It is a total without a figure.
        let is_remark = row.cells.iter().skip(1).all(str::is_empty)
            && !row
                .get(0)
                .trim_start_matches(['-', '+', '('])
                .starts_with(|c: char| c.is_ascii_digit())
            && ![columns.amount, columns.debit, columns.credit].contains(&Some(0))
            && !row.get(0).contains([',', ';', '\t']);
        kind.or(is_remark.then_some(Summary::Total))
    };
    let leading: Vec<Summary> = rows.iter().map_while(summary).collect();
    let mut taken: Vec<_> = leading.iter().copied().zip(rows.drain(..leading.len())).collect();
    while let Some(kind) = rows.last().and_then(summary) {
        taken.extend(rows.pop().map(|row| (kind, row)));
    }
    taken
}

/// The statement's balances, from `stated` rows (kind, line, figure) or from the `running` balance of each line.
pub fn of(
    statement: &Statement,
    running: &[Option<Minor>],
    stated: &[(Summary, usize, Minor)],
) -> Result<Option<Balances>, Refusal> {
    let moved = moved(statement)?;
    let figure = |wanted| find(stated, wanted).map(|(_, figure)| figure);
    let chained = ends_of_chain(statement, running)?;
    let opening = figure(Summary::Opening).or(chained.map(|(opening, _)| opening));
    let closing = figure(Summary::Closing).or(chained.map(|(_, closing)| closing));
    let (opening, closing) = match (opening, closing) {
        (Some(opening), Some(closing)) => (opening, closing),
        (Some(opening), None) => (opening, opening.saturating_add(moved)),
        (None, Some(closing)) => (closing.saturating_sub(moved), closing),
        (None, None) => return Ok(None),
    };
    let closed_on = statement.lines.iter().map(|line| line.booked_on).max();
    Ok(closed_on.map(|closed_on| Balances { opening, closing, closed_on, is_interim: false }))
}

/// Rows of these `kinds` have no payment between them, so they must state one balance.
pub fn must_agree(
    stated: &[(Summary, usize, Minor)],
    kinds: &[Summary],
    currency: Currency,
) -> Result<(), Refusal> {
    let mut balances = stated.iter().filter(|(kind, ..)| kinds.contains(kind));
    let Some((_, first_line, first)) = balances.next() else { return Ok(()) };
    let Some((_, line, other)) = balances.find(|(.., other)| other != first) else { return Ok(()) };
    let difference = (currency.to_major(*other) - currency.to_major(*first)).abs();
    let cause = format!(
        "this balance is not that of line {first_line}, a difference of {difference} {currency}, and no payment lies between them"
    );
    Err(Refusal::at(*line, cause))
}

/// `None` if no total is stated.
pub fn check_total(
    statement: &Statement,
    stated: &[(Summary, usize, Minor)],
) -> Option<Result<(), Refusal>> {
    let (line, total) = find(stated, Summary::Total)?;
    Some(moved(statement).and_then(|moved| {
        let [total, moved] = [total, moved].map(|minor| statement.currency.to_major(minor));
        if total == moved {
            return Ok(());
        }
        let difference = total - moved;
        let cause = format!(
            "the total is {total}, but the rows add up to {moved}, a difference of {difference}"
        );
        Err(Refusal::at(line, cause))
    }))
}

fn find(stated: &[(Summary, usize, Minor)], wanted: Summary) -> Option<(usize, Minor)> {
    stated.iter().find_map(|(kind, line, figure)| (*kind == wanted).then_some((*line, *figure)))
}

fn moved(statement: &Statement) -> Result<Minor, Refusal> {
    let moved: i128 = statement.lines.iter().map(|line| i128::from(line.amount)).sum();
    Minor::try_from(moved).map_err(|_| Refusal("the amounts are too large to add up".into()))
}

/// However the rows are sorted, each starts from the balance that another left, but for the first.
fn ends_of_chain(
    statement: &Statement,
    running: &[Option<Minor>],
) -> Result<Option<(Minor, Minor)>, Refusal> {
    let Some(after) = running.iter().copied().collect::<Option<Vec<Minor>>>() else {
        return Ok(None);
    };
    let mut steps: Vec<_> = statement
        .lines
        .iter()
        .zip(after)
        .map(|(line, after)| (line, after.saturating_sub(line.amount), after))
        .collect();
    if steps.first().map(|step| step.0.booked_on) > steps.last().map(|step| step.0.booked_on) {
        steps.reverse();
    }
    let mut surplus: HashMap<Minor, i64> = HashMap::new();
    for (_, before, after) in &steps {
        *surplus.entry(*before).or_default() += 1;
        *surplus.entry(*after).or_default() -= 1;
    }
    if surplus.values().map(|count| count.abs()).sum::<i64>() > 2
        && let Some([(_, _, left), (line, before, _)]) =
            steps.array_windows().find(|[one, next]| one.2 != next.1)
    {
        let major = |minor: &Minor| statement.currency.to_major(*minor);
        return Err(Refusal::at(
            line.position,
            format!(
                "the balance does not follow from the row before, a difference of {} {}; export every row, or pass --balance-column none",
                major(before) - major(left),
                statement.currency.code(),
            ),
        ));
    }
    let with = |count| surplus.iter().find(|(_, own)| **own == count).map(|(balance, _)| *balance);
    // With no loose end, the rows come back to the balance that they started from.
    Ok(with(1).zip(with(-1)).or(steps.first().map(|(_, before, _)| (*before, *before))))
}
