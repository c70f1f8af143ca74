//! Tells the rows that the bank has booked from those that are no money yet.

use super::columns::{Columns, Row, plain};
use super::dates::is_date;
use crate::banking::read::{Refusal, quoted};

// As `plain` spells them.
const BOOKED: &str = "booked book posted completed complete done settled cleared processed executed paid \
    success successful ok confirmed received reconciled gebucht umsatzgebucht abgeschlossen";
const NOT_BOOKED: &str = "pending pdng processing inprogress scheduled onhold declined denied failed rejected \
    reverted cancelled canceled vorgemerkt umsatzvorgemerkt ausstehend";

pub fn keep_booked(rows: Vec<Row>, columns: &Columns) -> Result<Vec<Row>, Refusal> {
    let mut booked = Vec::with_capacity(rows.len());
    for row in rows {
        let status = row.get(columns.status);
        if is_among(NOT_BOOKED, status) || plain(row.get(columns.info)) == "umsatzvorgemerkt" {
            continue;
        }
        // A row without a date is a total, or is refused for that.
        if !plain(status).is_empty() && !is_among(BOOKED, status) && is_date(row.get(columns.date))
        {
            let cause = format!(
                "the status {} does not say whether the row is booked; remove the rows that are not, and pass --status-column none",
                quoted(status)
            );
            return Err(Refusal::at(row.line, cause));
        }
        booked.push(row);
    }
    Ok(booked)
}

fn is_among(words: &str, cell: &str) -> bool {
    let cell = plain(cell);
    !cell.is_empty() && words.split_whitespace().any(|word| word == cell)
}
