//! Tells which saved layout is for a file.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    dates::is_date,
    figures::Columns,
    layout::Layout,
    survey::{Content, Survey},
    table::Table,
    words::plain,
};
use crate::{banking::read::ReadOptions, money::Currency};

/// What tells one kind of export from another.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = LayoutExport)]
pub struct Export {
    pub has_header: bool,
    /// The header's names, in lower case and without punctuation. Without a header, what each
    /// column holds: `date`, `amount`, `number`, `text`, or nothing.
    pub columns: Vec<String>,
    /// The separator, and the mark within a date. A spreadsheet that saves the file again changes them.
    pub punctuation: String,
}

/// A layout that a bank account keeps.
#[derive(Debug, Clone, PartialEq)]
pub struct SavedLayout {
    pub id: i64,
    pub currency: Currency,
    pub export: Export,
    pub layout: Layout,
}

impl Export {
    pub fn of(table: &Table, survey: &Survey) -> Self {
        let kind = |content: &Content| match content {
            _ if content.filled == 0 => "",
            _ if content.holds_dates() => "date",
            _ if content.holds_numbers() && content.has_decimals => "amount",
            _ if content.holds_numbers() => "number",
            _ => "text",
        };
        let columns = match &table.header {
            Some(header) => header.cells().map(plain).collect(),
            None => survey.columns.iter().map(|content| kind(content).to_owned()).collect(),
        };
        let date = table.samples.first().and_then(|row| row.cells().find(|cell| is_date(cell)));
        let mark = date.and_then(|date| date.chars().find(|c| !c.is_alphanumeric()));
        Self {
            has_header: table.header.is_some(),
            columns,
            punctuation: [table.separator].into_iter().chain(mark).collect(),
        }
    }

    /// Without a header, a column that is empty in one file may be filled in the next.
    fn is_like(&self, other: &Self) -> bool {
        let agree =
            |(one, other): (&String, &String)| one == other || one.is_empty() || other.is_empty();
        match (self.has_header, other.has_header) {
            (true, true) => self.columns == other.columns,
            (false, false) => {
                self.punctuation == other.punctuation
                    && self.columns.len() == other.columns.len()
                    && self.columns.iter().zip(&other.columns).all(agree)
            }
            _ => false,
        }
    }
}

/// The layout that was saved for this export in the file's currency. None if several disagree.
pub fn find<'a>(
    saved: &'a [SavedLayout],
    export: &Export,
    table: &Table,
    options: &ReadOptions,
) -> Option<&'a SavedLayout> {
    let has_currency = |saved: &SavedLayout| {
        Columns::new(table, &saved.layout.with(&options.layout), options).is_ok_and(|columns| {
            table.samples.iter().any(|row| columns.currency(row) == Ok(saved.currency))
        })
    };
    let fitting = saved.iter().filter(|saved| saved.export.is_like(export) && has_currency(saved));
    let closest = fitting.max_set_by_key(|saved| saved.export.columns == export.columns);
    closest.first().copied().filter(|_| closest.iter().map(|saved| &saved.layout).all_equal())
}
