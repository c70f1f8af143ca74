//! An investor's loans, added up: for each request or, for a *large* investor, once and then kept.
//!
//! Whatever changes a loan moves the kept sums of its large investors in the same transaction.
//! Their locks come after the listing's and before the wallets'.

mod store;
mod tally;

use std::{collections::BTreeMap, time::Duration};

use itertools::Itertools;
use sqlx::{Connection, PgConnection};
pub use store::{counted, kept, large_investors, plan_anew};
pub use tally::{Holding, Key, Owed, Sums, Tally};

use super::{loan::Loan, position::Position, rules::State, summary::Summary};
use crate::{
    ids::PartyId,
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
        let mut tx = db.begin().await?;
        tallies = counted(&mut tx, investor).await?;
        tx.commit().await?;
    }
    let mut by_currency = BTreeMap::<_, Tally>::new();
    for (key, tally) in tallies {
        by_currency.entry(key.currency).or_default().merge(tally);
    }
    Ok(by_currency)
}

/// How the changes of one transaction move the kept sums.
pub(super) struct SumsUpdate {
    /// Sorted.
    large: Vec<PartyId>,
    changes: Tallies,
}

impl SumsUpdate {
    /// Locks the sums of those `investors` who are large. Nobody becomes large until the
    /// transaction ends.
    pub async fn begin(tx: &mut PgConnection, investors: Vec<PartyId>) -> sqlx::Result<Self> {
        let investors = investors.into_iter().sorted_unstable().dedup().collect_vec();
        Ok(Self { large: store::lock_large(tx, &investors).await?, changes: Tallies::new() })
    }

    /// Takes a loan out as it was.
    pub fn remove(&mut self, loan: &Loan, state: &State, positions: &[Position]) {
        self.count(loan, state, positions, Tally::remove);
    }

    /// Puts a loan in as it is now.
    pub fn add(&mut self, loan: &Loan, state: &State, positions: &[Position]) {
        self.count(loan, state, positions, Tally::add);
    }

    fn count(
        &mut self,
        loan: &Loan,
        state: &State,
        positions: &[Position],
        count: fn(&mut Tally, &Holding),
    ) {
        let summary = Summary::of(state);
        for position in
            positions.iter().filter(|each| self.large.binary_search(&each.investor_id).is_ok())
        {
            let holding = Holding {
                investor_id: position.investor_id,
                currency: loan.currency,
                sums: Sums::of_loan(
                    position.principal,
                    position.principal_received,
                    position.interest_received,
                    state.write_off.is_some(),
                ),
                loan_principal: state.terms.schedule.principal,
                servicing_fee: state.terms.servicing_fee,
                paid_out_on: state.terms.paid_out_on,
                expected_on: &summary.expected_on,
                expected: &summary.expected,
                expected_interest: &summary.expected_interest,
            };
            count(self.changes.entry(holding.key()).or_default(), &holding);
        }
    }

    pub async fn save(self, tx: &mut PgConnection) -> sqlx::Result<()> {
        if self.changes.is_empty() {
            return Ok(());
        }
        let mut tallies =
            store::kept_under(tx, &self.changes.keys().copied().collect_vec()).await?;
        for (key, change) in self.changes {
            tallies.entry(key).or_default().merge(change);
        }
        store::save(tx, &tallies).await
    }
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
    store::plan_anew(&mut search).await?;
    let investors = sqlx::query_scalar!(
        r#"SELECT investor_id AS "investor!: PartyId" FROM investments GROUP BY 1 HAVING count(*) >= $1
           EXCEPT TABLE large_investors"#,
        loans
    )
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
