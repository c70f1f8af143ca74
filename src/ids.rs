//! Typed ids. Each is written as a prefix and lowercase hex: `pty_03f6c2a1b4d5e6f7`.
//!
//! The ids that every bid writes to Postgres are 64 bits, which keeps its rows and indexes small.
//! A resource that is created with an idempotency key gets an id *derived* from the caller and that
//! key, so a repeated request finds the resource and no response has to be stored.

use std::fmt;

use ring::digest;

#[derive(Debug, thiserror::Error)]
#[error("must be an id that begins with `{0}_`")]
pub struct MalformedId(pub &'static str);

/// Text, JSON and OpenAPI for an id of `$digits` hex digits. Binary formats get its number.
macro_rules! prefixed_id {
    ($name:ident, $prefix:literal, $digits:literal, $number:ty, $example:literal) => {
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                $crate::ids::format(f, $prefix, &self.number().to_be_bytes())
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::ids::MalformedId;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                let bytes = $crate::ids::parse(text, $prefix)?;
                Ok(Self::from_number(<$number>::from_be_bytes(bytes)))
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                if serializer.is_human_readable() {
                    serializer.collect_str(self)
                } else {
                    self.number().to_be_bytes().serialize(serializer)
                }
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                if deserializer.is_human_readable() {
                    $crate::text::parse_string(deserializer, "an id")
                } else {
                    let bytes = serde::Deserialize::deserialize(deserializer)?;
                    Ok(Self::from_number(<$number>::from_be_bytes(bytes)))
                }
            }
        }

        $crate::text::string_schema!(
            $name,
            "An id.",
            concat!("^", $prefix, "_[0-9a-f]{", $digits, "}$"),
            concat!($prefix, "_", $example)
        );
    };
}

/// Defines a random 64-bit id, stored as `bigint`.
macro_rules! short_id {
    ($name:ident, $prefix:literal) => {
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, sqlx::Type)]
        #[sqlx(transparent)]
        pub struct $name(i64);

        impl $name {
            pub fn random() -> Self {
                Self(rand::random_range(1..i64::MAX))
            }

            pub fn from_number(number: i64) -> Self {
                Self(number)
            }

            pub fn number(self) -> i64 {
                self.0
            }
        }

        $crate::ids::prefixed_id!($name, $prefix, 16, i64, "03f6c2a1b4d5e6f7");
    };
}

/// Defines a 128-bit id, stored as `uuid`, that is random or derived from a request.
macro_rules! long_id {
    ($name:ident, $prefix:literal) => {
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, sqlx::Type)]
        #[sqlx(transparent)]
        pub struct $name(pub uuid::Uuid);

        impl $name {
            pub fn random() -> Self {
                Self(uuid::Uuid::now_v7())
            }

            /// The id of what `caller` creates under `parent` with the idempotency `key`.
            pub fn derive(caller: impl ToString, parent: impl ToString, key: &str) -> Self {
                let parts = [$prefix, &caller.to_string(), &parent.to_string(), key];
                Self::from_number($crate::ids::derive(&parts.map(str::as_bytes)))
            }

            fn from_number(number: u128) -> Self {
                Self(uuid::Uuid::from_u128(number))
            }

            fn number(self) -> u128 {
                self.0.as_u128()
            }
        }

        $crate::ids::prefixed_id!($name, $prefix, 32, u128, "0193b1c2d3e47f56a7b8c9d0e1f20314");
    };
}

pub(crate) use {long_id, prefixed_id, short_id};

short_id!(PartyId, "pty");
short_id!(ListingId, "lst");

/// A bid's listing, then a digest of its investor and idempotency key. So the id says which gate
/// holds the bid, and every stage can recognise a repeated request.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, sqlx::FromRow)]
pub struct BidId {
    #[sqlx(rename = "listing_id")]
    pub listing: ListingId,
    pub suffix: i64,
}

impl BidId {
    pub fn derive(listing: ListingId, investor: PartyId, key: &str) -> Self {
        let parts = [&listing.0.to_be_bytes(), &investor.0.to_be_bytes(), key.as_bytes()];
        Self { listing, suffix: derive(&parts) as i64 }
    }

    fn from_number(number: u128) -> Self {
        Self { listing: ListingId((number >> 64) as i64), suffix: number as i64 }
    }

    fn number(self) -> u128 {
        u128::from(self.listing.0 as u64) << 64 | u128::from(self.suffix as u64)
    }
}

prefixed_id!(BidId, "bid", 32, u128, "03f6c2a1b4d5e6f7a7b8c9d0e1f20314");

/// Uses no secret, so that a retry gets the same id after secrets are rotated. Never change this
/// function: a request that is retried across the upgrade would make a second bid or payment.
pub(crate) fn derive(parts: &[&[u8]]) -> u128 {
    let mut hash = digest::Context::new(&digest::SHA256);
    for part in parts {
        hash.update(&(part.len() as u32).to_be_bytes());
        hash.update(part);
    }
    let digest = hash.finish();
    u128::from_be_bytes(std::array::from_fn(|index| digest.as_ref()[index]))
}

pub(crate) fn format(f: &mut fmt::Formatter<'_>, prefix: &str, bytes: &[u8]) -> fmt::Result {
    let digits = &mut [0; 32][..bytes.len() * 2];
    hex::encode_to_slice(bytes, digits).map_err(|_| fmt::Error)?;
    write!(f, "{prefix}_{}", str::from_utf8(digits).map_err(|_| fmt::Error)?)
}

pub(crate) fn parse<const N: usize>(
    text: &str,
    prefix: &'static str,
) -> Result<[u8; N], MalformedId> {
    let mut bytes = [0; N];
    (text.strip_prefix(prefix).and_then(|rest| rest.strip_prefix('_')))
        .and_then(|digits| hex::decode_to_slice(digits, &mut bytes).ok())
        .ok_or(MalformedId(prefix))?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The digits were worked out with `sha256sum`.
    #[test]
    fn a_bids_id_is_the_same_in_every_release() {
        let id = BidId::derive(ListingId(1), PartyId(2), "key");
        assert_eq!(id.to_string(), "bid_0000000000000001039f9210d0695e86");
        assert_eq!(id.to_string().parse::<BidId>().unwrap(), id);
    }

    #[test]
    fn an_id_of_another_kind_or_length_is_refused() {
        for text in ["lst_0000000000000001", "pty_01", "pty_000000000000000g", "pty", ""] {
            assert!(text.parse::<PartyId>().is_err(), "{text}");
        }
    }
}
