//! The platform's bank accounts, their statements, and what each line of a statement stands for.
//!
//! An [`import`] takes a file that has been [`read`] whole. `duplicates` drops the lines that an
//! earlier file brought, `matching` decides about the others, and `booking` writes the outcome.
//! Finance can [`assign`] what stays unmatched, and [`unassign`] any line.

pub mod accounts;
mod accounts_http;
pub mod assign;
pub mod awaited;
mod booking;
pub mod candidates;
pub mod deposit_list;
pub mod deposits;
mod deposits_http;
pub mod discard;
mod duplicates;
mod http;
pub mod import;
mod items;
pub mod layouts;
pub mod line_search;
pub mod lines;
mod lock;
mod matching;
pub mod merge;
mod opening_balance;
mod opening_deposits;
mod overlaps;
pub mod payment_search;
pub mod payout_batches;
pub mod read;
mod references;
pub mod reversals;
pub mod statement_list;
mod statements;
mod statements_http;
pub mod unassign;
pub mod upload;

pub use http::routes;
pub use items::ItemKind;
