//! Rules that bid for an investor on each matching listing that opens.
//!
//! A worker first stores a *wave* of automatic bids in `autoinvest_orders`: who bids how much.
//! Then it places them as any other bid, each under a key that depends only on its listing and
//! investor. So after a crash the same bids are placed again, and none is doubled.
//!
//! The next wave is planned once every bid has settled or is known to be pending. Caps and
//! reserves count a pending bid as accepted, so one that is parked holds up no other.

mod http;
mod plan;
pub mod rules;
mod terms;
mod tidy;
mod worker;

pub use http::routes;
pub use worker::{has_work, run, spawn_tidying};
