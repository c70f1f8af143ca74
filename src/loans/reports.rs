//! Figures over the whole book, from the loans' rows.

use chrono::TimeDelta;
use itertools::Itertools;
use rust_decimal::Decimal;
use serde::Serialize;
use utoipa::ToSchema;

use super::rules::DAYS_TO_DEFAULT;
use crate::{
    infra::Context,
    listings::Grade,
    money::{Currency, Money},
    schedule,
};

/// The fewest days past due of each group of arrears.
const AGES: [i32; 6] = [0, 1, 31, 61, DAYS_TO_DEFAULT, 181];

/// The loans that were paid out in one year with one grade.
#[derive(Serialize, ToSchema)]
pub struct DefaultRate {
    pub year: i32,
    /// At payout.
    #[schema(required)]
    pub grade: Option<Grade>,
    pub loans: i64,
    /// Those that have ever been more than 90 days past due, or were written off.
    pub defaulted: i64,
    /// Percent, by number.
    #[schema(value_type = String, examples("2.50"))]
    pub default_rate: Decimal,
    /// One for each currency.
    pub by_amount: Vec<DefaultRateByAmount>,
}

#[derive(Serialize, ToSchema)]
pub struct DefaultRateByAmount {
    pub currency: Currency,
    pub lent: Money,
    /// What was lent in the loans that defaulted, whatever they have repaid.
    pub defaulted: Money,
    /// Percent.
    #[schema(value_type = String, examples("2.50"))]
    pub default_rate: Decimal,
}

/// By year, and then by grade.
pub async fn default_rates(context: &Context) -> sqlx::Result<Vec<DefaultRate>> {
    // `defaulted_on` is set by a worker, which may not have seen the loan today.
    let rows = sqlx::query!(
        r#"SELECT date_part('year', paid_out_on::timestamp)::int AS "year!", grade_at_payout AS "grade?: Grade", currency,
               count(*) AS "loans!", count(*) FILTER (WHERE has_defaulted) AS "defaulted!",
               sum(principal)::bigint AS "lent!",
               coalesce(sum(principal) FILTER (WHERE has_defaulted), 0)::bigint AS "lent_to_defaulted!"
           FROM loans, LATERAL (
               SELECT defaulted_on IS NOT NULL OR written_off_at IS NOT NULL OR next_due_on <= $1
           ) AS v (has_defaulted)
           GROUP BY 1, 2, 3 ORDER BY 1, 2 NULLS FIRST, 3"#,
        context.today() - TimeDelta::days(DAYS_TO_DEFAULT.into())
    )
    .fetch_all(&context.db)
    .await?;
    let groups = rows.chunk_by(|a, b| (a.year, &a.grade) == (b.year, &b.grade)).map(|group| {
        let loans = group.iter().map(|row| row.loans).sum();
        let defaulted = group.iter().map(|row| row.defaulted).sum();
        let by_amount = group.iter().map(|row| DefaultRateByAmount {
            currency: row.currency,
            lent: row.currency.money(row.lent),
            defaulted: row.currency.money(row.lent_to_defaulted),
            default_rate: percent(row.lent_to_defaulted, row.lent),
        });
        DefaultRate {
            year: group[0].year,
            grade: group[0].grade.clone(),
            loans,
            defaulted,
            default_rate: percent(defaulted, loans),
            by_amount: by_amount.collect(),
        }
    });
    Ok(groups.collect())
}

fn percent(part: i64, whole: i64) -> Decimal {
    Decimal::new(schedule::prorate(10_000, part, whole), 2)
}

/// The loans whose oldest unpaid instalment is between so many days past due.
#[derive(Serialize, ToSchema)]
pub struct ArrearsByAge {
    pub currency: Currency,
    pub min_days_past_due: i32,
    #[schema(required)]
    pub max_days_past_due: Option<i32>,
    pub loans: i64,
    pub principal_outstanding: Money,
    /// What is unpaid of their past-due instalments, without late interest and late fees.
    pub overdue: Money,
}

/// Every age of each currency that has a loan being repaid.
pub async fn arrears_by_age(context: &Context) -> sqlx::Result<Vec<ArrearsByAge>> {
    let rows = sqlx::query!(
        r#"SELECT currency, ($2::int[])[width_bucket(greatest($1::date - next_due_on, 0), $2)] AS "age!", count(*) AS "loans!",
               sum(principal - principal_paid)::bigint AS "outstanding!",
               coalesce(sum((SELECT sum(amount) FROM unnest(expected_on, expected) AS e (due_on, amount) WHERE due_on < $1))
                   FILTER (WHERE next_due_on < $1), 0)::bigint AS "overdue!"
           FROM loans WHERE next_due_on IS NOT NULL GROUP BY 1, 2 ORDER BY 1"#,
        context.today(),
        &AGES[..]
    )
    .fetch_all(&context.db)
    .await?;
    let currencies = rows.iter().map(|row| row.currency).dedup();
    let all = currencies.cartesian_product(AGES).map(|(currency, age)| {
        let row = rows.iter().find(|row| (row.currency, row.age) == (currency, age));
        ArrearsByAge {
            currency,
            min_days_past_due: age,
            max_days_past_due: AGES.iter().find(|next| **next > age).map(|next| next - 1),
            loans: row.map_or(0, |row| row.loans),
            principal_outstanding: currency.money(row.map_or(0, |row| row.outstanding)),
            overdue: currency.money(row.map_or(0, |row| row.overdue)),
        }
    });
    Ok(all.collect())
}
