//! Two formats may date one payment differently, or one may show a batch that the other splits.
//! Such lines are not twins. But the later file then lacks a line that the earlier one had.

use foldhash::{HashMap, HashSet};
use sqlx::PgConnection;

use super::{
    lines::{LineId, NewLine},
    references,
};

/// Makes a party's new money in wait, if a file of another format has shown money in for that party
/// in the period of `statements`, and that line is not among their `twins`.
pub async fn note_doubts(
    tx: &mut PgConnection,
    statements: &[i64],
    twins: &HashSet<LineId>,
    lines: &mut [NewLine<'_>],
) -> sqlx::Result<()> {
    let earlier = sqlx::query!(
        "SELECT l.id, l.account_id, p.reference_number
         FROM (
             SELECT account_id, format, min(first_day) AS first_day, max(last_day) AS last_day, bool_and(goes_on) AS goes_on
             FROM statements WHERE id = ANY($1) GROUP BY 1, 2
         ) file
         JOIN statements s ON s.account_id = file.account_id AND s.format <> file.format
             AND s.last_day >= file.first_day AND s.first_day <= file.last_day
         JOIN statement_lines l ON l.statement_id = s.id AND l.booked_on >= s.first_day
         JOIN statement_matches m ON m.line_id = l.id AND m.kind = 'deposit'
         JOIN deposits d ON d.id = m.item_id
         JOIN parties p ON p.id = d.party_id
         WHERE CASE WHEN s.closing IS NULL THEN l.booked_on BETWEEN file.first_day AND file.last_day ELSE NOT file.goes_on END
         ORDER BY l.booked_on, l.id",
        statements
    );
    let lacked: HashMap<_, _> = (earlier.fetch_all(tx).await?.into_iter())
        .filter(|line| !twins.contains(&line.id))
        .map(|line| ((line.account_id, line.reference_number), line.id))
        .collect();
    if lacked.is_empty() {
        return Ok(());
    }
    for new in lines.iter_mut().filter(|new| new.line.amount > 0 && new.note.is_none()) {
        let parties = references::parties(new.line.texts());
        new.note = parties.into_iter().find_map(|party| lacked.get(&(new.account, party))).map(|line| {
            format!(
                "It may be {line} on another day or in a batch: a file of another format has that payment of the party, and this file lacks it. If so, void this line."
            )
            .into()
        });
    }
    Ok(())
}
