//! Rules that bid for an investor on each matching listing that opens.
//!
//! A worker first writes down its *orders*: who bids how much. Then it places them as any other
//! bid, each under a key that depends on nothing but its listing and investor. So after a crash
//! the same orders are placed again, and none makes a second bid. No orders are planned until all
//! earlier ones have settled, so caps and reserves are judged on balances that include them.

mod http;
mod plan;
pub mod rules;
mod terms;
mod worker;

pub use http::routes;
pub use worker::spawn;
