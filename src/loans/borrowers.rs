//! How borrowers have kept to their loans.

use foldhash::HashMap;

use super::rules;
use crate::{ids::PartyId, infra::Context};

/// Numbers of loans. Those that are late are among those being repaid.
#[derive(Clone, Copy, Default)]
pub struct TrackRecord {
    pub repaying: i64,
    pub late: i64,
    pub repaid: i64,
    pub written_off: i64,
    pub most_days_past_due: i32,
}

/// Leaves out the parties that have never had a loan.
pub async fn track_records(
    context: &Context,
    borrowers: &[PartyId],
) -> sqlx::Result<HashMap<PartyId, TrackRecord>> {
    let today = context.today();
    let rows = sqlx::query!(
        r#"SELECT borrower_id, count(*) AS "loans!", count(next_due_on) AS "repaying!",
               count(*) FILTER (WHERE next_due_on < $2) AS "late!", count(written_off_at) AS "written_off!",
               min(next_due_on) AS oldest_due_on
           FROM loans WHERE borrower_id = ANY($1) GROUP BY 1"#,
        borrowers as _,
        today,
    );
    let records = rows.fetch_all(&context.db).await?.into_iter().map(|row| {
        let record = TrackRecord {
            repaying: row.repaying,
            late: row.late,
            repaid: row.loans - row.repaying - row.written_off,
            written_off: row.written_off,
            most_days_past_due: rules::days_past_due(row.oldest_due_on, today),
        };
        (row.borrower_id, record)
    });
    Ok(records.collect())
}
