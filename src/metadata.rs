//! The platform's own data on a party or a listing. Fullbook stores it and shows it to staff.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

const MAX_BYTES: usize = 16 * 1024;
const MAX_DEPTH: usize = 10;

/// Any JSON object of at most 16 KiB and 10 levels. Only staff see it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(try_from = "Map<String, Value>")]
#[sqlx(transparent)]
#[schema(value_type = HashMap<String, Value>)]
pub struct Metadata(Value);

impl Default for Metadata {
    fn default() -> Self {
        Self(Map::new().into())
    }
}

impl Metadata {
    pub fn unless_empty(&self) -> Option<&Self> {
        (*self != Self::default()).then_some(self)
    }
}

impl TryFrom<Map<String, Value>> for Metadata {
    type Error = String;

    fn try_from(fields: Map<String, Value>) -> Result<Self, String> {
        let object = Value::Object(fields);
        if object.to_string().len() > MAX_BYTES {
            return Err(format!("must be at most {MAX_BYTES} bytes as JSON"));
        }
        check(&object, 1).map(|()| Self(object))
    }
}

fn check(value: &Value, depth: usize) -> Result<(), String> {
    // Postgres cannot store it.
    let no_nul = |text: &String| match text.contains('\0') {
        true => Err("must not contain the character U+0000".to_owned()),
        false => Ok(()),
    };
    match value {
        Value::Array(_) | Value::Object(_) if depth > MAX_DEPTH => {
            Err(format!("must be nested at most {MAX_DEPTH} levels deep"))
        }
        Value::Array(items) => items.iter().try_for_each(|item| check(item, depth + 1)),
        Value::Object(fields) => {
            fields.iter().try_for_each(|(name, item)| no_nul(name).and(check(item, depth + 1)))
        }
        Value::String(text) => no_nul(text),
        // The parser has rounded such a number already.
        Value::Number(number) if number.is_f64() && number.as_f64().map(f64::abs) >= Some(1e15) => {
            Err("has a number that is too long to keep exactly: send it as a string".into())
        }
        _ => Ok(()),
    }
}
