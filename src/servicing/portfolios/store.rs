//! Reading holdings, and reading and writing the sums that are kept.

use chrono::NaiveDate;
use futures_util::TryStreamExt;
use itertools::{Itertools, izip};
use sqlx::{AssertSqlSafe, PgConnection, QueryBuilder};

use super::{Holding, Key, Owed, Sums, Tallies, Tally};
use crate::{
    ids::{ListingId, PartyId},
    infra::postgres::column,
    money::Minor,
};

/// Of an investment `i`, joined with its loan.
pub const LOSSES: &str = "(i.principal - principal_received) * (written_off_at IS NOT NULL)::int";
/// A statement takes 65,535 values at most.
const SAVED_AT_ONCE: usize = 1_000;

fn select_holdings(rest: &str) -> AssertSqlSafe<String> {
    AssertSqlSafe(format!(
        "SELECT investor_id, currency, i.principal AS invested, principal_received, interest_received,
             {LOSSES} AS losses, l.principal AS loan_principal, servicing_fee, paid_out_on, next_due_on,
             expected, expected_interest
         FROM investments i JOIN loans l USING (listing_id) {rest}"
    ))
}

/// Goes through all of an investor's loans.
pub async fn counted(db: &mut PgConnection, investor: PartyId) -> sqlx::Result<Tallies> {
    // Planned anew each time: one investor has ten loans, and another fifty thousand.
    let query = sqlx::query_as(select_holdings("WHERE investor_id = $1")).persistent(false);
    let (mut holdings, mut tallies) = (query.bind(investor).fetch(db), Tallies::new());
    while let Some::<Holding>(holding) = holdings.try_next().await? {
        tallies.entry(holding.key()).or_default().add(&holding);
    }
    Ok(tallies)
}

/// The large investors' parts in a loan. Their sums stay locked, and nobody becomes large, until
/// the transaction ends.
pub async fn lock_large_holdings(
    tx: &mut PgConnection,
    loan: ListingId,
) -> sqlx::Result<Vec<Holding>> {
    // On its own, so that the query begins after any wait for `add_large_investor`.
    sqlx::query("LOCK large_investors IN ROW SHARE MODE").execute(&mut *tx).await?;
    sqlx::query_as(select_holdings(
        "JOIN large_investors USING (investor_id) WHERE listing_id = $1
         ORDER BY investor_id FOR NO KEY UPDATE OF large_investors",
    ))
    .bind(loan)
    .persistent(false)
    .fetch_all(tx)
    .await
}

/// False if they are one already. Fails while a loan is being changed, and no change of a loan
/// commits until the transaction ends.
pub async fn add_large_investor(tx: &mut PgConnection, investor: PartyId) -> sqlx::Result<bool> {
    // A waiting lock would hold every other loan up behind one long payout.
    sqlx::query("LOCK large_investors IN EXCLUSIVE MODE NOWAIT").execute(&mut *tx).await?;
    let added = sqlx::query("INSERT INTO large_investors VALUES ($1) ON CONFLICT DO NOTHING");
    Ok(added.bind(investor).execute(tx).await?.rows_affected() > 0)
}

pub async fn large_investors(db: &mut PgConnection) -> sqlx::Result<Vec<PartyId>> {
    sqlx::query_scalar("TABLE large_investors ORDER BY 1").fetch_all(db).await
}

#[derive(sqlx::FromRow)]
struct Row {
    #[sqlx(flatten)]
    key: Key,
    loans: i64,
    #[sqlx(flatten)]
    sums: Sums,
    due_on: Vec<NaiveDate>,
    principal: Vec<Minor>,
    interest: Vec<Minor>,
    at_risk: Vec<Minor>,
}

impl Row {
    fn into_tally(self) -> (Key, Tally) {
        let owed = izip!(self.principal, self.interest, self.at_risk)
            .map(|(principal, interest, at_risk)| Owed { principal, interest, at_risk });
        let owed = self.due_on.into_iter().zip(owed).collect();
        (self.key, Tally { loans: self.loans, sums: self.sums, owed })
    }
}

/// Nothing, unless the investor is large.
pub async fn kept(db: &mut PgConnection, investor: PartyId) -> sqlx::Result<Tallies> {
    let rows = sqlx::query_as("SELECT * FROM portfolio_sums WHERE investor_id = $1");
    rows.bind(investor).persistent(false).fetch(db).map_ok(Row::into_tally).try_collect().await
}

pub async fn kept_under(db: &mut PgConnection, keys: &[Key]) -> sqlx::Result<Tallies> {
    sqlx::query_as(
        "SELECT * FROM unnest($1::bigint[], $2::text[], $3::int[]) AS k (investor_id, currency, day)
         JOIN portfolio_sums USING (investor_id, currency, day)",
    )
    .bind(column(keys, |key| key.investor_id))
    .bind(column(keys, |key| key.currency))
    .bind(column(keys, |key| key.day))
    .persistent(false)
    .fetch(db)
    .map_ok(Row::into_tally)
    .try_collect()
    .await
}

pub async fn save(tx: &mut PgConnection, tallies: &Tallies) -> sqlx::Result<()> {
    for chunk in tallies.iter().collect_vec().chunks(SAVED_AT_ONCE) {
        let mut query = QueryBuilder::new("INSERT INTO portfolio_sums ");
        query.push_values(chunk, |mut row, (key, Tally { loans, sums, owed })| {
            let each = |part: fn(&Owed) -> Minor| owed.values().map(part).collect_vec();
            row.push_bind(key.investor_id).push_bind(key.currency).push_bind(key.day);
            row.push_bind(loans).push_bind(sums.invested).push_bind(sums.principal_received);
            row.push_bind(sums.interest_received).push_bind(sums.losses);
            row.push_bind(owed.keys().copied().collect_vec());
            row.push_bind(each(|owed| owed.principal)).push_bind(each(|owed| owed.interest));
            row.push_bind(each(|owed| owed.at_risk));
        });
        query.push(
            " ON CONFLICT (investor_id, currency, day) DO UPDATE SET loans = excluded.loans,
                 invested = excluded.invested, principal_received = excluded.principal_received,
                 interest_received = excluded.interest_received, losses = excluded.losses,
                 due_on = excluded.due_on, principal = excluded.principal, interest = excluded.interest,
                 at_risk = excluded.at_risk",
        );
        query.build().persistent(false).execute(&mut *tx).await?;
    }
    Ok(())
}
