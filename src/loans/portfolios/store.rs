//! Reading holdings, and reading and writing the sums that are kept.

use chrono::NaiveDate;
use futures_util::TryStreamExt;
use itertools::{Itertools, izip};
use sqlx::{PgConnection, QueryBuilder};

use super::{Holding, Key, Owed, Sums, Tallies, Tally};
use crate::{
    ids::PartyId,
    infra::postgres::column,
    money::{Currency, Minor},
};

/// A statement takes 65,535 values at most.
const SAVED_AT_ONCE: usize = 1_000;

/// Until the transaction ends, each statement is planned for its values: one investor has ten
/// loans, and another fifty thousand.
pub async fn plan_anew(tx: &mut PgConnection) -> sqlx::Result<()> {
    sqlx::query!("SET LOCAL plan_cache_mode = force_custom_plan").execute(tx).await.map(drop)
}

/// Goes through all of an investor's loans.
pub async fn counted(tx: &mut PgConnection, investor: PartyId) -> sqlx::Result<Tallies> {
    plan_anew(tx).await?;
    let mut rows = sqlx::query!(
        r#"SELECT currency, i.principal AS invested, principal_received, interest_received,
               written_off_at IS NOT NULL AS "written_off!", l.principal AS loan_principal, servicing_fee,
               paid_out_on, expected_on, expected, expected_interest, i.principal + coalesce(principal_offset, 0) AS "stake!"
           FROM investments i LEFT JOIN traded_positions USING (listing_id, investor_id)
           JOIN loans l USING (listing_id) WHERE investor_id = $1"#,
        investor as _
    )
    .fetch(tx);
    let mut tallies = Tallies::new();
    while let Some(row) = rows.try_next().await? {
        let holding = Holding {
            investor_id: investor,
            currency: row.currency,
            sums: Sums::of_loan(
                row.invested,
                row.principal_received,
                row.interest_received,
                row.written_off,
            ),
            stake: row.stake,
            loan_principal: row.loan_principal,
            servicing_fee: row.servicing_fee,
            paid_out_on: row.paid_out_on,
            expected_on: &row.expected_on,
            expected: &row.expected,
            expected_interest: &row.expected_interest,
        };
        tallies.entry(holding.key()).or_default().add(&holding);
    }
    Ok(tallies)
}

/// Those of `investors` who are large, sorted, and whether each is in many loans.
pub async fn lock_large(
    tx: &mut PgConnection,
    investors: &[PartyId],
) -> sqlx::Result<Vec<(PartyId, bool)>> {
    // On its own, so that the query begins after any wait for `add_large_investor`.
    sqlx::query!("LOCK large_investors IN ROW SHARE MODE").execute(&mut *tx).await?;
    sqlx::query!(
        "SELECT investor_id, is_in_many_loans FROM large_investors WHERE investor_id = ANY($1) ORDER BY 1 FOR NO KEY UPDATE",
        investors as _
    )
    .map(|row| (row.investor_id, row.is_in_many_loans))
    .fetch_all(tx)
    .await
}

/// False if their sums are kept already. Fails while a loan is being changed, and no change of a loan
/// commits until the transaction ends.
pub async fn add_large_investor(
    tx: &mut PgConnection,
    investor: PartyId,
    is_in_many_loans: bool,
) -> sqlx::Result<bool> {
    // A waiting lock would hold every other loan up behind one long payout.
    sqlx::query!("LOCK large_investors IN EXCLUSIVE MODE NOWAIT").execute(&mut *tx).await?;
    // One who is now in many loans too starts afresh.
    sqlx::query!(
        "DELETE FROM large_investors WHERE investor_id = $1 AND $2 AND NOT is_in_many_loans",
        investor as _,
        is_in_many_loans
    )
    .execute(&mut *tx)
    .await?;
    let added = sqlx::query!(
        "INSERT INTO large_investors VALUES ($1, $2) ON CONFLICT DO NOTHING",
        investor as _,
        is_in_many_loans
    );
    Ok(added.execute(tx).await?.rows_affected() > 0)
}

pub async fn investors_in_many_loans(db: &mut PgConnection) -> sqlx::Result<Vec<PartyId>> {
    sqlx::query_scalar!("SELECT investor_id FROM large_investors WHERE is_in_many_loans ORDER BY 1")
        .fetch_all(db)
        .await
}

struct Row {
    investor_id: PartyId,
    currency: Currency,
    day: i32,
    loans: i64,
    invested: Minor,
    principal_received: Minor,
    interest_received: Minor,
    losses: Minor,
    due_on: Vec<NaiveDate>,
    principal: Vec<Minor>,
    interest: Vec<Minor>,
    at_risk: Vec<Minor>,
}

impl Row {
    fn into_tally(self) -> (Key, Tally) {
        let Self {
            investor_id,
            currency,
            day,
            invested,
            principal_received,
            interest_received,
            losses,
            ..
        } = self;
        let sums = Sums { invested, principal_received, interest_received, losses };
        let owed = izip!(self.principal, self.interest, self.at_risk)
            .map(|(principal, interest, at_risk)| Owed { principal, interest, at_risk });
        let owed = self.due_on.into_iter().zip(owed).collect();
        (Key { investor_id, currency, day }, Tally { loans: self.loans, sums, owed })
    }
}

/// Nothing, unless the investor is in many loans.
pub async fn kept(db: &mut PgConnection, investor: PartyId) -> sqlx::Result<Tallies> {
    let rows =
        sqlx::query_as!(Row, "SELECT * FROM portfolio_sums WHERE investor_id = $1", investor as _);
    rows.fetch(db).map_ok(Row::into_tally).try_collect().await
}

pub async fn kept_under(db: &mut PgConnection, keys: &[Key]) -> sqlx::Result<Tallies> {
    sqlx::query_as!(
        Row,
        "SELECT s.* FROM unnest($1::bigint[], $2::text[], $3::int[]) AS k (investor_id, currency, day)
         JOIN portfolio_sums s USING (investor_id, currency, day)",
        column(keys, |key| key.investor_id) as _,
        column(keys, |key| key.currency) as _,
        &column(keys, |key| key.day)
    )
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
