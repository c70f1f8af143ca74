//! The one way that money moves. Each movement is an append-only transfer between two accounts,
//! written together with the balances that it changes. Nothing else writes `wallets`.
//!
//! A wallet has three balances: available, held and debt. Money that becomes available pays the
//! debt first, in the same posting, so a wallet never has both.
//!
//! To stay clear of deadlocks, a transaction locks listings, bids, large investors and wallets in
//! that order, each sorted.

mod account;
mod closing;
pub mod days;
mod posting;
mod rebuild;
mod transfer;

pub use account::WalletKey;
pub use closing::close_wallets;
pub use posting::{Locking, Posting, TakenBack, post};
pub use rebuild::{Rebuilt, rebuild_wallet};
pub use transfer::{Kind, TakeBack, Transfer};
