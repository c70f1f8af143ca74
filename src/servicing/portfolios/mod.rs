//! An investor's loans, added up: for each request or, for a *large* investor, once and then kept.
//!
//! Whatever changes a loan moves the kept sums of its large investors in the same transaction.
//! Their locks come after the listing's and before the wallets'.

mod store;
mod tally;

use std::{collections::BTreeMap, time::Duration};

use itertools::Itertools;
use sqlx::PgConnection;
pub use store::{LOSSES, counted, kept, large_investors, lock_large_holdings};
pub use tally::{Holding, Key, Owed, Sums, Tally};

use crate::{
    ids::{ListingId, PartyId},
    infra::{
        Context, Tasks,
        postgres::{LOCK_NOT_AVAILABLE, allow_long_transaction, has_state},
    },
    money::Currency,
};

/// Fewer loans are added up in a few milliseconds, and their repayments need write no sums.
const LARGE_FROM: i64 = 1_000;
const LOOK_EVERY: Duration = Duration::from_secs(3_600);
const TRY_EVERY: Duration = Duration::from_millis(200);

pub type Tallies = BTreeMap<Key, Tally>;

/// One for each currency that the investor has lent in.
pub async fn of_investor(
    db: &mut PgConnection,
    investor: PartyId,
) -> sqlx::Result<BTreeMap<Currency, Tally>> {
    let mut tallies = kept(db, investor).await?;
    if tallies.is_empty() {
        tallies = counted(db, investor).await?;
    }
    let mut by_currency = BTreeMap::<_, Tally>::new();
    for (key, tally) in tallies {
        by_currency.entry(key.currency).or_default().merge(tally);
    }
    Ok(by_currency)
}

/// Carries a change of a loan into the kept sums. `before` is what [`lock_large_holdings`] gave
/// before the change, and nothing for a new loan.
pub(super) async fn follow(
    tx: &mut PgConnection,
    loan: ListingId,
    before: &[Holding],
) -> sqlx::Result<()> {
    let after = lock_large_holdings(tx, loan).await?;
    if after.is_empty() {
        return Ok(());
    }
    let keys = after.iter().map(Holding::key).collect_vec();
    let mut tallies = store::kept_under(tx, &keys).await?;
    before.iter().for_each(|holding| tallies.entry(holding.key()).or_default().remove(holding));
    after.iter().for_each(|holding| tallies.entry(holding.key()).or_default().add(holding));
    store::save(tx, &tallies).await
}

/// A worker's part.
pub fn spawn(tasks: &Tasks, context: &Context) {
    tasks.every("keep large portfolios", LOOK_EVERY, context, |context| async move {
        keep_sums_from(&context, LARGE_FROM).await
    });
}

/// Begins to keep the sums of each investor who has at least so many loans.
pub async fn keep_sums_from(context: &Context, loans: i64) -> sqlx::Result<()> {
    let mut search = context.db.begin().await?;
    allow_long_transaction(&mut search).await?;
    let investors: Vec<PartyId> = sqlx::query_scalar(
        "SELECT investor_id FROM investments GROUP BY 1 HAVING count(*) >= $1 EXCEPT TABLE large_investors",
    )
    .bind(loans)
    .persistent(false)
    .fetch_all(&mut *search)
    .await?;
    search.commit().await?;

    for investor in investors {
        while let Err(error) = keep_sums_of(context, investor).await {
            if !has_state(&error, &[LOCK_NOT_AVAILABLE]) {
                return Err(error);
            }
            tokio::time::sleep(TRY_EVERY).await;
        }
    }
    Ok(())
}

async fn keep_sums_of(context: &Context, investor: PartyId) -> sqlx::Result<()> {
    let mut tx = context.db.begin().await?;
    if store::add_large_investor(&mut tx, investor).await? {
        let tallies = counted(&mut tx, investor).await?;
        store::save(&mut tx, &tallies).await?;
    }
    tx.commit().await
}
