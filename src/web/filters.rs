//! What the filters of lists share.

use itertools::Itertools;
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, Error, IntoDeserializer},
};

use super::Problem;
use crate::money::{Amount, Currency, Minor};

/// The most values that one filter can name.
pub const MAX_CHOICES: usize = 100;

/// Reads `status=open&status=funded`, and `status=open,funded` too.
pub fn any_of<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    let given = Vec::<String>::deserialize(deserializer)?;
    let values = given.iter().flat_map(|values| values.split_terminator(',')).collect_vec();
    if values.len() > MAX_CHOICES {
        return Err(D::Error::custom(format!("must name at most {MAX_CHOICES} values")));
    }
    values.into_iter().map(|value| T::deserialize(value.into_deserializer())).collect()
}

/// As `amount_field`, for an amount that is only compared with, and so may be zero.
pub fn threshold_field(field: &str, amount: Amount, currency: Currency) -> Result<Minor, Problem> {
    if amount.major().is_zero() { Ok(0) } else { super::amount_field(field, amount, currency) }
}
