//! Figures as Markdown, ready for `docs/performance.md`.

use std::fmt::Display;

use indicatif::HumanCount;
use itertools::Itertools;

/// The first column is text; the others are figures.
pub struct Table {
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(headings: impl IntoIterator<Item = impl Display>) -> Self {
        let mut table = Self { rows: Vec::new() };
        table.row(headings);
        table
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl Display>) {
        let cells = cells.into_iter().map(|cell| cell.to_string());
        self.rows.push(cells.collect());
    }

    /// Prints nothing for a table with no rows.
    pub fn print(mut self, title: impl Display) {
        if self.rows.len() == 1 {
            return;
        }
        let width = |column: usize| {
            let lengths = self.rows.iter().map(|row| row[column].chars().count());
            lengths.fold(3, usize::max)
        };
        let widths: Vec<usize> = (0..self.rows[0].len()).map(width).collect();
        let rule = widths
            .iter()
            .enumerate()
            .map(|(column, width)| "-".repeat(width - 1) + if column == 0 { "-" } else { ":" });
        self.rows.insert(1, rule.collect());

        println!("\n### {title}\n");
        for row in &self.rows {
            let cells = row.iter().zip(&widths).enumerate();
            let mut padded = cells.map(|(column, (cell, &width))| match column {
                0 => format!("{cell:<width$}"),
                _ => format!("{cell:>width$}"),
            });
            println!("| {} |", padded.join(" | "));
        }
    }
}

/// What has been aimed at, beside what was reached.
pub struct Targets(Table);

impl Targets {
    pub fn new() -> Self {
        Self(Table::new(["Measure", "Reached", "Target", "Met"]))
    }

    pub fn at_least(&mut self, measure: impl Display, reached: f64, target: f64) {
        self.row(measure, reached, format!("≥ {target}"), reached >= target);
    }

    pub fn at_most(&mut self, measure: impl Display, reached: f64, target: f64) {
        self.row(measure, reached, format!("≤ {target}"), reached <= target);
    }

    fn row(&mut self, measure: impl Display, reached: f64, target: String, met: bool) {
        let met = if met { "yes" } else { "NO" }.to_owned();
        self.0.row([measure.to_string(), figure(reached), target, met]);
    }

    pub fn print(self) {
        self.0.print("Targets");
    }
}

/// A number with fewer decimals the larger it is.
pub fn figure(value: f64) -> String {
    match value.abs() {
        100.0.. => HumanCount(value.round() as u64).to_string(),
        10.0.. => format!("{value:.1}"),
        0.1.. => format!("{value:.2}"),
        _ => format!("{value:.3}"),
    }
}

/// A row of a name and its figures.
pub fn figures(name: impl Display, values: impl IntoIterator<Item = f64>) -> Vec<String> {
    let values = values.into_iter().map(figure);
    [name.to_string()].into_iter().chain(values).collect()
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let sorted = values.into_iter().sorted_by(f64::total_cmp).collect_vec();
    (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2.0
}
