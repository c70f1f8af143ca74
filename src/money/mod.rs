//! Amounts, currencies and rates. Inside Fullbook an amount is a whole number of minor units;
//! decimals are used only for input and output.

mod amount;
mod balances;
mod currency;
mod percent;
mod premium;

use std::fmt;

pub use amount::{Amount, AmountError};
pub use balances::{BalanceError, Balances};
pub use currency::{Currency, UnknownCurrency};
pub use percent::Percent;
pub use premium::Premium;

/// A number of a currency's smallest unit: cents, yen, fils.
pub type Minor = i64;

/// The largest single amount. It leaves room in 64 bits for 40 years of interest at 1,000%.
pub const MAX_AMOUNT: Minor = 1_000_000_000_000_000;

/// An amount with its currency, for output. It prints with the currency's number of decimals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Money {
    pub currency: Currency,
    pub minor: Minor,
}

impl fmt::Display for Money {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.currency.to_major(self.minor).fmt(f)
    }
}

impl serde::Serialize for Money {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

crate::text::string_schema!(
    Money,
    "An amount in major units, with its currency's decimals.",
    r"^-?[0-9]+(\.[0-9]+)?$",
    "250.00"
);
