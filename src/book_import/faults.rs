//! What is wrong with a folder.

use std::fmt;

use serde::Serialize;

/// Further faults are only counted.
const MOST_LISTED: usize = 100_000;

#[derive(Debug, Serialize)]
pub struct Fault {
    pub file: &'static str,
    /// The line of the file, from 1. `None` for a fault of the whole file.
    pub row: Option<usize>,
    pub cause: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.row {
            Some(row) => write!(f, "{}, row {row}: {}", self.file, self.cause),
            None => write!(f, "{}: {}", self.file, self.cause),
        }
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Faults {
    #[serde(rename = "faults")]
    pub listed: Vec<Fault>,
    #[serde(rename = "fault_count")]
    pub count: usize,
}

impl Faults {
    pub fn add(&mut self, file: &'static str, row: impl Into<Option<usize>>, cause: impl ToString) {
        self.count += 1;
        if self.listed.len() < MOST_LISTED {
            self.listed.push(Fault { file, row: row.into(), cause: cause.to_string() });
        }
    }
}
