//! How late a loan is.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A loan is in default from this many days past due.
pub const DAYS_TO_DEFAULT: i32 = 91;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "loan_standing", rename_all = "snake_case")]
#[schema(as = LoanStanding)]
pub enum Standing {
    Current,
    /// From 1 to 90 days past due.
    Late,
    /// More than 90 days past due, or written off.
    Defaulted,
}

impl Standing {
    pub fn of(days_past_due: i32, written_off: bool) -> Self {
        match days_past_due {
            _ if written_off => Self::Defaulted,
            ..1 => Self::Current,
            1..DAYS_TO_DEFAULT => Self::Late,
            _ => Self::Defaulted,
        }
    }

    /// The fewest days past due that have this standing, and the most.
    pub fn days_past_due(self) -> (i32, Option<i32>) {
        match self {
            Self::Current => (0, Some(0)),
            Self::Late => (1, Some(DAYS_TO_DEFAULT - 1)),
            Self::Defaulted => (DAYS_TO_DEFAULT, None),
        }
    }
}

/// `next_due_on` is the date of the oldest instalment that is not paid in full.
pub fn days_past_due(next_due_on: Option<NaiveDate>, today: NaiveDate) -> i32 {
    next_due_on.map_or(0, |due_on| (today - due_on).num_days().max(0) as i32)
}
