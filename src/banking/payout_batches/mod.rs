//! Pays many withdrawals with one file for the bank.
//!
//! One finance key makes a `draft` of the withdrawals that wait. Another must `release` it, which
//! makes them `sent`; only then is there a `file`. The bank's statement pays them, each by its own
//! line or all by one of the `sums`. Every change of a batch holds the statements' exclusive lock.

pub mod batch;
pub mod draft;
pub mod file;
mod http;
mod pain001;
pub mod release;
pub(super) mod sums;

pub use http::{routes, send_file};
