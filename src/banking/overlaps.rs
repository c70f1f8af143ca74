//! Two files may date one payment differently, or one may show a batch that the other splits.
//! Such lines are not twins. But the later file then lacks a line that the earlier one had.

use foldhash::HashSet;
use itertools::Itertools;
use sqlx::PgConnection;

use super::{
    lines::{LineId, NewLine},
    references,
};

/// How far a payment's value date can lie from its booking date.
const MOST_DAYS_APART: i32 = 7;

/// Makes a party's new money in wait, if it may be a line of an overlapping file that is not among
/// the `twins` of `statements`.
pub async fn note_doubts(
    tx: &mut PgConnection,
    statements: &[i64],
    twins: &HashSet<LineId>,
    lines: &mut [NewLine<'_>],
) -> sqlx::Result<()> {
    let amounts =
        lines.iter().map(|new| new.line.amount).filter(|it| *it > 0).unique().collect_vec();
    // MT940 and camt.053 each date a payment in one way, but a bank's CSV exports can differ.
    let mut lacked = sqlx::query!(
        r#"SELECT l.id, l.account_id, l.booked_on, l.amount, p.reference_number, s.first_day, s.last_day,
             is_covered AS "is_covered!", is_covered AND s.format <> file.format AS "may_be_in_batch!"
         FROM (
             SELECT account_id, format, min(first_day) AS first_day, max(last_day) AS last_day, bool_and(goes_on) AS goes_on
             FROM statements WHERE id = ANY($1) GROUP BY 1, 2
         ) file
         JOIN statements s ON s.account_id = file.account_id AND (s.format <> file.format OR s.format = 'csv')
             AND s.last_day >= file.first_day AND s.first_day <= file.last_day AND s.id <> ALL($1)
             AND (s.closing IS NULL OR NOT file.goes_on)
         JOIN statement_lines l ON l.statement_id = s.id AND l.booked_on >= s.first_day
         CROSS JOIN LATERAL (
             SELECT l.booked_on BETWEEN file.first_day AND file.last_day OR s.closing IS NOT NULL AND s.format <> file.format
         ) AS c (is_covered)
         JOIN statement_matches m ON m.line_id = l.id AND m.kind = 'deposit'
         JOIN deposits d ON d.id = m.item_id
         JOIN parties p ON p.id = d.party_id
         WHERE is_covered AND s.format <> file.format
             OR l.amount = ANY($2) AND l.booked_on BETWEEN file.first_day - $3::int AND file.last_day + $3::int
         ORDER BY l.booked_on, l.id"#,
        statements,
        &amounts,
        MOST_DAYS_APART
    )
    .fetch_all(tx)
    .await?;
    lacked.retain(|line| !twins.contains(&line.id));
    // A line just outside the file's period is in doubt only if the files disagree about the days
    // that both hold: one of them lacks a line of the other.
    let days = lines.iter().map(|new| new.line.booked_on).unique().collect_vec();
    let mut periods = lacked.iter().map(|line| line.first_day..line.last_day).unique();
    let earlier_lacks_a_line = periods.any(|period| days.iter().any(|day| period.contains(day)));
    if !earlier_lacks_a_line && !lacked.iter().any(|line| line.is_covered) {
        return Ok(());
    }
    let lacked = (lacked.iter())
        .map(|it| {
            ((it.account_id, it.reference_number, (!it.may_be_in_batch).then_some(it.amount)), it)
        })
        .unique_by(|(key, line)| (*key, line.booked_on))
        .into_group_map();

    for new in lines.iter_mut().filter(|new| new.line.amount > 0 && new.note.is_none()) {
        let parties = references::parties(new.line.texts()).into_iter();
        let earlier = (parties.cartesian_product([Some(new.line.amount), None]))
            .filter_map(|(party, amount)| lacked.get(&(new.account, party, amount)))
            .flatten()
            .find(|earlier| earlier.may_be_in_batch || earlier.booked_on != new.line.booked_on);
        new.note = earlier.map(|earlier| {
            format!(
                "It may be {} on another day or in a batch: an earlier file has that payment of the party, and this file lacks it. If so, void this line.",
                earlier.id
            )
            .into()
        });
    }
    Ok(())
}
