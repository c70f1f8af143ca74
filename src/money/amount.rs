use std::str::FromStr;

use rust_decimal::Decimal;

use super::{Currency, MAX_AMOUNT, Minor, Money};
use crate::text;

/// Fewer digits than `Decimal` holds, so that parsing never rounds.
const MAX_DIGITS: usize = 28;

/// An amount from a request, in major units, before its currency is known. Never negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Amount(Decimal);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum AmountError {
    #[error("must be plain digits with an optional decimal point, such as \"1250.50\"")]
    NotPlain,
    #[error("must not be negative")]
    Negative,
    #[error("must be greater than zero")]
    Zero,
    #[error("has too many digits: at most {MAX_DIGITS}")]
    TooLong,
    #[error("has too many decimals: {0} has {decimals}", decimals = .0.decimals())]
    TooPrecise(Currency),
    #[error("is too large: at most {limit} {0}", limit = .0.money(MAX_AMOUNT))]
    TooLarge(Currency),
}

impl Amount {
    pub fn major(self) -> Decimal {
        self.0
    }

    /// The amount in minor units: exact, above zero and within the limit.
    pub fn in_currency(self, currency: Currency) -> Result<Minor, AmountError> {
        match currency.to_minor(self.0)? {
            0 => Err(AmountError::Zero),
            minor if minor > MAX_AMOUNT => Err(AmountError::TooLarge(currency)),
            minor => Ok(minor),
        }
    }
}

impl Currency {
    /// Converts exactly, keeping the sign, or says why it cannot.
    pub fn to_minor(self, major: Decimal) -> Result<Minor, AmountError> {
        let major = major.normalize();
        let missing_decimals =
            (self.decimals().checked_sub(major.scale())).ok_or(AmountError::TooPrecise(self))?;
        Minor::try_from(major.mantissa() * 10_i128.pow(missing_decimals))
            .map_err(|_| AmountError::TooLarge(self))
    }
}

impl From<Money> for Amount {
    fn from(money: Money) -> Self {
        Self(money.currency.to_major(money.minor.max(0)))
    }
}

impl FromStr for Amount {
    type Err = AmountError;

    /// Stricter than `Decimal`, which takes `1e3` and `1_000`.
    fn from_str(text: &str) -> Result<Self, AmountError> {
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit());
        if !unsigned.splitn(2, '.').all(is_digits) {
            Err(AmountError::NotPlain)
        } else if unsigned != text {
            Err(AmountError::Negative)
        } else if text.bytes().filter(u8::is_ascii_digit).count() > MAX_DIGITS {
            Err(AmountError::TooLong)
        } else {
            (Decimal::from_str_exact(text).map(Self)).map_err(|_| AmountError::TooLong)
        }
    }
}

impl<'de> serde::Deserialize<'de> for Amount {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        text::parse_string(deserializer, "a decimal string in quotes, such as \"250.00\"")
    }
}

text::string_schema!(
    Amount,
    "An amount in major units, with no more decimals than its currency has.",
    r"^[0-9]{1,16}(\.[0-9]{1,4})?$",
    "250.00"
);

#[cfg(test)]
mod tests {
    use super::*;

    fn minor(text: &str, currency: &str) -> Result<Minor, AmountError> {
        text.parse::<Amount>()?.in_currency(currency.parse().unwrap())
    }

    #[test]
    fn amounts_convert_exactly_and_come_back_with_the_currencys_decimals() {
        for (text, currency, expected, shown) in [
            ("250", "EUR", 25_000, "250.00"),
            ("0.5", "EUR", 50, "0.50"),
            ("10.500", "EUR", 1_050, "10.50"),
            ("1000", "JPY", 1_000, "1000"),
            ("1.234", "KWD", 1_234, "1.234"),
        ] {
            assert_eq!(minor(text, currency), Ok(expected));
            let currency: Currency = currency.parse().unwrap();
            assert_eq!(currency.money(expected).to_string(), shown);
        }
    }

    #[test]
    fn nothing_is_guessed_or_rounded() {
        let euro = "EUR".parse().unwrap();
        for text in ["", ".5", "5.", "1.2.3", "+1", " 1", "1e3", "1_000", "1,000", "١"] {
            assert_eq!(minor(text, "EUR"), Err(AmountError::NotPlain), "{text}");
        }
        assert_eq!(minor("10.001", "EUR"), Err(AmountError::TooPrecise(euro)));
        assert_eq!(minor(&"9".repeat(28), "EUR"), Err(AmountError::TooLarge(euro)));
        assert_eq!(minor(&"9".repeat(29), "EUR"), Err(AmountError::TooLong));
    }
}
