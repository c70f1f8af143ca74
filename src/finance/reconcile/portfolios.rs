//! Adds each large investor's loans up again, and compares that with the sums that are kept.

use itertools::Itertools;
use sqlx::PgConnection;

use super::{Break, BreakKind};
use crate::loans::portfolios::{self, Key, Tally};

/// One break for each investor whose sums differ.
pub async fn breaks(snapshot: &mut PgConnection) -> sqlx::Result<Vec<Break>> {
    let (mut breaks, nothing) = (Vec::new(), Tally::default());
    // Unlike the other checks, this one looks rows up by key.
    sqlx::raw_sql("SAVEPOINT by_key; SET LOCAL enable_nestloop = on")
        .execute(&mut *snapshot)
        .await?;
    for investor in portfolios::investors_in_many_loans(snapshot).await? {
        let counted = portfolios::counted(snapshot, investor).await?;
        let kept = portfolios::kept(snapshot, investor).await?;
        breaks.extend(counted.keys().merge(kept.keys()).dedup().find_map(|key| {
            let [counted, kept] = [&counted, &kept].map(|all| all.get(key).unwrap_or(&nothing));
            first_difference(key, counted, kept)
        }));
    }
    sqlx::raw_sql("ROLLBACK TO by_key").execute(snapshot).await?;
    Ok(breaks)
}

fn first_difference(key: &Key, counted: &Tally, kept: &Tally) -> Option<Break> {
    let subject = key.investor_id.to_string();
    let figure = |name: &str| format!("{name} as kept for day {}, against its loans", key.day);
    if counted.loans != kept.loans {
        let figures =
            [counted.loans, kept.loans, kept.loans - counted.loans].map(|n| n.to_string());
        let figure = figure("number of loans");
        return Some(Break::new(BreakKind::Portfolio, subject, figure, String::new(), figures));
    }
    let amounts = [counted, kept].map(Tally::amounts);
    amounts.iter().flat_map(|amounts| amounts.keys()).find_map(|name| {
        let [expected, found] =
            amounts.each_ref().map(|all| key.currency.money(all.get(name).copied().unwrap_or(0)));
        (expected != found)
            .then(|| Break::of_money(BreakKind::Portfolio, &subject, figure(name), expected, found))
    })
}
