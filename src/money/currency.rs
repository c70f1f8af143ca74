use std::{fmt, str::FromStr};

use iso_currency::IntoEnumIterator;
use rust_decimal::Decimal;
use sqlx::{
    Postgres,
    encode::IsNull,
    error::BoxDynError,
    postgres::{PgArgumentBuffer, PgHasArrayType, PgTypeInfo, PgValueRef},
};

use super::{Minor, Money};
use crate::text;

/// An ISO 4217 currency that has a minor unit. Gold and the like have none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Currency(iso_currency::Currency);

#[derive(Debug, thiserror::Error)]
#[error("must be the ISO 4217 code of a currency with a minor unit, such as \"EUR\"")]
pub struct UnknownCurrency;

impl Currency {
    pub fn all() -> impl Iterator<Item = Self> {
        iso_currency::Currency::iter().filter_map(Self::from_iso)
    }

    fn from_iso(iso: iso_currency::Currency) -> Option<Self> {
        iso.exponent().map(|_| Self(iso))
    }

    pub fn code(self) -> &'static str {
        self.0.code()
    }

    pub fn decimals(self) -> u32 {
        self.0.exponent().map_or(0, u32::from)
    }

    pub fn money(self, minor: Minor) -> Money {
        Money { currency: self, minor }
    }

    pub fn to_major(self, minor: Minor) -> Decimal {
        Decimal::new(minor, self.decimals())
    }
}

impl FromStr for Currency {
    type Err = UnknownCurrency;

    fn from_str(code: &str) -> Result<Self, UnknownCurrency> {
        (iso_currency::Currency::from_code(code).and_then(Self::from_iso)).ok_or(UnknownCurrency)
    }
}

impl fmt::Display for Currency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.code())
    }
}

// By code, so that every release locks wallets in the same order.
impl Ord for Currency {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.code().cmp(other.code())
    }
}

impl PartialOrd for Currency {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl serde::Serialize for Currency {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.code())
    }
}

impl<'de> serde::Deserialize<'de> for Currency {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        text::parse_string(deserializer, "a currency code such as \"EUR\"")
    }
}

text::string_schema!(Currency, "An ISO 4217 currency code.", "^[A-Z]{3}$", "EUR");

impl sqlx::Type<Postgres> for Currency {
    fn type_info() -> PgTypeInfo {
        <&str as sqlx::Type<Postgres>>::type_info()
    }
}

impl PgHasArrayType for Currency {
    fn array_type_info() -> PgTypeInfo {
        <&str>::array_type_info()
    }
}

impl sqlx::Encode<'_, Postgres> for Currency {
    fn encode_by_ref(&self, buffer: &mut PgArgumentBuffer) -> Result<IsNull, BoxDynError> {
        <&str as sqlx::Encode<Postgres>>::encode(self.code(), buffer)
    }
}

impl sqlx::Decode<'_, Postgres> for Currency {
    fn decode(value: PgValueRef<'_>) -> Result<Self, BoxDynError> {
        Ok(value.as_str()?.parse()?)
    }
}
