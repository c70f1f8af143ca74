//! Takes over a live book from four CSV files, whole or not at all. `docs/importing.md` is the manual.
//!
//! ```text
//! sheet, cells ─▶ party_rows, loan_rows ─▶ book ─────────────────▶ store
//! text to values  each row checked         each history replayed,  one transaction
//!                                          and the report
//! ```

mod book;
mod cells;
mod faults;
mod loan_rows;
mod party_rows;
mod report;
mod sheet;
mod store;

use std::path::Path;

use self::book::{Book, Existing};
pub use self::{
    report::{Outcome, Report},
    sheet::FileOptions,
};
use crate::{clock::Clock, infra::Context, web::Problem};

/// Is told the name of a step, how much of it is done, and how much there is.
pub type Progress<'a> = &'a (dyn Fn(&'static str, usize, usize) + Sync);

/// Checks the files by themselves, without a database.
pub fn check(folder: &Path, options: &FileOptions, progress: Progress) -> Report {
    Book::read(folder, options, Existing::default(), &Clock::default(), progress).1
}

pub async fn import(
    context: &Context,
    folder: &Path,
    options: &FileOptions,
    dry_run: bool,
    progress: Progress<'_>,
) -> Result<Report, Problem> {
    let mut tx = store::begin(context).await?;
    let existing = store::existing(&mut tx).await?;
    let (book, report) = Book::read(folder, options, existing, &context.clock, progress);
    if store::is_imported(&mut tx, book.digest).await? {
        return Ok(Report { outcome: Outcome::AlreadyImported, ..Report::default() });
    }
    if dry_run || report.outcome == Outcome::Refused {
        return Ok(report);
    }
    store::write(&mut tx, &book, &context.clock, progress).await?;
    tx.commit().await?;
    Ok(Report { outcome: Outcome::Imported, ..report })
}
