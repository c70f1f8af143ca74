//! The arithmetic of a loan. Pure: no clock, no database, no floats.

mod terms;

pub use terms::{Repayment, Rounding};
