//! What investors read about their own money: bids, portfolio and statement. Nothing here writes.

pub mod bids;
mod http;
pub mod portfolio;
pub mod statement;

pub use http::routes;
