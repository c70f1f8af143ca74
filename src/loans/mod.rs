//! A loan from its payout to its end. Nothing else writes a loan's rows.
//!
//! A loan is its terms and an append-only journal. Every change takes the same three steps:
//!
//! ```text
//! loan::lock ─────────▶ rules::decide ─────────▶ apply
//! the listing's lock,   pure: the next entry,    the journal, the rows kept for speed, transfers
//! and the journal       or a refusal             and events, for many loans in one transaction
//! ```
//!
//! Accrued interest and late charges are worked out from the journal, and never posted day by day.

mod apply;
pub mod borrowers;
pub mod collection;
mod http;
pub mod imported;
pub mod investors;
pub mod list;
mod loan;
pub mod offers;
pub mod operations;
mod payout;
pub mod portfolios;
mod position;
pub mod preview;
mod refusals;
pub mod repayment_list;
pub mod repayment_view;
pub mod repayments;
pub mod reports;
pub mod reversals;
pub mod rules;
pub mod schedule_view;
mod sharing;
pub mod statement;
mod summary;
pub mod trade;
mod traded_loan;
pub mod verify;
mod verify_trades;
pub mod view;

pub use http::routes;
pub use loan::{EntryKind, PaidBy, RepaymentKind};
pub use payout::{allow_time_for_bids, start};
pub use traded_loan::TradedLoan;
