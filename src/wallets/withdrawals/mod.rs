//! Money on its way from a wallet to its party's bank.

mod request;
pub mod status;
pub mod waiting;
mod withdrawal;

pub use request::{NewWithdrawal, request};
pub use withdrawal::{
    HoldReason, PayoutBatchId, Withdrawal, WithdrawalId, WithdrawalStatus, find_all, get, lock,
    newest,
};
