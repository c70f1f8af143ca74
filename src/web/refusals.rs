//! The problem that each refusal of the ledger becomes.

use super::{Code, Problem};
use crate::{infra::WriteError, money::BalanceError};

impl From<BalanceError> for Problem {
    fn from(error: BalanceError) -> Self {
        match error {
            BalanceError::Overdrawn => Code::InsufficientFunds.into(),
            BalanceError::WalletClosed => Code::PartyErased.into(),
            BalanceError::Overflow => {
                Self::invalid("amount", "would make the wallet larger than it can be")
            }
        }
    }
}

impl<Refusal: Into<Self>> From<WriteError<Refusal>> for Problem {
    fn from(error: WriteError<Refusal>) -> Self {
        match error {
            WriteError::Refused(refusal) => refusal.into(),
            WriteError::Database(error) => error.into(),
        }
    }
}
