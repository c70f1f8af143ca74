//! The top of a CSV file as its cells, for a person who must say what the columns mean.

use super::{layout::Layout, table::Table};

const ROWS: usize = 5;
const COLUMNS: usize = 60;

pub struct Sample {
    /// As a layout names them.
    pub columns: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Sample {
    pub(in crate::banking::read) fn of(text: &str, flags: &Layout) -> Option<Self> {
        let table = Table::find(text, flags, &[]).ok()?;
        let columns = || 0..table.names.len().min(COLUMNS);
        let rows = table.samples.iter().take(ROWS);
        Some(Self {
            columns: columns().map(|column| table.name(column)).collect(),
            rows: rows.map(|row| columns().map(|at| row.get(at).to_owned()).collect()).collect(),
        })
    }
}
