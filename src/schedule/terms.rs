//! The terms that decide a schedule.

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// How a loan's principal comes back.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type,
)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "repayment", rename_all = "snake_case")]
pub enum Repayment {
    /// Equal monthly payments.
    #[default]
    Annuity,
    /// The same principal each month, plus interest on what is outstanding.
    EqualPrincipal,
    /// Interest each month; the principal comes last.
    InterestOnly,
    /// One instalment at the end, with simple interest.
    Bullet,
}

/// How an annuity's instalment is rounded to a minor unit.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type,
)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "rounding", rename_all = "snake_case")]
pub enum Rounding {
    /// Halves go up.
    #[default]
    Nearest,
    Up,
}

/// What a schedule is built from. Callers check the ranges at the edge.
#[derive(Clone, Copy, Debug)]
pub struct Terms {
    /// Minor units, at most 10^15.
    pub principal: i64,
    /// Percent a year, from 0 to 1,000, with at most four decimals.
    pub annual_rate: Decimal,
    /// From 1 to 480.
    pub months: u32,
    pub repayment: Repayment,
    pub rounding: Rounding,
}
