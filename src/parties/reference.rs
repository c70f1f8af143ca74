//! A party's payment reference: an ISO 11649 creditor reference, which banks carry and check.

use std::fmt;

/// `RF`, two check digits and the party's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, sqlx::Type)]
#[sqlx(transparent)]
pub struct PaymentReference(pub i64);

impl PaymentReference {
    pub fn check_digits(self) -> i64 {
        // The number is followed by "RF00", with R as 27 and F as 15.
        98 - (self.0 % 97 * 1_000_000 + 271_500) % 97
    }
}

impl fmt::Display for PaymentReference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RF{:02}{}", self.check_digits(), self.0)
    }
}

impl serde::Serialize for PaymentReference {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

crate::text::string_schema!(
    PaymentReference,
    "An ISO 11649 creditor reference.",
    "^RF[0-9]{10,}$",
    "RF18539007547034"
);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_standards_own_example_has_its_check_digits() {
        assert_eq!(PaymentReference(539_007_547_034).to_string(), "RF18539007547034");
    }
}
