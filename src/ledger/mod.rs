//! The one way that money moves. Each movement is an append-only transfer between two accounts,
//! written together with the balances that it changes. Nothing else writes `wallets`.
//!
//! To stay clear of deadlocks, a transaction locks listings, bids, large investors and wallets in
//! that order, each sorted.

mod posting;
mod transfer;

pub use posting::{Locking, Posting, Refused, WalletKey, post};
pub use transfer::{Account, Kind, Transfer};
