//! The rules that a wallet's balances keep.

use super::Minor;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Balances {
    pub available: Minor,
    pub held: Minor,
    pub debt: Minor,
}

/// Why the ledger refuses a transfer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BalanceError {
    Overdrawn,
    Overflow,
    /// Its party has been erased.
    WalletClosed,
}

impl Balances {
    /// No balance goes below zero.
    pub fn changed_by(self, change: Self) -> Result<Self, BalanceError> {
        let add = |balance: Minor, change| match balance.checked_add(change) {
            None => Err(BalanceError::Overflow),
            Some(..0) => Err(BalanceError::Overdrawn),
            Some(sum) => Ok(sum),
        };
        let (available, held) =
            (add(self.available, change.available)?, add(self.held, change.held)?);
        // So that a hold can always be released.
        add(available, held)?;
        Ok(Self { available, held, debt: add(self.debt, change.debt)? })
    }
}
