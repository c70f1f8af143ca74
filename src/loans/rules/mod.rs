//! The rules of a loan. Pure: no clock, no database, no HTTP. `docs/loans.md` says them in words.
//!
//! A [`Journal`] is a loan's terms and its entries. Replaying it gives a [`State`], from which
//! every figure is read. [`decide`] turns a request into the next entry, or refuses it.

mod adjustment;
mod amounts;
mod decide;
mod entry;
mod figures;
mod instalment;
mod journal;
mod lateness;
mod payment;
mod plan;
mod price;
mod standing;
mod state;
#[cfg(test)]
mod tests;

pub use amounts::{Paid, Split};
pub use decide::{Refusal, Request, decide};
pub use entry::{Action, Entry, NewPlan, Reduce, RepaymentId, Terms};
pub use figures::Status;
pub use instalment::Instalment;
pub use journal::Journal;
pub use price::Price;
pub use standing::{DAYS_TO_DEFAULT, Standing, days_past_due};
pub use state::{State, WriteOff};
