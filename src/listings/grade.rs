//! The platform's opinion of a listing's risk.

use std::{fmt, str::FromStr};

use crate::text;

/// A grade on the platform's own scale, such as `A`, `B+` or `C3`. Fullbook does not rank them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, sqlx::Type)]
#[sqlx(transparent)]
pub struct Grade(String);

impl FromStr for Grade {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let allowed = |c: char| c.is_ascii_alphanumeric() || "+-".contains(c);
        if text.len() <= 4 && text.starts_with(char::is_alphanumeric) && text.chars().all(allowed) {
            Ok(Self(text.to_ascii_uppercase()))
        } else {
            Err(
                "must be a letter or digit and at most three more letters, digits, + or -, such as \"B+\"",
            )
        }
    }
}

impl fmt::Display for Grade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<'de> serde::Deserialize<'de> for Grade {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        text::parse_string(deserializer, "a grade in quotes, such as \"B+\"")
    }
}

text::string_schema!(
    Grade,
    "A risk grade on the platform's own scale.",
    "^[A-Za-z0-9][A-Za-z0-9+-]{0,3}$",
    "B+"
);
