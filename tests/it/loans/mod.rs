//! A loan from its draft to its last repayment.

mod closing;
mod drafts;
mod histories;
mod payout;
mod repayments;
mod withdrawals;
