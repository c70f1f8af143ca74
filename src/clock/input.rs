//! Times and days as callers write them.

use chrono::{Datelike, NaiveDate, SubsecRound};

use super::DateTime;

/// A time that a caller sent: RFC 3339, in a year that Postgres and date arithmetic can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, utoipa::ToSchema)]
#[schema(value_type = String, format = DateTime)]
pub struct GivenTime(pub DateTime);

impl std::str::FromStr for GivenTime {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        chrono::DateTime::parse_from_rfc3339(text)
            .ok()
            .map(|time| time.to_utc().trunc_subsecs(6))
            .filter(|time| (1..=9999).contains(&time.year()))
            .map(Self)
            .ok_or("must be an RFC 3339 time, such as \"2030-01-31T09:00:00Z\"")
    }
}

impl<'de> serde::Deserialize<'de> for GivenTime {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        crate::text::parse_string(deserializer, "an RFC 3339 time")
    }
}

/// A calendar day in the business time zone.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    serde::Serialize,
    sqlx::Type,
    utoipa::ToSchema,
)]
#[sqlx(transparent)]
#[schema(value_type = String, format = Date)]
pub struct Day(pub NaiveDate);

impl std::str::FromStr for Day {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let date =
            text.parse().ok().filter(|date: &NaiveDate| (1900..=9999).contains(&date.year()));
        date.map(Self).ok_or("must be a date such as 2030-01-31")
    }
}

impl<'de> serde::Deserialize<'de> for Day {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        crate::text::parse_string(deserializer, "a date such as \"2030-01-31\"")
    }
}

impl std::fmt::Display for Day {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}
