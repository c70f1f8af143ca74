//! Replays each loan's journal, and compares that with the rows that are stored.

use sqlx::PgConnection;

use super::{Break, BreakKind};
use crate::loans::verify::{self, Difference};

/// One break for each loan that differs.
pub async fn breaks(snapshot: &mut PgConnection) -> sqlx::Result<Vec<Break>> {
    let mut breaks = Vec::new();
    // Unlike most checks, this one looks rows up by key.
    sqlx::raw_sql("SAVEPOINT by_key; SET LOCAL enable_nestloop = on")
        .execute(&mut *snapshot)
        .await?;
    verify::differences(snapshot, |difference| breaks.push(to_break(difference))).await?;
    sqlx::raw_sql("ROLLBACK TO by_key").execute(snapshot).await?;
    Ok(breaks)
}

fn to_break(Difference { loan, figure, amounts }: Difference) -> Break {
    let kind = BreakKind::LoanJournal;
    match amounts {
        Some((replayed, stored)) => Break::of_money(kind, loan, figure, replayed, stored),
        // It counts figures that differ.
        None => Break::new(
            kind,
            loan.to_string(),
            figure,
            String::new(),
            ["0", "1", "1"].map(String::from),
        ),
    }
}
