//! The commands that go through whole tables or files.

use std::{fmt::Write, process::Stdio, time::Instant};

use anyhow::{Result, ensure};
use chrono::{TimeDelta, Utc};
use fullbook::parties::reference::PaymentReference;
use tempfile::NamedTempFile;

use crate::{database::Database, seed::History, stage::Stage};

pub struct Timed {
    pub command: &'static str,
    pub seconds: f64,
}

/// `reconcile` comes first, and so also proves the seeded data.
const COMMANDS: [&str; 8] = [
    "reconcile",
    "export bids",
    "export transfers",
    "export wallets",
    "export journal",
    "statements import FILE",
    "trial-balance",
    "close DAY",
];

pub async fn time(stage: &Stage, database: &Database, history: &History) -> Result<Vec<Timed>> {
    let file = NamedTempFile::new()?;
    std::fs::write(&file, bank_statement(database, history.parties / 10).await?)?;
    let day = (Utc::now() - TimeDelta::days(2)).date_naive();
    let mut timed = Vec::new();
    for command in COMMANDS {
        let arguments = command.split(' ').map(|word| match word {
            "FILE" => file.path().display().to_string(),
            "DAY" => day.to_string(),
            word => word.to_owned(),
        });
        // An export's gigabytes are thrown away, but the breaks of a reconciliation are wanted.
        let stdout = if command == "reconcile" { Stdio::piped() } else { Stdio::null() };
        let began = Instant::now();
        let output = stage
            .fullbook(database)
            .args(arguments)
            .stdout(stdout)
            .stderr(Stdio::inherit())
            .output()?;
        let seconds = began.elapsed().as_secs_f64();
        ensure!(
            output.status.success(),
            "{command} failed: {:.3000}",
            String::from_utf8_lossy(&output.stdout)
        );
        eprintln!("{command}: {seconds:.2} s");
        timed.push(Timed { command, seconds });
    }
    Ok(timed)
}

/// One payment from each of the given number of parties. One in ten has no reference.
async fn bank_statement(database: &Database, lines: usize) -> Result<String> {
    let references: Vec<PaymentReference> =
        sqlx::query_scalar("SELECT reference_number FROM parties ORDER BY id LIMIT $1")
            .bind(lines as i64)
            .fetch_all(&database.pool)
            .await?;
    let (mut csv, today) = ("date,amount,currency,reference\n".to_owned(), Utc::now().date_naive());
    for (line, reference) in references.iter().enumerate() {
        match line % 10 {
            0 => writeln!(csv, "{today},25.00,EUR,Top-up {line}")?,
            _ => writeln!(csv, "{today},25.00,EUR,{reference}")?,
        }
    }
    Ok(csv)
}
