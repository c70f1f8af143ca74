use std::{fmt, str::FromStr};

use rust_decimal::Decimal;

use super::Percent;
use crate::text;

/// What a buyer pays above face value, in percent. Below zero it is a discount.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, sqlx::Type)]
#[sqlx(transparent)]
pub struct Premium(Decimal);

impl Premium {
    pub const MIN: Self = Self(Decimal::from_parts(100, 0, 0, true, 0));
    pub const MAX: Self = Self(Decimal::ONE_THOUSAND);

    pub fn value(self) -> Decimal {
        self.0
    }
}

impl FromStr for Premium {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some(discount) = text.strip_prefix('-') else {
            return Ok(Self(text.parse::<Percent>()?.value()));
        };
        match discount.parse::<Percent>()?.value() {
            discount if discount > Decimal::ONE_HUNDRED => Err("must be at least -100".into()),
            zero if zero.is_zero() => Ok(Self(zero)),
            discount => Ok(Self(-discount)),
        }
    }
}

impl fmt::Display for Premium {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl serde::Serialize for Premium {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for Premium {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        text::parse_string(deserializer, "a percent string in quotes, such as \"-1.5\"")
    }
}

text::string_schema!(
    Premium,
    "A percentage of the principal, from -100 to 1000. Below zero it is a discount.",
    r"^-?[0-9]{1,4}(\.[0-9]{1,4})?$",
    "-1.5"
);
