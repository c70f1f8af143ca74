//! The body of a `PATCH`: any fields of the request that creates the resource.

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value};
use utoipa::{
    PartialSchema,
    openapi::{RefOr, Schema},
};

use super::{Problem, input::parse_json};

/// `null` gives an optional field its default again.
#[derive(Deserialize)]
pub struct Changes(Map<String, Value>);

impl Changes {
    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Lays them over an object of the fields as they are, and parses the result as a new request.
    pub fn over<T: DeserializeOwned>(self, mut fields: Value) -> Result<T, Problem> {
        for (field, value) in self.0 {
            fields[field] = value;
        }
        parse_json(fields.to_string().as_bytes())
    }

    /// That of the request `T`, with no field required.
    pub fn schema_of<T: PartialSchema>() -> RefOr<Schema> {
        let mut schema = T::schema();
        if let RefOr::T(Schema::Object(object)) = &mut schema {
            object.required.clear();
        }
        schema
    }
}
