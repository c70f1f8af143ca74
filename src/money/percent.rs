use std::{fmt, str::FromStr};

use rust_decimal::Decimal;

use super::Amount;
use crate::text;

const MAX_PERCENT: i64 = 1_000;
const MAX_DECIMALS: u32 = 4;

/// A rate or a fee: `12.61` is 12.61%.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, sqlx::Type)]
#[sqlx(transparent)]
pub struct Percent(Decimal);

impl Percent {
    pub fn value(self) -> Decimal {
        self.0
    }

    /// Without trailing zeros.
    pub fn normalized(self) -> Self {
        Self(self.0.normalize())
    }
}

impl FromStr for Percent {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let value = text.parse::<Amount>().map_err(|error| error.to_string())?.major();
        if value > Decimal::from(MAX_PERCENT) {
            Err(format!("must be at most {MAX_PERCENT} percent"))
        } else if value.normalize().scale() > MAX_DECIMALS {
            Err(format!("must have at most {MAX_DECIMALS} decimals"))
        } else {
            // Drops only trailing zeros.
            Ok(Self(value.round_dp(MAX_DECIMALS)))
        }
    }
}

impl fmt::Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl serde::Serialize for Percent {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for Percent {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        text::parse_string(deserializer, "a percent string in quotes, such as \"12.61\"")
    }
}

text::string_schema!(
    Percent,
    "A percentage from 0 to 1000.",
    r"^[0-9]{1,4}(\.[0-9]{1,4})?$",
    "12.61"
);
