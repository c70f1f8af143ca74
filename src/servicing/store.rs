//! Reading and writing a loan's instalments and investments.
//!
//! Many rows are changed by upsert, which goes through the primary key for each. The planner knows
//! nothing of a new loan's rows, and may choose a quadratic join for an `UPDATE … FROM`.

use chrono::NaiveDate;
use sqlx::PgConnection;

use super::plan::{Due, Plan};
use crate::{
    ids::{ListingId, PartyId},
    infra::postgres::{allow_long_transaction, column},
    money::Minor,
};

#[derive(Clone, Copy, Debug, sqlx::FromRow)]
pub struct Investment {
    pub investor_id: PartyId,
    pub principal: Minor,
    pub principal_received: Minor,
    pub interest_received: Minor,
}

/// Lifts the time limits of a transaction that goes through all bids or investors of a very large
/// listing. Other listings keep them, because they free the locks of a frozen node.
pub async fn allow_time_for_bids(tx: &mut PgConnection, id: ListingId) -> sqlx::Result<()> {
    let beyond =
        sqlx::query("SELECT FROM bids WHERE listing_id = $1 ORDER BY suffix OFFSET 200000 LIMIT 1")
            .bind(id)
            .fetch_optional(&mut *tx)
            .await?;
    if beyond.is_some() { allow_long_transaction(tx).await } else { Ok(()) }
}

pub async fn plan(db: &mut PgConnection, id: ListingId) -> sqlx::Result<Plan> {
    let paid_out_on: NaiveDate =
        sqlx::query_scalar("SELECT paid_out_on FROM loans WHERE listing_id = $1")
            .bind(id)
            .fetch_one(&mut *db)
            .await?;
    let instalments =
        sqlx::query_as("SELECT * FROM instalments WHERE listing_id = $1 ORDER BY number")
            .bind(id)
            .fetch_all(db)
            .await?;
    Ok(Plan { paid_out_on, instalments })
}

/// Writes the instalments that have changed, and their sums on the loan.
pub async fn save_plan(tx: &mut PgConnection, id: ListingId, plan: &Plan) -> sqlx::Result<()> {
    let all = &plan.instalments;
    sqlx::query(
        "INSERT INTO instalments AS old (listing_id, number, due_on, principal, interest, principal_paid,
             interest_paid, interest_waived, paid_on)
         SELECT $1, * FROM unnest($2::int[], $3::date[], $4::bigint[], $5::bigint[], $6::bigint[],
             $7::bigint[], $8::bigint[], $9::date[])
         ON CONFLICT (listing_id, number) DO UPDATE SET principal_paid = excluded.principal_paid,
             interest_paid = excluded.interest_paid, interest_waived = excluded.interest_waived,
             paid_on = excluded.paid_on
         WHERE old IS DISTINCT FROM excluded",
    )
    .bind(id)
    .bind(column(all, |due| due.number))
    .bind(column(all, |due| due.due_on))
    .bind(column(all, |due| due.principal))
    .bind(column(all, |due| due.interest))
    .bind(column(all, |due| due.principal_paid))
    .bind(column(all, |due| due.interest_paid))
    .bind(column(all, |due| due.interest_waived))
    .bind(column(all, |due| due.paid_on))
    .execute(&mut *tx)
    .await?;

    let sum = |part: fn(&Due) -> Minor| all.iter().map(part).sum::<Minor>();
    sqlx::query(
        "UPDATE loans SET interest = $2, principal_paid = $3, interest_paid = $4,
             next_due_on = CASE WHEN written_off_at IS NULL THEN $5 END,
             expected = CASE WHEN written_off_at IS NULL THEN $6 ELSE '{}' END,
             expected_interest = CASE WHEN written_off_at IS NULL THEN $7 ELSE '{}' END
         WHERE listing_id = $1",
    )
    .bind(id)
    .bind(sum(|due| due.interest - due.interest_waived))
    .bind(sum(|due| due.principal_paid))
    .bind(sum(|due| due.interest_paid))
    .bind(plan.unpaid().first().map(|due| due.due_on))
    .bind(column(plan.unpaid(), |due| due.owed().total()))
    .bind(column(plan.unpaid(), |due| due.owed().interest))
    .execute(tx)
    .await?;
    Ok(())
}

pub async fn investments(tx: &mut PgConnection, id: ListingId) -> sqlx::Result<Vec<Investment>> {
    sqlx::query_as(
        "SELECT investor_id, principal, principal_received, interest_received FROM investments
         WHERE listing_id = $1 ORDER BY investor_id",
    )
    .bind(id)
    .fetch_all(tx)
    .await
}

pub async fn save_investments(
    tx: &mut PgConnection,
    id: ListingId,
    investments: &[Investment],
) -> sqlx::Result<()> {
    sqlx::query(
        "INSERT INTO investments (listing_id, investor_id, principal, principal_received, interest_received, paid_out_at)
         SELECT $1, unnest($2::bigint[]), unnest($3::bigint[]), unnest($4::bigint[]), unnest($5::bigint[]),
             (SELECT paid_out_at FROM loans WHERE listing_id = $1)
         ON CONFLICT (listing_id, investor_id) DO UPDATE SET principal_received = excluded.principal_received,
             interest_received = excluded.interest_received",
    )
    .bind(id)
    .bind(column(investments, |each| each.investor_id))
    .bind(column(investments, |each| each.principal))
    .bind(column(investments, |each| each.principal_received))
    .bind(column(investments, |each| each.interest_received))
    .execute(tx)
    .await?;
    Ok(())
}
