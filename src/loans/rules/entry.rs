//! What a journal holds: a loan's terms, and its entries.

use chrono::NaiveDate;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{ids::long_id, money::Minor, schedule};

long_id!(RepaymentId, "rep");

/// Fixed at the payout. Rates and the servicing fee are percentages.
#[derive(Clone, Copy, Debug)]
pub struct Terms {
    pub schedule: schedule::Terms,
    pub paid_out_on: NaiveDate,
    pub servicing_fee: Decimal,
    pub late_rate: Decimal,
    pub late_fee: Minor,
    pub grace_days: i32,
    /// Paid out by release 0.1.0. Its interest is that of its schedule until a payment names a
    /// [`Reduce`], or until it is rescheduled.
    pub fixed_interest: bool,
}

/// What paying more than is due does to the coming instalments.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type,
)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "reduce", rename_all = "snake_case")]
pub enum Reduce {
    /// They count as paid by that amount, in order. The last is whatever is then left.
    #[default]
    Next,
    /// They stay as large, and end sooner.
    Term,
    /// They are planned again from the principal that is left, over the same dates.
    Payment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NewPlan {
    /// From 1 to 480.
    pub term_months: i32,
    pub first_due_on: Option<NaiveDate>,
    pub annual_rate: Option<Decimal>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The day from which it counts.
    pub value_date: NaiveDate,
    pub action: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Payout,
    Repayment {
        id: RepaymentId,
        amount: Minor,
        /// `None` under release 0.1.0, where a payment filled instalments in order, due or not.
        reduce: Option<Reduce>,
    },
    Reversal(RepaymentId),
    Reschedule(NewPlan),
    WriteOff,
    /// An import counts this much more principal as paid, or less if it is below zero.
    Adjustment {
        id: RepaymentId,
        principal: Minor,
    },
}
