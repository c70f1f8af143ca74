//! The secondary market: investors offer positions, others buy them, and staff transfer them.
//!
//! Nothing is matched automatically. Each action is one transaction under the loan's lock, and
//! `loans` stores the trade that follows from it. `docs/market.md` has the rules.

pub mod browse;
mod http;
mod offer;
pub mod offering;
mod purchases;
pub mod terms;
pub mod trade_list;
pub mod transfers;
pub mod view;
pub mod yields;

pub use http::routes;
