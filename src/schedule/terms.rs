//! The terms that decide a schedule.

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
