//! A loan from its payout to its last repayment.
//!
//! Whatever changes a loan locks its listing first, so its payments happen one after another.

mod distribution;
mod http;
pub mod loans;
mod plan;
pub mod portfolios;
pub mod preview;
pub mod repayments;
mod store;
pub mod timetable;

pub use http::routes;
pub use store::allow_time_for_bids;
