//! What investors read about their own money: bids, portfolio, statement and tax summary. Nothing here writes.

pub mod bids;
mod http;
pub mod listing_bids;
pub mod portfolio;
pub mod statement;
pub mod tax_summary;
pub mod xirr;

pub use http::routes;
